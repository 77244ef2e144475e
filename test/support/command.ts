import { vi } from "vitest";
import { execute } from "../../src/cli/execute.ts";
import { mutex } from "../../src/shared/mutex.ts";
import { replaceEnv } from "./environment.ts";

const PROCESS_EVENTS = ["SIGINT", "SIGTERM", "SIGHUP", "uncaughtException", "unhandledRejection"];

const oneAtATime = mutex();

function capture(stream: NodeJS.WriteStream) {
  const chunks: Buffer[] = [];
  const spy = vi.spyOn(stream, "write").mockImplementation((chunk, ...rest) => {
    chunks.push(Buffer.from(chunk));
    rest.find((each) => typeof each === "function")?.();
    return true;
  });
  return () => (spy.mockRestore(), Buffer.concat(chunks).toString());
}

async function lendProcess(args: string[], cwd: string, env: NodeJS.ProcessEnv) {
  const before = { argv: process.argv, cwd: process.cwd(), env: { ...process.env } };
  const listeners = new Set(PROCESS_EVENTS.flatMap((event) => process.listeners(event)));
  process.argv = [process.execPath, "taskyard", ...args];
  process.chdir(cwd);
  replaceEnv(env);
  const [endStdout, endStderr] = [capture(process.stdout), capture(process.stderr)];

  await execute();

  const [code, stdout, stderr] = [process.exitCode ?? 0, endStdout(), endStderr()];
  process.exitCode = undefined;
  process.argv = before.argv;
  process.chdir(before.cwd);
  replaceEnv(before.env);
  for (const event of PROCESS_EVENTS)
    for (const listener of process.listeners(event))
      if (!listeners.has(listener)) process.off(event, listener);
  return { code, signal: null, stdout, stderr, json: () => JSON.parse(stdout) };
}

/** Runs a command line in this process. Commands take turns, since each has the process's folder, variables and output. */
export function commandHere(args: string[], cwd: string, env: NodeJS.ProcessEnv) {
  if (["worker", "serve"].includes(args[0])) throw new Error(`"${args[0]}" needs a process of its own.`);
  return oneAtATime(() => lendProcess(args, cwd, env));
}
