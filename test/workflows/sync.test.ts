import { tool } from "@langchain/core/tools";
import { expect, test, vi } from "vitest";
import { DeliveryRefusedError } from "../../src/index.ts";
import { WorkflowKeys } from "../../src/workflows/store/keys.ts";
import { eraseTickets } from "../../src/workflows/store/tickets.ts";
import { ECHO_ROWS, gate, role, runScript, tickets } from "../support/project.ts";
import { dumpKeys, openWorkflow } from "./rig.ts";

test("only new and changed tickets are paid for, and a write-back starts no round", async () => {
  const script = `await mapRows(async (row) => [Object.keys(row), await task({ description: row.text, subagentType: "echo" })]);`;
  const { workflow, yard, desk, written, asked } = await openWorkflow({ updatedAt: "at" }, { script });
  desk.push(
    ...tickets(3).map((ticket) => ({ ...ticket, at: "2027-01-01T10:00:00Z", email: "a@example.com" })),
  );
  expect(await workflow.sync()).toMatchObject({
    arrivals: { accepted: 3 },
    delivered: 3,
    interrupted: false,
  });
  expect(written.find(({ key }) => key === "1")).toMatchObject({
    input: { id: 1, text: "ticket 1" },
    result: [["id", "text"], "re: ticket 1"],
    idempotencyKey: "triage:1:1",
  });

  Object.assign(desk[0], { labels: ["bug"], at: "2027-01-01T12:00:00Z" });
  Object.assign(desk[1], { text: "edited", at: "2027-01-01T11:00:00Z" });
  desk.push({ id: 0, text: "an edit that came late", at: "2027-01-01T11:00:00Z" });
  expect(await workflow.sync()).toMatchObject({
    arrivals: { accepted: 1, unchanged: 2, stale: 1 },
    delivered: 1,
  });
  expect(asked().slice(3)).toEqual(["edited"]);
  expect(written[3]).toMatchObject({
    idempotencyKey: "triage:1:2",
    previousResult: [["id", "text"], "re: ticket 1"],
  });

  expect(await yard.runs()).toEqual([]);
  const runs = await yard.runs({ workflow: "triage" });
  expect(runs.map(({ summary }) => summary.rows.total)).toEqual([1, 3]);
  expect(await yard.deleteOlderThan("0s")).toHaveLength(2);
});

test("the cursor moves only past rows that are stored", async () => {
  const cursors: unknown[] = [];
  let pages: any[] = [{ rows: [{ id: 1, text: "a" }], cursor: { page: 1 } }, new Error("The desk is down.")];
  function* source({ cursor }) {
    cursors.push(cursor);
    for (const page of pages) {
      if (page instanceof Error) throw page;
      yield page;
    }
  }
  const { workflow } = await openWorkflow({ source });
  expect(await workflow.sync()).toMatchObject({ pollError: "The desk is down.", delivered: 1 });
  pages = [
    { rows: [{ text: "no key" }, { id: 2, text: "b" }], cursor: 2 },
    { rows: [{ id: 3, text: "c" }], cursor: 3 },
  ];
  expect(await workflow.sync()).toMatchObject({
    pollError: expect.stringContaining("key column"),
    delivered: 2,
  });
  pages[0].rows.shift();
  expect(await workflow.sync()).toMatchObject({ pollError: null, status: { lastPoll: { error: null } } });
  await workflow.sync();
  expect(cursors).toEqual([undefined, { page: 1 }, { page: 1 }, 3]);
});

test("a ticket that is edited during its run gets only the newer result", async () => {
  const slow = gate();
  const model = async ({ user }) => (user === "old" && (await slow.opened), `re: ${user}`);
  const { workflow, desk, written, asked } = await openWorkflow({}, { model });
  desk.push({ id: 1, text: "old" }, { id: 2, text: "other" });
  const synced = workflow.sync();
  await expect.poll(asked).toContain("old");
  await workflow.add([{ id: 1, text: "new" }]);
  // A slow ticket holds up no other in its run.
  await expect
    .poll(() => written.map(({ result }) => String(result)).toSorted())
    .toEqual(["re: new", "re: other"]);
  slow.open();
  expect(await synced).toMatchObject({ delivered: 2 });
});

test("a script that maps the rows twice delivers only the second value", async () => {
  const script = `await mapRows(() => "draft"); await new Promise((done) => setTimeout(done, 1100)); await mapRows(() => "final");`;
  const { workflow, desk, written } = await openWorkflow({}, { script });
  desk.push(...tickets(1));
  await workflow.sync();
  expect(written.map(({ result }) => result)).toEqual(["final"]);
});

test("a ticket that ends its whole run fails alone, and runs again on a retry with the corrected script", async () => {
  const script = `if ((await readRows()).some(({ id }) => id === 0)) throw new Error("Not this one."); ${ECHO_ROWS}`;
  const { project, workflow, desk, written } = await openWorkflow({}, { script });
  desk.push(...tickets(3));
  expect(await workflow.sync()).toMatchObject({ delivered: 2, status: { failed: { script: 1 } } });
  expect(await workflow.deliveries({ failed: true })).toMatchObject([{ key: "0", status: "scriptFailed" }]);
  expect((await workflow.sync()).arrivals.unchanged).toBe(3);

  await project.write("triage.js", ECHO_ROWS);
  expect(await workflow.retry()).toBe(1);
  expect(await workflow.sync()).toMatchObject({ delivered: 1, status: { failed: { script: 0 } } });
  expect(written[2]).toMatchObject({ key: "0", result: "re: ticket 0" });
});

test("a dry run says what it would write and changes nothing, and the sync reuses its answers", async () => {
  const preview = ({ result }) => [`note: ${result}`];
  const { workflow, desk, written, asked } = await openWorkflow({ preview, maxCostUsdPerDay: 1 });
  desk.push(...tickets(3));
  const report = await workflow.dryRun({ limit: 2 });
  expect(report).toMatchObject({
    total: 3,
    tickets: [{ key: "0", writes: ["note: re: ticket 0"] }, { key: "1" }],
  });
  expect(written).toEqual([]);
  const status = await workflow.status();
  expect(status).toMatchObject({ arrivals: { accepted: 0 }, lastPoll: null });
  expect(status.spentTodayUsd).toBeCloseTo(report.costUsd, 10);
  expect(report.costUsd).toBeGreaterThan(0);

  expect((await workflow.sync()).delivered).toBe(3);
  expect(asked().toSorted()).toEqual(["ticket 0", "ticket 1", "ticket 2"]);
});

test("a large first backlog says what it will cost before it spends, and waits if that is declined", async () => {
  const { workflow, yard, desk, asked } = await openWorkflow();
  desk.push(...tickets(150));
  const onEstimate = vi.fn((_estimate) => false);
  expect(await workflow.sync({ onEstimate })).toMatchObject({
    interrupted: true,
    status: { backlog: { waiting: 150 } },
  });
  expect(asked()).toEqual([]);
  expect(await yard.countRuns("triage")).toBe(0);

  const { costUsd, delivered } = await workflow.sync();
  const { costRangeUsd } = onEstimate.mock.calls[0]![0];
  expect(delivered).toBe(150);
  expect(costUsd).toBeLessThan(costRangeUsd.high);
  expect(yard.notices).toEqual([
    expect.stringMatching(/found 150 tickets to run. They will cost \$\S+ to \$/),
  ]);
});

test("an erased ticket leaves nothing in the workflow, and doesn't come back", async () => {
  const held = gate();
  let isHeld = false;
  async function deliver({ key, saveState }) {
    if (key === "held@example.com") await ((isHeld = true), held.opened);
    await saveState({ of: key });
    if (key === "stuck@example.com") throw new Error(`No ${key}`);
  }
  const { project, yard, workflow, desk } = await openWorkflow({ deliver });
  const keys = ["done", "held", "stuck"].map((name) => `${name}@example.com`);
  desk.push(...keys.map((id) => ({ id, text: `I am ${id}` })));
  const synced = workflow.sync();
  await expect
    .poll(async () => isHeld && workflow.status())
    .toMatchObject({ delivered: 1, failed: { retrying: 1 } });
  expect(await eraseTickets(new WorkflowKeys(yard.project.store, "triage"), [...keys, "unknown"])).toBe(3);
  held.open();
  await synced;

  expect((await workflow.sync()).arrivals).toMatchObject({ accepted: 0, erased: 3 });
  const left = await dumpKeys(project, "workflow:*");
  expect(Object.keys(left).toSorted()).toEqual(["erased", "state"]);
  expect(JSON.stringify(left)).not.toContain("example.com");
});

test("retention removes a workflow's delivered runs, and no others", async () => {
  function deliver({ key }) {
    if (key === "1") throw new DeliveryRefusedError("It is closed.");
  }
  const { workflow, yard, desk } = await openWorkflow({ deliver, retention: "0s" });
  await runScript(yard, "1");
  for (const ticket of tickets(2)) {
    desk.push(ticket);
    await workflow.sync();
  }
  const [{ runId }] = await workflow.deliveries();
  expect((await yard.runs({ workflow: "triage" })).map(({ summary }) => summary.id)).toEqual([runId]);
  expect(await yard.countRuns()).toBe(1);
  expect((await workflow.sync()).arrivals.unchanged).toBe(2);
});

test("a workflow's runs share one copy of a role's examples", async () => {
  const examples = { file: "solved.csv", input: "text", output: "category" };
  const { project, workflow, desk } = await openWorkflow(
    {},
    {
      config: { subagents: [role("echo", { examples })] },
      files: { "solved.csv": "text,category\nan old ticket,billing\n" },
    },
  );
  for (const ticket of tickets(2)) {
    desk.push(ticket);
    await workflow.sync();
  }
  expect(project.provider.requests.map(({ body }) => JSON.stringify(body).includes("billing"))).toEqual([
    true,
    true,
  ]);
  expect(await dumpKeys(project, "run:*:snapshots")).toEqual({});
});

test("a ticket that waits for an approval holds up no other, and is delivered once it is approved", async () => {
  const refund = tool(() => "refunded", {
    name: "refund",
    description: "Refunds.",
    schema: { type: "object" },
  });
  const script = `await mapRows((row) => (row.id === 0 ? tools.refund({}) : "fine"));`;
  const config = { interpreter: { ptc: [refund] }, interruptOn: { refund: true } };
  const { workflow, yard, desk, written } = await openWorkflow({ maxCostUsdPerDay: 1 }, { script, config });
  desk.push(...tickets(2));
  expect(await workflow.sync()).toMatchObject({ delivered: 1, status: { paused: { reason: "approval" } } });
  desk.push(...tickets(3));
  expect((await workflow.sync()).delivered).toBe(1);

  await yard.approve((await yard.approvals())[0]!.id);
  expect(await workflow.sync()).toMatchObject({ delivered: 1, status: { paused: null } });
  expect(written[2]).toMatchObject({ key: "0", result: "refunded" });
});
