import { describe, expect, test } from "vitest";
import { createProject, ECHO_ROWS, gate, logsOf, resultsOf, runScript, tickets } from "../support/project.ts";

const ask = (description: string) =>
  `task({ description: ${JSON.stringify(description)}, subagentType: "echo" })`;

describe("a script", () => {
  test("gets each task's own answer, and two identical calls are two tasks", async () => {
    const project = await createProject({ model: ({ user, index }) => `${user}${index}` });
    const summary = await runScript(
      await project.open(),
      `[await ${ask("a")}, await ${ask("a")}, await ${ask("b")}]`,
    );
    expect(summary).toMatchObject({
      status: "completed",
      result: ["a0", "a1", "b2"],
      tasks: { total: 3, succeeded: 3, failed: 0, cancelled: 0, reused: 0, distilled: 0 },
      usage: { inputTokens: 300, outputTokens: 30, costUsd: 0.00036 },
    });
  });

  test("catches a TaskError with its code, role and id, also when it rejects before the await", async () => {
    const project = await createProject({
      model: ({ user }) => (user === "bad" ? { refusal: "No." } : "fine"),
    });
    const script = `
      const early = ${ask("bad")};
      await ${ask("slow")}; await new Promise((done) => setTimeout(done, 100));
      try { await early } catch (e) { return [e instanceof TaskError, e.code, e.subagentType, e.taskId] }`;
    const summary = await runScript(await project.open(), script, { id: "early" });
    expect(summary.result).toEqual([true, "refused", "echo", "early/1"]);
  });

  test("may wait for a task for longer than its time limit", async () => {
    const slow = () => new Promise<string>((done) => setTimeout(done, 1500, "late"));
    const project = await createProject({
      model: slow,
      config: { interpreter: { executionTimeoutMs: 500 } },
    });
    expect((await runScript(await project.open(), `await ${ask("a")}`)).result).toBe("late");
  });

  test("with an invalid schema queues nothing", async () => {
    const project = await createProject();
    const script = `await task({ description: "a", subagentType: "echo", responseSchema: { type: "strng" } })`;
    const summary = await runScript(await project.open(), script);
    expect(summary).toMatchObject({ status: "failed", tasks: { total: 0 }, error: { line: 1 } });
    expect(project.provider.requests).toEqual([]);
  });

  test("that ends withdraws its queued tasks, and stores the replies in flight", async () => {
    const held = gate();
    const project = await createProject({
      model: ({ user }) => (user === "quick" ? "won" : held.opened.then(() => "late")),
    });
    const yard = await project.open({ worker: { concurrency: 2 } });
    const logs: string[] = [];
    const script = `
      await ${ask("quick")};
      for (let i = 0; i < 100; i++) task({ description: "slow " + i, subagentType: "echo" });
      await Promise.race([${ask("slow")}, new Promise((done) => setTimeout(done, 500))]);
      console.log("ended")`;
    const run = await yard.start({ script });
    const logging = logsOf(run, logs);
    await expect.poll(() => logs).toEqual(["ended"]);
    held.open();
    const [{ tasks, usage }] = await Promise.all([run.wait(), logging]);
    const paid = project.provider.requests.length;
    expect(paid).toBeLessThanOrEqual(3);
    expect(tasks).toEqual({
      total: 102,
      succeeded: paid,
      failed: 0,
      cancelled: 102 - paid,
      reused: 0,
      distilled: 0,
    });
    expect(usage.inputTokens).toBe(paid * 100);
  });

  test("fires timers in order, and not one that was cleared", async () => {
    const script = `
      const fired = [], start = Date.now();
      setTimeout(() => fired.push("b"), 60); setTimeout(() => fired.push("a"), 30);
      clearTimeout(setTimeout(() => fired.push("never"), 10));
      await new Promise((done) => setTimeout(done, 90));
      [fired, Date.now() - start >= 90]`;
    expect((await runScript(await (await createProject()).open(), script)).result).toEqual([
      ["a", "b"],
      true,
    ]);
  });
});

describe("rows", () => {
  test("that throw stop no other, and are grouped by cause", async () => {
    const script = `await mapRows((row) => { if (row.id % 10 === 3) throw new RangeError("row " + row.id); return row.id; })`;
    const { run, ...summary } = await runScript(await (await createProject()).open(), script, {
      rows: tickets(2500),
    });
    expect(summary.result).toEqual({ total: 2500, succeeded: 2250, failed: 250 });
    expect((await run.report()).failures).toMatchObject([
      { count: 250, firstRow: 4, error: { name: "RangeError" } },
    ]);
    const results = await Array.fromAsync(run.results());
    expect(results.map((row: any) => row.result ?? row.error.message)).toEqual(
      tickets(2500).map(({ id }) => (id % 10 === 3 ? `row ${id}` : id)),
    );
  });

  test("take a later mapRows call's values, and readRows sees them all", async () => {
    const script = `await mapRows(() => { throw new Error("first") }); const all = await readRows(); await mapRows((_, i) => all.length - i);`;
    const { run, rows } = await runScript(await (await createProject()).open(), script, { rows: tickets(3) });
    expect(rows).toEqual({ total: 3, succeeded: 3, failed: 0, notRun: 0 });
    expect(await resultsOf(run)).toEqual([3, 2, 1]);
  });

  test("that the script never reads are pointed out", async () => {
    const { run } = await runScript(await (await createProject()).open(), "1", { rows: tickets(3) });
    expect((await run.report()).notices).toEqual([expect.stringContaining("never read the input")]);
  });

  test("may be none", async () => {
    const summary = await runScript(await (await createProject()).open(), ECHO_ROWS, { rows: [] });
    expect(summary.result).toEqual({ total: 0, succeeded: 0, failed: 0 });
  });

  test("that wait for later rows fail, and don't hang the run", async () => {
    const project = await createProject({ config: { interpreter: { memoryLimitBytes: 8 << 20 } } });
    const script = `const all = Promise.withResolvers(); await mapRows((_, i) => (i === 4999 ? all.resolve() : all.promise));`;
    const summary = await runScript(await project.open(), script, { rows: tickets(5000) });
    expect((await summary.run.report()).failures[0]!.error.message).toContain("nothing can settle");
  });

  test("read under a wrong column name cost nothing, and the columns are listed", async () => {
    const project = await createProject();
    const summary = await runScript(await project.open(), ECHO_ROWS, { rows: [{ Id: "1", Text: "a" }] });
    expect(summary).toMatchObject({
      status: "failed",
      error: { message: expect.stringMatching(/Id.*Text/) },
    });
    expect(project.provider.requests).toEqual([]);
  });
});

test("a script that never awaits its tasks exits with 3, and is told why", async () => {
  const script = `["a", "b"].forEach(async (description) => { await task({ description, subagentType: "echo" }) });`;
  const project = await createProject({ files: { "script.js": script } });
  const run = await project.command("run", "script.js", "--json");
  expect(run).toMatchObject({ code: 3, stderr: expect.stringContaining("`forEach` doesn't wait") });
  expect(run.json()).toMatchObject({ status: "completed", unawaited: 2 });
});

test("the answers of a script that passed its memory limit can be exported", async () => {
  const project = await createProject({
    model: ({ user }) => (user === "0" ? { refusal: "No." } : `re: ${user}`),
    config: { interpreter: { memoryLimitBytes: 8 << 20 } },
  });
  const script = `
    await Promise.allSettled(Array.from({ length: 60 }, (_, n) => task({ description: String(n), subagentType: "echo" })));
    for (const all = []; ; ) all.push(new Array(1e5).fill(1.5));`;
  const { run, error } = await runScript(await project.open(), script);
  expect(error.name).toBe("MemoryLimitError");
  await expect(run.encode("csv")).rejects.toThrow("--tasks");

  const lines = (await project.command("export", run.id, "--tasks")).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).result)).toEqual(
    Array.from({ length: 60 }, (_, n) => (n === 0 ? undefined : `re: ${n}`)),
  );
  const csv = async (options) => (await Array.fromAsync(await run.encode("csv", options))).join("");
  expect(await csv({ tasks: true })).toContain("\n2,echo,,1,re: 1,succeeded,");
  expect((await csv({ tasks: true, failed: true })).trim().split("\r\n")).toEqual([
    "task,role,label,description,result,taskyard.status,taskyard.error",
    expect.stringMatching(/^1,echo,,0,,failed,.*refused: /),
  ]);
});
