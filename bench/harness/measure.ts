import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { watchTree, type TreeUsage } from "./process-tree.ts";

/** The rest is withheld, so that no real key, Redis or tracing service takes part. */
const INHERITED = ["PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH"];
const WIND_DOWN_MS = 5000;

export interface CommandOptions {
  env?: Record<string, string>;
  /** Default: this Node. */
  program?: string;
  /** The exit codes that aren't an error. Default: 0. `null` is death by a signal. */
  exitCodes?: (number | null)[];
}

export interface Measurement extends TreeUsage {
  /** From the spawn to the command's own exit. */
  wallSeconds: number;
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCommand {
  pid: number;
  finished: Promise<Measurement>;
  usageSoFar(): TreeUsage;
  /** Signals the command if it still runs. `finished` then accepts any exit code. */
  stop(signal?: NodeJS.Signals): Promise<Measurement>;
}

/** Starts `node ARGS` in a folder, and measures its whole process tree. */
export function startNode(args: string[], cwd: string, options: CommandOptions = {}): RunningCommand {
  if (process.platform !== "linux") throw new Error("The benchmark reads /proc, so run it on Linux.");
  const env = { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), ...options.env };
  const startedAtMs = performance.now();
  const child = spawn(options.program ?? process.execPath, args, {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const tree = watchTree(child.pid!, join(cwd, ".taskyard"));

  async function finish(): Promise<Measurement> {
    const output = Promise.all([text(child.stdout), text(child.stderr)]);
    const [exitCode] = (await once(child, "exit")) as [number | null];
    const endedAtMs = performance.now();
    // An embedded Redis ends just after its last command, unless another command is using it.
    while (tree.isAlive() && performance.now() - endedAtMs < WIND_DOWN_MS) await sleep(10);
    tree.stop();
    const usage = tree.usage();
    const [stdout, stderr] = await output;
    if (!child.killed && !(options.exitCodes ?? [0]).includes(exitCode)) {
      throw new Error(
        `node ${args.join(" ")} ended with ${exitCode ?? child.signalCode}:\n${stderr.slice(-4000)}`,
      );
    }
    return { ...usage, wallSeconds: (endedAtMs - startedAtMs) / 1000, exitCode, stdout, stderr };
  }

  const finished = finish();
  // A command in the background may fail before anything awaits it.
  finished.catch(() => {});
  return {
    pid: child.pid!,
    finished,
    usageSoFar: tree.usage,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return finished;
    },
  };
}
