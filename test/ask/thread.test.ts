import { describe, expect, test } from "vitest";
import { gate, role, ticketsCsv } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { askProject, call, echo, script } from "./scripted-agent.ts";

const DEFINE = script(`const kept = await ${echo("a")}; function shout() { return kept.toUpperCase() }`);
const USE = script(`typeof shout === "function" ? shout() : "gone"`);

describe("a thread", () => {
  test("keeps the conversation and variables for a new process, after its runs are deleted, until it is", async () => {
    const collect = `const seen = []; await mapRows(async (row) => seen.push(await task({ description: row.text, subagentType: "echo" })));
      const drawn = Math.random(); const again = (description) => task({ description, subagentType: "echo" }); drawn`;
    const project = await askProject(
      {
        one: [script(collect), "First answer."],
        two: [script(`seen.push(await again("more")); drawn`)],
        three: [script("seen.toSorted()")],
      },
      { files: { "t.csv": ticketsCsv(2) } },
    );
    await project.cli("ask", "one", "--thread", "t", "--input", "t.csv", "--id", "a");
    const yard = await project.open();
    await (await yard.run("a")).delete();
    const second = await project.command("ask", "two", "--thread", "t", "--json");
    expect(second.json().tasks).toMatchObject({ total: 1, succeeded: 1 });
    const [drawnFirst, drawnAgain] = project.results().map((text) => text.split("\n")[0]);
    expect(drawnAgain).toBe(drawnFirst);

    const third = async () => (await (await yard.start({ request: "three", thread: "t" })).wait()).result;
    expect(await third()).toBe('→ ["re: more","re: ticket 0","re: ticket 1"]');
    expect(project.mainRequests().at(-1)!.messages).toContainEqual({
      role: "assistant",
      content: "First answer.",
    });
    expect(project.taskRequests()).toHaveLength(3);

    expect((await project.command("delete", "--thread", "t")).code).toBe(0);
    expect(await third()).toContain("seen is not defined");
    expect(project.results()).toHaveLength(1);
  });

  test.for([
    ["call", "gone", "gone"],
    ["turn", "RE: A", "gone"],
    ["thread", "RE: A", "RE: A"],
  ])(
    "in mode %s has variables that are %s in the next script and %s in the next turn",
    async ([mode, ...expected]) => {
      const project = await askProject(
        { one: [DEFINE, USE], two: [USE] },
        { config: { interpreter: { mode } } },
      );
      const answers: unknown[] = [];
      for (const request of ["one", "two"])
        answers.push((await (await (await project.open()).start({ request, thread: "t" })).wait()).result);
      expect(answers).toEqual(expected.map((text) => `→ ${text}`));
    },
  );

  test("drops its variables past maxSnapshotBytes, says so, and keeps new ones", async () => {
    const project = await askProject(
      {
        one: [DEFINE],
        two: [script(`await task({ description: "x".repeat(999), subagentType: "echo" }); 1`), USE, DEFINE],
        three: [USE],
      },
      { config: { interpreter: { maxSnapshotBytes: 1000 } } },
    );
    const yard = await project.open();
    for (const request of ["one", "two", "three"]) await (await yard.start({ request, thread: "t" })).wait();
    const [, large, after, , later] = project.results();
    expect(large).toContain("dropped, because their history passed maxSnapshotBytes");
    expect([after, later]).toEqual(["→ gone", "→ RE: A"]);
  });

  test("that fills the context is summarised once, for later turns too", async () => {
    const full = { text: "A long answer.", usage: { inputTokens: 5_000_000, outputTokens: 10 } };
    const project = await askProject(
      { one: [full], two: ["Second."], three: ["Third."] },
      { model: () => "The gist." },
    );
    const yard = await project.open();
    for (const request of ["one", "two", "three"]) await (await yard.start({ request, thread: "t" })).wait();
    const shown = JSON.stringify(project.mainRequests().at(-1)!.messages.slice(1));
    expect(shown).toMatch(/The gist.*Second.*three/);
    expect(shown).not.toContain("A long answer.");
    expect(project.taskRequests()).toHaveLength(1);
  });

  test("has one turn at a time, and forgets one that was cancelled", async () => {
    const project = await askProject({ slow: [() => gate().opened.then(() => "Never.")], next: ["Done."] });
    const yard = await project.open();
    const racing = await Promise.allSettled([1, 2].map(() => yard.start({ request: "slow", thread: "t" })));
    const [run, ...others] = racing.flatMap((start) => (start.status === "fulfilled" ? start.value : []));
    expect(others).toEqual([]);
    expect(await yard.runs()).toHaveLength(1);
    expect(await project.command("ask", "next", "--thread", "t")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`taskyard cancel ${run.id}`),
    });
    await expect(yard.deleteThread("t")).rejects.toThrow("one turn at a time");

    await run.cancel();
    expect((await (await yard.start({ request: "next", thread: "t" })).wait()).result).toBe("Done.");
    expect(project.mainRequests().at(-1)!.user).toBe("next");
  });
});

describe("a background task", () => {
  const start = (description: string, subagent_type = "echo") =>
    call("start_async_task", { description, subagent_type });
  const about = (tool: string, index: number) => (request) =>
    call(tool, { task_id: toolResults(request)[index].split(" ").at(-1) });

  test("outlives its turn, and a later turn lists, checks and cancels", async () => {
    const [begun, answer, finished] = [gate(), gate(), gate()];
    const project = await askProject(
      {
        one: [start("quick"), start("endless"), () => begun.opened.then(() => "Started.")],
        two: [
          (request) => finished.opened.then(() => about("check_async_task", 0)(request)),
          about("cancel_async_task", 1),
          call("list_async_tasks", {}),
          call("cancel_async_task", { task_id: "a" }),
        ],
      },
      { model: ({ user }) => (user === "quick" ? answer : gate()).opened.then(() => "found it") },
    );
    await project.worker();
    const first = project.command("ask", "one", "--thread", "t", "--id", "a", "--no-worker");
    await expect.poll(project.taskRequests).toHaveLength(2);
    begun.open();
    expect(await first).toMatchObject({
      code: 0,
      stdout: "Started.\n",
      stderr: expect.stringMatching(/Background task a-\w+ is running/),
    });
    const yard = await project.open();
    const [quick] = await (await yard.run("a")).backgroundTasks();
    answer.open();
    await expect.poll(async () => (await (await yard.run(quick.id)).summary()).tasks.succeeded).toBe(1);

    // Nothing drives the task's run to its end until the next turn does.
    const second = project.command("ask", "two", "--thread", "t", "--no-worker");
    await (await yard.run(quick.id)).wait();
    finished.open();
    await second;
    expect(project.results().slice(2)).toEqual([
      `${quick.id}: completed\n→ found it`,
      expect.stringMatching(/: cancelled$/),
      expect.stringMatching(/completed, echo: "quick"\n.*cancelled, echo: "endless"/),
      expect.stringContaining('no background task "a"'),
    ]);
    expect(project.taskRequests()).toHaveLength(2);
  });

  test("is left to a server that is up", async () => {
    const answer = gate();
    const project = await askProject(
      { one: [start("quick"), "Started."] },
      { model: () => answer.opened.then(() => "found it") },
    );
    const server = await project.open();
    await server.serve();
    await project.command("ask", "one", "--id", "a", "--no-worker");
    answer.open();
    const [{ id }] = await (await server.run("a")).backgroundTasks();
    expect(await (await server.run(id)).wait()).toMatchObject({ status: "completed", result: "found it" });
  });

  test("takes its budget out of its turn's, and keeps the turn's approval rules", async () => {
    const project = await askProject(
      { one: [start("write", "writer"), start("more"), "Started."] },
      {
        config: {
          subagents: [role("echo"), role("writer", { files: true })],
          interruptOn: { write_file: true },
        },
        model: () => call("write_file", { file_path: "a.txt", content: "a" }),
      },
    );
    const yard = await project.open();
    const run = await yard.start({ request: "one", budget: { maxTasks: 1, maxCostUsd: 4 } });
    expect(await run.wait()).toMatchObject({ status: "paused", reason: "budget" });
    const [task, ...others] = await run.backgroundTasks();
    expect(others).toEqual([]);
    const child = await yard.run(task.id);
    expect(await child.wait()).toMatchObject({ status: "paused", reason: "approval" });
    const caps = await Promise.all(
      [run, child].map(async (each) => (await each.report()).budget.maxCostUsd!),
    );
    expect(caps[0] + caps[1]).toBeCloseTo(4);
    expect(caps[1]).toBeCloseTo(1);
  });
});
