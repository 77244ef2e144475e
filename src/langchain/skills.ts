import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Config } from "../shared/config/resolve.ts";
import type { GivenFiles } from "../shared/workspace/given-files.ts";
import { isWithin, normalPath } from "../shared/workspace/paths.ts";

/**
 * In Deep Agents a role's `skills` are folders among the agent's files. A run reads skills from disk, so those are
 * copied there until the result is disposed of. Any other folder stays one beside the config.
 */
export async function skillsOnDisk({ roles }: Config, files: GivenFiles = {}): Promise<AsyncDisposable> {
  let root: string | undefined;
  async function placeOf(folder: string): Promise<string> {
    const paths = folder.startsWith("/")
      ? Object.keys(files).filter((path) => isWithin(path, normalPath(folder)))
      : [];
    if (paths.length === 0) return folder;
    root ??= await mkdtemp(join(tmpdir(), "taskyard-skills-"));
    for (const path of paths) {
      await mkdir(dirname(join(root, path)), { recursive: true });
      await writeFile(join(root, path), files[path]!);
    }
    return join(root, folder);
  }
  for (const role of roles.values()) role.skills &&= await Array.fromAsync(role.skills, placeOf);
  return { [Symbol.asyncDispose]: async () => (root ? rm(root, { recursive: true }) : undefined) };
}
