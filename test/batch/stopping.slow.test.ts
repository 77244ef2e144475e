import { tool } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { lapseLease } from "../crash/scene.ts";
import { ECHO_ROWS, gate, role, tickets, ticketsCsv } from "../support/project.ts";
import { batchProject, echoes, resultsOf, VENDORS } from "./rig.ts";

const RUN = { script: ECHO_ROWS, rows: tickets(24), batch: true };
const untilOut = (run) => expect.poll(async () => (await run.summary()).batches[0]?.id).toBeTruthy();

const CUTS = [
  ["openai", "POST /files", "after"],
  ["openai", "POST /batches", "before"],
  ["openai", "POST /batches", "after"],
  ["openai", "GET /files/ID/content", "after"],
  ["openai", "DELETE /files/ID", "after"],
  ["anthropic", "POST /messages/batches", "before"],
  ["anthropic", "POST /messages/batches", "after"],
  ["anthropic", "DELETE /messages/batches/ID", "after"],
];

test.for(CUTS)(
  "on %s, an owner that goes at %s, %s it took effect, costs nothing",
  async ([vendor, call, when]) => {
    const reached = gate();
    const project = await batchProject(vendor, {
      async around(name, serve) {
        if (name !== call) return serve();
        project.service.options.around = undefined;
        if (when === "after") await serve();
        reached.open();
        return new Promise(() => {});
      },
    });
    const first = await project.open();
    const { id } = await first.start(RUN);
    await reached.opened;
    await first.close();

    const run = await (await project.open()).resume(id);
    expect((await run.wait()).usage.costUsd).toBeCloseTo(project.billUsd(), 9);
    expect(await resultsOf(run)).toEqual(echoes(24));
    expect([project.sizes(), project.leftovers()]).toEqual([[8], []]);
  },
);

test.for(VENDORS)(
  "on %s, a batch is found again when the reply to its creation is an error",
  async (vendor) => {
    const project = await batchProject(vendor, {
      around: async (name, serve) =>
        /POST .*batches$/.test(name) ? (await serve(), [502, "Bad gateway"]) : serve(),
    });
    const run = await (await project.open()).start(RUN);
    await run.wait();
    expect([await resultsOf(run), project.sizes()]).toEqual([echoes(24), [8]]);
  },
);

test("a full queue isn't blamed on a batch that turns out never to have been created", async () => {
  const statuses = [502, 429, 429];
  const project = await batchProject("anthropic", {
    config: { subagents: [role("echo"), role("other")] },
    around: async (name, serve) =>
      name === "POST /messages/batches" && statuses.length > 0 ? [statuses.shift(), "Not now"] : serve(),
  });
  const script = ECHO_ROWS.replace('"echo"', 'row.id % 2 ? "echo" : "other"');
  const run = await (await project.open()).start({ ...RUN, script });
  await run.wait();
  expect([await resultsOf(run), project.provider.requests.length]).toEqual([echoes(24), 24]);
});

test("another's batch of the same size is neither taken, cancelled nor deleted", async () => {
  const project = await batchProject("anthropic", { turnaroundMs: Infinity });
  const yard = await project.open();
  const other = await yard.start({
    ...RUN,
    rows: tickets(24).map(({ text }) => ({ text: `other ${text}` })),
  });
  await untilOut(other);
  await other.pause();
  await other.wait();
  project.service.options.around = async (name, serve) => {
    if (name !== "POST /messages/batches") return serve();
    Object.assign(project.service.options, { around: undefined, turnaroundMs: 0 });
    throw new Error("The connection drops.");
  };
  const run = await yard.start(RUN);
  await expect.poll(async () => (await run.report()).notices.join()).toContain("Only its results can tell");
  await project.service.batches[0].finish();
  await run.wait();
  expect([await resultsOf(run), project.leftovers()]).toEqual([echoes(24), [project.service.batches[0].id]]);
});

test.for(VENDORS)(
  "on %s, cancel keeps what a batch has finished, and a retry pays for the rest",
  async (vendor) => {
    const project = await batchProject(vendor, { turnaroundMs: Infinity });
    const first = await project.open();
    const started = await first.start(RUN);
    await untilOut(started);
    await started.pause();
    await started.wait();
    await expect(first.retry(started.id)).rejects.toThrow("has batches to collect");
    await expect(started.delete()).rejects.toThrow("has batches to collect");
    await first.close();
    await project.service.batches[0].answer(3);

    const yard = await project.open();
    const run = await yard.run(started.id);
    expect(await run.cancel()).toBe(true);
    const summary = await run.summary();
    expect(summary).toMatchObject({ status: "cancelled", batches: [], rows: { succeeded: 19, failed: 0 } });
    expect(summary.usage.costUsd).toBeCloseTo(project.billUsd(), 9);
    expect([project.service.batches[0].status, project.leftovers()]).toEqual(["cancelled", []]);

    project.service.options.turnaroundMs = 0;
    const retried = await yard.retry(run.id);
    await retried.wait();
    expect([await resultsOf(retried), project.sizes()]).toEqual([echoes(24), [8, 5]]);
  },
);

test("a cancelled run makes no tool call that a batch's reply asks for", async () => {
  let calls = 0;
  const refund = tool(() => `refund ${++calls}`, {
    name: "refund",
    description: "Refunds.",
    schema: z.object({}),
  });
  const project = await batchProject("openai", {
    turnaroundMs: Infinity,
    model: ({ user }) => (user === "ticket 16" ? { toolCalls: [{ name: "refund", args: {} }] } : "done"),
  });
  project.config.subagents = [role("echo", { tools: [refund] })];
  const run = await (await project.open()).start(RUN);
  await (await project.nthBatch(0)).answer(2);
  await run.cancel();
  expect(await run.wait()).toMatchObject({ status: "cancelled", tasks: { succeeded: 17, cancelled: 7 } });
  expect(calls).toBe(0);
});

test("a cancel that can't reach the provider says so, and the run can then be deleted", async () => {
  const project = await batchProject("openai", { turnaroundMs: Infinity });
  const run = await (await project.open()).start(RUN);
  await untilOut(run);
  project.service.options.around = async () => [503, "Down"];
  await expect(run.cancel()).rejects.toThrow(/not cancelled yet.*not answering/);
  await run.delete();
});

test("a script that fails keeps the other answers of its batch for a retry", async () => {
  const project = await batchProject("openai", {
    model: ({ user }) => (user === "ticket 199" ? { refusal: "No." } : `re: ${user}`),
  });
  const script = `await Promise.all((await readRows()).map((row) => task({ description: row.text, subagentType: "echo" })));`;
  const run = await (await project.open()).start({ script, rows: tickets(200), batch: true });
  expect(await run.wait()).toMatchObject({
    status: "failed",
    batches: [],
    tasks: { succeeded: 199, failed: 1 },
  });
});

test("turning batches off keeps what is finished, and sends the rest live", async () => {
  const project = await batchProject("anthropic", { turnaroundMs: Infinity });
  const yard = await project.open();
  const run = await yard.start(RUN);
  await (await project.nthBatch(0)).answer(3);
  await yard.resume(run.id, { batch: false, detach: true });
  expect((await run.wait()).usage.costUsd).toBeCloseTo(project.billUsd(), 9);
  expect(await resultsOf(run)).toEqual(echoes(24));
  expect([project.provider.requests.length, project.sizes(), project.leftovers()]).toEqual([24, [8], []]);
});

test("the command can be killed while a batch is out, which show names and resume collects", async () => {
  const files = { "script.js": ECHO_ROWS, "in.csv": ticketsCsv(24) };
  const project = await batchProject("openai", { turnaroundMs: Infinity, files });
  const command = project.start(["run", "script.js", "--input=in.csv", "--id=night", "--batch"]);
  const batch = await project.nthBatch(0);
  await command.said(`Batch ${batch.id}, with 8 requests of echo: out, sent 20`);
  await command.kill();
  expect((await project.command("show", "night")).stdout).toContain(`Batch ${batch.id}, with 8 requests`);

  await batch.finish();
  // In place of waiting for the lease to lapse.
  await lapseLease(project);
  const { code, stderr } = await project.command("resume", "night", "--out=out.jsonl");
  expect([code, project.sizes()]).toEqual([0, [8]]);
  expect(stderr).toContain("Saved: $0.00048 by batches.");
  expect((await project.readLines("out.jsonl")).map(({ result }) => result)).toEqual(echoes(24));
});
