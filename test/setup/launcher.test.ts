import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { fetchOnce } from "../../bin/user-cache.js";
import { scratchFolder } from "../support/folder.ts";
import { isRunning, lineReader } from "./processes.ts";

afterEach(() => vi.unstubAllEnvs());

async function launch() {
  const launcher = spawn(process.execPath, [join(import.meta.dirname, "relaunched.js")], { detached: true });
  onTestFinished(() => void launcher.kill("SIGKILL"));
  const nextLine = lineReader(launcher);
  return { launcher, nextLine, exit: once(launcher, "exit"), pid: Number(await nextLine()) };
}

test("each Ctrl-C reaches the command once, and its exit code comes back", async () => {
  const { launcher, nextLine, exit } = await launch();
  process.kill(-launcher.pid, "SIGINT");
  expect(await nextLine()).toBe("SIGINT");
  launcher.kill("SIGUSR2");
  expect(await nextLine()).toBe("SIGUSR2");
  process.kill(-launcher.pid, "SIGINT");
  expect(await exit).toEqual([130, null]);
});

test.for(["SIGTERM", "SIGKILL"])("%s ends both the launcher and the command", async (signal) => {
  const { launcher, exit, pid } = await launch();
  launcher.kill(signal);
  expect(await exit).toEqual([null, signal]);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("first starts at once agree on one cached copy, and a failed source leaves nothing", async () => {
  vi.stubEnv("XDG_CACHE_HOME", scratchFolder());
  const messages = [];
  const fetchProgram = () =>
    fetchOnce({
      key: "program",
      title: "a program",
      sources: [
        { name: "broken", needs: "sh", install: () => Promise.reject(new Error("offline")) },
        { name: "working", needs: "sh", install: (folder) => writeFile(join(folder, "program"), "whole") },
      ],
      finish: async () => {},
      notify: (message) => messages.push(message),
    });

  const [entry, ...others] = await Promise.all([fetchProgram(), fetchProgram(), fetchProgram()]);
  expect(others).toEqual([entry, entry]);
  expect(await readFile(join(entry, "program"), "utf8")).toBe("whole");
  expect(await readdir(dirname(entry))).toHaveLength(2); // The link and its folder.
  expect(messages.splice(0)[0]).toContain(dirname(entry));
  await fetchProgram();
  expect(messages).toEqual([]);
});
