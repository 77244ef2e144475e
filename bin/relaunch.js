// Node 20 can't replace itself with another program, so the launcher stays as a parent that no one
// should notice. The child has a session of its own: a terminal's Ctrl-C reaches the launcher alone,
// which passes it on, so the child sees each signal exactly once.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { constants } from "node:os";

const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR2", "SIGWINCH", "SIGCONT"];
const LIFELINE_FD = 3;
// Half of Node's room for new garbage is as quick, and saves more memory than the launcher takes.
const SMALLER_HEAP = "--max-semi-space-size=32";

/** Runs this process's command under `node`, and ends the way it ends. */
export async function relaunch({ node, env }) {
  // Listening comes first, so that no signal falls between the child's start and ours.
  for (const signal of PASSED_ON) process.on(signal, () => child.kill(signal));
  process.on("SIGTSTP", () => {
    child.kill("SIGSTOP");
    process.kill(process.pid, "SIGSTOP");
  });
  const child = spawn(node, [SMALLER_HEAP, ...process.execArgv, ...process.argv.slice(1)], {
    detached: true,
    stdio: ["inherit", "inherit", "inherit", "pipe"],
    env: { ...process.env, ...env, TASKYARD_RELAUNCHED: "1" },
  });

  const [code, signal] = await once(child, "exit");
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exit(code ?? 128 + constants.signals[signal]);
}

/** In the child: when the launcher is killed, dies the same way. */
export function followLauncher() {
  delete process.env.TASKYARD_RELAUNCHED;
  new Socket({ fd: LIFELINE_FD, writable: false })
    .on("error", () => {})
    .on("close", () => process.kill(process.pid, "SIGKILL"))
    .resume()
    .unref();
}
