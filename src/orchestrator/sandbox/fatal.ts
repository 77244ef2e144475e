import type { Command, SandboxSettings } from "./protocol.ts";

export const MIB = 1024 * 1024;

export function outOfTime({ executionTimeoutMs }: SandboxSettings): Command {
  return fatal(
    "TimeLimitError",
    `The script computed for more than ${executionTimeoutMs} ms at a stretch. Look for an endless loop or a regular expression that backtracks, or raise interpreter.executionTimeoutMs.`,
  );
}

export function outOfMemory({ memoryLimitBytes }: SandboxSettings): Command {
  return fatal(
    "MemoryLimitError",
    `The script ran out of memory: its limit is ${Math.ceil(memoryLimitBytes / MIB)} MiB. Look for an endless loop, use mapRows() for a large input, or raise interpreter.memoryLimitBytes.`,
  );
}

export function broken(detail: string): Command {
  return fatal(
    "Error",
    `The script broke its sandbox (${detail}). Don't change built-in objects or their prototypes.`,
  );
}

function fatal(name: string, message: string): Command {
  return { type: "threw", error: { name, message }, fatal: true };
}
