import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { script, SETTINGS } from "./harness.ts";

vi.setConfig({ testTimeout: 120_000 });

async function startParent(code, executionTimeoutMs) {
  const job = JSON.stringify({ settings: { ...SETTINGS, executionTimeoutMs }, deliveries: [script(code)] });
  const parent = spawn(process.execPath, [`${import.meta.dirname}/parent.ts`, job], {
    detached: true,
    env: { ...process.env, SECRET: "hidden" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void parent.kill("SIGKILL"));
  const exited = once(parent, "exit");
  const lines = createInterface(parent.stdout)[Symbol.asyncIterator]();
  await lines.next();
  const childPid = () => Number(execFileSync("pgrep", ["-P", String(parent.pid)], { encoding: "utf8" }));
  return { parent, exited, childPid, outcome: async () => JSON.parse((await lines.next()).value) };
}

const stateOf = (pid) =>
  spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
const until = (condition) => vi.waitUntil(condition, { timeout: 100_000 });

test("an idle child doesn't keep its parent alive", async () => {
  const { parent, outcome, exited } = await startParent("1", 5000);
  parent.stdin.end();
  expect(await outcome()).toEqual([{ type: "returned", value: "1" }]);
  expect(await exited).toEqual([0, null]);
});

test("a spinning child ends when its parent is killed", async () => {
  const { parent, childPid } = await startParent("for (;;);", -1);
  const pid = childPid();
  await until(() => stateOf(pid).startsWith("R"));
  parent.kill("SIGKILL");
  await until(() => /^(Z|$)/.test(stateOf(pid)));
  expect(stateOf(pid)).not.toMatch(/^[RS]/);
});

test("a child that is killed from outside is lost, and the script isn't blamed", async () => {
  const { childPid, outcome } = await startParent("for (;;);", -1);
  process.kill(childPid(), "SIGKILL");
  expect(await outcome()).toBe("SandboxLostError");
});

test("a child outlasts Ctrl-C", async () => {
  const { parent, outcome } = await startParent("for (;;);", 500);
  process.kill(-parent.pid, "SIGINT");
  expect(await outcome()).toMatchObject([{ error: { name: "TimeLimitError" } }]);
});

test("time spent frozen isn't the script's", async () => {
  const { childPid, outcome } = await startParent(
    "let x = 1; for (let i = 0; i < 2e7; i++) x = Math.cos(x); 1",
    3000,
  );
  const pid = childPid();
  process.kill(pid, "SIGSTOP");
  // The freeze itself must outlast the limit.
  await setTimeout(3500);
  process.kill(pid, "SIGCONT");
  expect(await outcome()).toEqual([{ type: "returned", value: "1" }]);
});

test.runIf(existsSync("/proc/self/environ"))("a child inherits nothing of the environment", async () => {
  const { childPid } = await startParent("for (;;);", -1);
  expect(readFileSync(`/proc/${childPid()}/environ`, "utf8")).not.toMatch(/SECRET|PATH|HOME/);
});
