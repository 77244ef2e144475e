import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** An orphan that has ended stays a zombie in a container whose first process reaps nothing. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function lineReader(child) {
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async () => (await lines.next()).value;
}
