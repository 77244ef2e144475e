import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parse, stringify } from "yaml";
import { ROOT } from "../support/project.ts";

/** In a process group of its own, so that its children end with the test too. */
export function startProgram([program, ...args]: string[], options = {}) {
  const child = spawn(program, args, { ...options, detached: true });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const exited = once(child, "close").then(([code]) => ({ code, ...output }));
  onTestFinished(async () => {
    if (child.pid && child.exitCode === null && child.signalCode === null)
      process.kill(-child.pid, "SIGKILL");
    await exited;
  });
  return { child, output, exited };
}

/** The shipped config, quicker, and with each DNS name replaced by the ports that `portsOf` gives for it. */
export async function writePrometheusConfig(
  folder: string,
  portsOf: (name: string, port: number) => unknown[],
) {
  const config = parse(await readFile(join(ROOT, "prometheus", "prometheus.yml"), "utf8"));
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  config.rule_files = config.rule_files.map((file) => join(ROOT, "prometheus", file));
  config.scrape_configs = config.scrape_configs.map(({ dns_sd_configs: [{ names, port }], ...job }) => {
    const targets = names.flatMap((name) => portsOf(name, port)).map((each) => `127.0.0.1:${each}`);
    return { ...job, static_configs: [{ targets }] };
  });
  await writeFile(join(folder, "prometheus.yml"), stringify(config));
}

/** The values of a query's series. */
export async function queryPrometheus(port: number, query: string): Promise<number[]> {
  const reply = await fetch(
    `http://127.0.0.1:${port}/api/v1/query?${new URLSearchParams({ query }).toString()}`,
  );
  const { data, error } = await reply.json();
  if (error) throw new Error(`${query}: ${error}`);
  return data.result.map(({ value }) => Number(value[1]));
}
