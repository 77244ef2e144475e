import { expect, test, vi } from "vitest";
import { SandboxLostError } from "../../src/orchestrator/sandbox/protocol.ts";
import { answer, errorOf, open, resultOf, script, TASK } from "./harness.ts";

vi.setConfig({ testTimeout: 120_000 });

const quick = { executionTimeoutMs: 200 };
const fatal = (name) => ({ type: "threw", fatal: true, error: { name } });

test.each([
  "while (true) {}",
  `await ${TASK}; while (true) {}`,
  "while (true) await null",
  "while (true) console.log('again')",
  "/^(a+)+\\1$/.test('a'.repeat(60) + '!')",
  "({ toJSON() { for (;;); } })",
])("%j is stopped at the time limit", async (code) => {
  const sandbox = open(quick);
  expect((await sandbox.deliver([script(code), answer(0, "")])).at(-1)).toMatchObject(
    fatal("TimeLimitError"),
  );
  expect(await sandbox.deliver([script("1")])).toEqual([]);
});

test("earlier deliveries keep their commands, and a neighbour is lost but not blamed", async () => {
  const [culprit, neighbour] = [open({ executionTimeoutMs: 500 }), open(quick)];
  const spinning = culprit.deliver([script("1"), script(`await ${TASK}; for (;;);`), answer(0, "")]);
  await expect(neighbour.deliver([script("1")])).rejects.toThrow(SandboxLostError);
  expect(await spinning).toMatchObject([{ type: "returned" }, { type: "task" }, fatal("TimeLimitError")]);
  expect(await resultOf("2")).toBe(2);
});

test("the time limit is for one delivery, not for a batch or for waiting", async () => {
  const code = `for (let n = 0; n < 200; n++) { await ${TASK}; for (let i = 0, x = 1; i < 3e5; i++) x = Math.cos(x) } "done"`;
  const answers = Array.from({ length: 200 }, (_, seq) => answer(seq, "", seq * 60_000));
  expect(await resultOf(code, answers, quick)).toBe("done");
});

test.each([
  "const all = []; for (;;) all.push({ n: all.length })",
  "const all = []; for (;;) all.push(new Array(1e6).fill(1))",
  "new Array(1e9).fill(1).length",
  "Array.from({ length: 1e9 }).length",
  "'x'.repeat(5e8).split('').length",
  "const all = new Map(); for (;;) all.set(all.size, 1)",
  `for (;;) ${TASK}`,
  "for (;;) clearTimeout(setTimeout(() => {}))",
])("%j is stopped at the memory limit", async (code) => {
  const commands = await open({ memoryLimitBytes: 16 * 1024 * 1024 }, { apart: true }).deliver([
    script(code),
  ]);
  expect(commands).toMatchObject([fatal("MemoryLimitError")]);
});

test.each([
  ["new ArrayBuffer(2e9)", /allocation failed/],
  ["new ArrayBuffer(1, { maxByteLength: 2e9 }).resize(2e9)", /resize/],
  ["const f = () => f() + 1; f()", /call stack/],
  [
    "const description = 'x'.repeat(4e6), all = []; for (let i = 0; i < 1e4; i++) all.push(task({ description, subagentType: 'writer' })); await Promise.all(all)",
    /started at once/,
  ],
])("%j throws an ordinary error", async (code, message) => {
  expect((await errorOf(code)).message).toMatch(message);
});
