import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { shellWord } from "../../src/cli/terminal.ts";
import { ROOT } from "./project.ts";
import { sharedRedisUrl } from "./redis.ts";

/** util-linux's `script` gives a command a real terminal. */
export const hasTerminal = spawnSync("script", ["--version"]).stdout?.includes("util-linux");

/** Starts the real command on a terminal. */
export function onTerminal(cwd: string, ...args: string[]) {
  const command = [process.execPath, join(ROOT, "bin", "taskyard.js"), ...args].map(shellWord).join(" ");
  const env = { ...process.env, TERM: "xterm", TASKYARD_REDIS_URL: sharedRedisUrl() };
  const terminal = spawn("script", ["-qec", `stty cols 200 rows 50; exec ${command}`, "/dev/null"], {
    cwd,
    env,
  });
  onTestFinished(() => void terminal.kill());
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => (screen += text));
  const shows = (pattern: RegExp) => expect.poll(() => screen).toMatch(pattern);
  return {
    shows,
    type: async (after: RegExp, keys: string) => (await shows(after), terminal.stdin.write(keys)),
    exitCode: once(terminal, "close").then(([code]) => code),
  };
}
