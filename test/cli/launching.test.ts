import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { onStopSignal } from "../../src/cli/signals.ts";
import { createProject, ROOT } from "../support/project.ts";

const LAUNCHER = join(ROOT, "bin", "taskyard.js");

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test.for([
  ["under npm, which repeats it,", "npm-cli.js", 0],
  ["anywhere else", undefined, 1],
] as const)("a Ctrl-C %s counts once", ([, npm, exitsAtOnce]) => {
  vi.useFakeTimers();
  vi.stubEnv("npm_execpath", npm);
  const on = vi.spyOn(process, "on").mockReturnThis();
  const exit = vi.spyOn(process, "exit").mockReturnValue(undefined as never);
  const stopGently = vi.fn();
  onStopSignal(stopGently);
  const interrupt = on.mock.calls.find(([signal]) => signal === "SIGINT")![1];

  interrupt();
  interrupt();
  expect(exit).toHaveBeenCalledTimes(exitsAtOnce);
  vi.advanceTimersByTime(1000);
  interrupt();
  expect(exit).toHaveBeenLastCalledWith(130);
  expect(stopGently).toHaveBeenCalledOnce();
});

test("a message names the command as the user's shell can run it", async () => {
  const project = await createProject({ files: { "app/tickets/.keep": "" } });
  const bins = join(project.directory, "app", "node_modules", ".bin");
  await mkdir(bins, { recursive: true });
  await symlink(LAUNCHER, join(bins, "taskyard"));
  const advice = async (folder: string, PATH = process.env.PATH) => {
    const cwd = join(project.directory, folder);
    return (await project.start(["show", "none"], { cwd, env: { PATH } }).exited).stderr;
  };

  const { stderr } = await project.cli("show", "none", "--config=taskyard.config.mjs");
  expect(stderr).toContain('"taskyard runs --config taskyard.config.mjs"');
  expect(await advice(".")).toContain('"taskyard runs"');
  expect(await advice("app/tickets", bins)).toContain('"npx taskyard runs"');
  expect(await advice(".", "")).toMatch(/"node .*taskyard\.js'? runs"/);
});
