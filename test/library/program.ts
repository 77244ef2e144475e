import { execFile } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { bareEnv, type Project, ROOT } from "../support/project.ts";

const LIBRARY = JSON.stringify(pathToFileURL(join(ROOT, "src", "index.ts")));

/** Runs a user's program in the project's folder. It must end by itself, with the code 0. */
export async function runProgram(project: Project, code: string, env = {}) {
  await project.write("program.mjs", code.replaceAll('from "taskyard"', `from ${LIBRARY}`));
  const running = promisify(execFile)(process.execPath, ["program.mjs"], {
    cwd: project.directory,
    env: { ...bareEnv(), ...env },
  });
  onTestFinished(() => void running.child.kill("SIGKILL"));
  return running;
}
