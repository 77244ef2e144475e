import { resolve } from "node:path";
import { loadScript, type ScriptSource } from "../bundler/load-script.ts";
import type { Config } from "../shared/config/resolve.ts";

/** The files that a new run reads without being given their names: its script's imports, and its roles' examples. */
export async function filesReadBy(config: Config, script: ScriptSource | undefined): Promise<string[]> {
  const { imported = [] } = script === undefined ? {} : await loadScript(script, config);
  const examples = [...config.roles.values()].flatMap((role) => role.examples?.file ?? []);
  return [...imported.map(({ path }) => path), ...examples.map((file) => resolve(config.directory, file))];
}
