import { createMiddleware, toolRetryMiddleware } from "langchain";
import { describe, expect, test } from "vitest";
import { ApprovalDecidedError, ApprovalNotFoundError } from "../../src/index.ts";
import { heartbeat } from "../../src/shared/store/fleet/members.ts";
import { Store } from "../../src/shared/store/store.ts";
import { runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { sharedRedisUrl } from "../support/redis.ts";
import { finish, libraryDesk, task } from "./desk.ts";

const GUARDED = { interruptOn: { refund: true } };
const LOOP_KEYS = /:(checkpoints|approvals|asked|held)$/;
const loopKeys = async (desk) =>
  (await desk.redis().keys(`${desk.config.namespace}:run:*`)).filter((key) => LOOP_KEYS.test(key));

describe.each([
  ["tools alone", []],
  [
    "middleware",
    [toolRetryMiddleware({ initialDelayMs: 0 }), createMiddleware({ name: "idle", beforeModel: () => {} })],
  ],
])("a role with %s", (_, middleware) => {
  test("holds each guarded call of a turn, runs the others once, and follows each decision", async () => {
    const desk = await libraryDesk();
    const yard = await desk.open({ ...GUARDED, middleware });
    const { run, ...paused } = await runScript(yard, `await ${task("refund:1 look:2 refund:3 refund:4")}`);
    expect(paused).toMatchObject({ status: "paused", reason: "approval" });
    expect((await run.report()).roles).toMatchObject([{ held: 1, running: 0, waiting: 0 }]);
    expect(desk.calls).toEqual(["look:2"]);

    const approvals = await yard.approvals();
    const idOf = (order) => approvals.find(({ args }: any) => args.order === order)!.id;
    expect(approvals[0]).toMatchObject({
      runId: run.id,
      taskId: `${run.id}/1`,
      subagentType: "clerk",
      tool: "refund",
    });
    expect(await yard.approve(idOf(1))).toEqual({ runId: run.id, needsResume: true });
    expect(await finish(yard, run.id)).toMatchObject({ status: "paused", reason: "approval" });
    expect(desk.calls).toEqual(["look:2", "refund:1"]);

    await yard.approve(idOf(3), { args: { order: 30 } });
    await yard.reject(idOf(4), { message: "too late" });
    const { result, usage } = await finish(yard, run.id);
    expect(result).toMatch(
      /^refund 1 done \| look 2 done \| refund 30 done.*changed.* \| .*rejected.*too late$/s,
    );
    expect(desk.calls).toEqual(["look:2", "refund:1", "refund:30"]);
    expect(desk.provider.requests).toHaveLength(2);
    expect(usage.inputTokens).toBe(200);
    expect(await loopKeys(desk)).toEqual([]);
  });
});

test("a decision is made once, must be allowed, and has its arguments checked", async () => {
  const desk = await libraryDesk();
  const rule = { allowedDecisions: ["approve", "edit"], description: "Money goes out" };
  const yard = await desk.open({ interruptOn: { refund: rule } });
  const { run } = await runScript(yard, `await ${task("refund:1")}`);
  const [{ id, ...approval }] = await yard.approvals();
  expect(approval).toMatchObject(rule);

  await expect(yard.reject(id)).rejects.toThrow(/does not allow "reject"/);
  await expect(yard.approve(id, { args: { order: "one" } })).rejects.toThrow(/order.*number/);
  await expect(yard.approve(id, { args: [] as any })).rejects.toThrow(/JSON object/);
  await expect(yard.approve("nonsense")).rejects.toThrow(ApprovalNotFoundError);
  await expect(yard.approve(`${run.id}.000000000000`)).rejects.toThrow(ApprovalNotFoundError);

  const tries = await Promise.allSettled([yard.approve(id), yard.approve(id), yard.approve(id)]);
  expect(tries.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  expect(await finish(yard, run.id)).toMatchObject({ result: "refund 1 done" });
  await expect(yard.approve(id)).rejects.toThrow(ApprovalDecidedError);
  expect(desk.calls).toEqual(["refund:1"]);
});

test.each([
  ["A worker's config lacks an approval rule that the run has", GUARDED, {}],
  ["The run lacks an approval rule that a worker's config has", {}, GUARDED],
])("%s: the call is held, and a rejection binds a worker without the rule", async (_, ofRun, ofWorker) => {
  const desk = await libraryDesk();
  const yard = await desk.open(ofRun, { worker: false });
  const first = await desk.open(ofWorker);
  await first.startWorker();
  const { run, reason } = await runScript(yard, `await ${task("refund:1")}`);
  expect(reason).toBe("approval");
  await first.close();

  await (await desk.open({})).startWorker();
  await yard.reject((await yard.approvals())[0].id);
  expect((await finish(yard, run.id)).result).toMatch(/rejected/);
  expect(desk.calls).toEqual([]);
});

test("a top-level rule holds every role's calls, unless the role says false", async () => {
  const desk = await libraryDesk();
  const yard = await desk.open(
    { interruptOn: { look: false } },
    {},
    { interruptOn: { refund: true, look: true } },
  );
  await runScript(yard, `await ${task("refund:1 look:2")}`);
  expect(await yard.approvals()).toMatchObject([{ tool: "refund" }]);
  expect(desk.calls).toEqual(["look:2"]);
});

test("approvals and checkpoints go with a cancelled run, and with a task that its script leaves behind", async () => {
  const desk = await libraryDesk();
  const yard = await desk.open();
  const { run } = await runScript(yard, `await ${task("refund:1")}`);
  const [{ id }] = await yard.approvals();
  await run.cancel();
  await expect(yard.approve(id)).rejects.toThrow(ApprovalNotFoundError);
  expect((await run.report()).roles).toMatchObject([{ held: 0, cancelled: 1, waiting: 0 }]);

  const race = await runScript(yard, `await Promise.race([${task("refund:2")}, ${task("refund:3")}])`);
  await yard.approve((await yard.approvals())[0].id);
  expect(await finish(yard, race.id)).toMatchObject({
    status: "completed",
    tasks: { succeeded: 1, cancelled: 1 },
  });
  expect(await yard.approvals()).toEqual([]);
  expect(await loopKeys(desk)).toEqual([]);
  expect(desk.calls).toHaveLength(1);
});

test("a task's file writes outlast a hold, and a held write happens only when approved", async () => {
  const steps = [
    { name: "write_file", args: { file_path: "/a.txt", content: "one" } },
    { name: "edit_file", args: { file_path: "/a.txt", old_string: "one", new_string: "two" } },
    { name: "read_file", args: { file_path: "/a.txt" } },
  ];
  const desk = await libraryDesk((request) => {
    const results = toolResults(request);
    return results.length < steps.length ? { toolCalls: [steps[results.length]] } : results.at(-1);
  });
  const yard = await desk.open({ files: true, interruptOn: { edit_file: true } });
  const { run } = await runScript(yard, `await ${task("go")}`);
  const [{ id, args }]: any[] = await yard.approvals();
  await yard.approve(id, { args: { ...args, new_string: "three" } });
  expect((await finish(yard, run.id)).result).toContain("three");
});

test("a script's timer can give up on a held task", async () => {
  const yard = await (await libraryDesk()).open();
  const script = `await Promise.race([${task("refund:1")}, new Promise((done) => setTimeout(done, 1500, "gave up"))])`;
  expect(await runScript(yard, script)).toMatchObject({ status: "completed", result: "gave up" });
});

test("a decision queues a paused run again while a server is up", async () => {
  const desk = await libraryDesk();
  const yard = await desk.open();
  const { run } = await runScript(yard, `await ${task("refund:1")}`);
  const store = await Store.open({ url: sharedRedisUrl() }, desk.config.namespace, () => {});
  await heartbeat(store, { kind: "server", id: "server", host: "here", pid: 1 });
  await store.close();
  expect(await yard.approve((await yard.approvals())[0].id)).toMatchObject({ needsResume: false });
  expect(await run.summary()).toMatchObject({ status: "queued", reason: null });
});

test.each([
  [
    { interruptOn: { refnud: true } },
    {},
    /subagents\[0\]\.interruptOn\.refnud: there is no such tool.*refund, look/,
  ],
  [{}, { interruptOn: { refnud: true } }, /interruptOn\.refnud: there is no such tool/],
  [{ interruptOn: { refund: { allowedDecisions: ["maybe"] } } }, {}, /interruptOn\.refund/],
  [{ interruptOn: { refund: { when: () => true } } }, {}, /interruptOn\.refund/],
  [{ runnable: { invoke() {} }, ...GUARDED }, {}, /"refund" can't be enforced.*"clerk"/],
  [{ runnable: { invoke() {} } }, GUARDED, /"refund" can't be enforced.*"clerk"/],
])("a rule that would hold nothing is refused: %j %j", async (settings, top, message) => {
  await expect((await libraryDesk()).open(settings, {}, top)).rejects.toThrow(message);
});

test("a rule may name a built-in tool, and a runnable may be exempted", async () => {
  const top = { interruptOn: { eval: true, task: true, write_file: true } };
  const settings = {
    runnable: { invoke: async () => ({ structuredResponse: "ok" }) },
    interruptOn: { write_file: false },
  };
  const yard = await (await libraryDesk()).open(settings, {}, top);
  expect(await runScript(yard, `await ${task("hello")}`)).toMatchObject({ result: "ok" });
});
