import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { ClosedError } from "../../src/index.ts";
import { createProject, ECHO_ROWS, gate, runScript, tickets } from "../support/project.ts";
import { runProgram } from "./program.ts";

const START = `yard.start({ script: ${JSON.stringify(ECHO_ROWS)}, rows: [{ text: "answer" }, { text: "hang" }] })`;
const IN_MID_RUN = `
  const run = await ${START};
  yard.attendApprovals(run.id);
  run.wait().catch(() => {});
  Array.fromAsync(run.events({ intervalMs: 1e6 })).catch(() => {});
  (await yard.run(run.id)).wait().catch(() => {});
  while ((await run.report()).roles[0]?.succeeded !== 1);`;

test.for([
  [
    "after a simulated run",
    `await (await yard.start({ script: 'await task({ description: "a", subagentType: "echo" })', simulate: true })).wait();`,
  ],
  ["in mid-run", IN_MID_RUN],
  ["while a run is starting", `${START}.catch(() => {});`],
  ["just after a run has started", `await ${START};`],
  ["after an error", `await yard.start({ script: "let let" }).catch(() => {});`],
  [
    "as a server with metrics",
    "await yard.serve(); await yard.startWorker({ metricsPort: 0 }); await yard.metrics();",
  ],
])("a program that closes %s leaves nothing running", async ([, work]) => {
  const project = await createProject({
    model: ({ user }) => (user === "hang" ? new Promise(() => {}) : "done"),
    redisUrl: null,
  });
  const program = `
    import { connect } from "node:net";
    import { once } from "node:events";
    import { setImmediate, setTimeout } from "node:timers/promises";
    import { Taskyard } from "taskyard";
    const yard = await Taskyard.open();
    ${work}
    await yard.close(0);
    // A socket that has been told to close takes up to three turns of the event loop to go.
    for (let turn = 0; turn < 10; turn++) await setTimeout(1);
    await setImmediate();
    const left = process.getActiveResourcesInfo().filter((kind) => /Timeout|Process|TCP/.test(kind));
    const redis = await once(connect(".taskyard/redis.sock"), "connect").then(() => "up", () => "gone");
    console.log(JSON.stringify({ left, redis }));`;
  const { stdout, stderr } = await runProgram(project, program);
  expect({ ...JSON.parse(stdout), stderr }).toEqual({ left: [], redis: "gone", stderr: "" });
});

test("a worker that stops in the middle of a heartbeat stays out of the fleet", async () => {
  const yard = await (await createProject()).open();
  const worker = await yard.startWorker();
  const [beating, stopped] = [gate(), gate()];
  vi.spyOn(yard.project.store.queues, "known").mockImplementationOnce(
    () => (beating.open(), stopped.opened.then(() => [])),
  );
  await beating.opened;
  await worker.stop();
  stopped.open();
  await setImmediate();
  expect(await yard.fleet()).toEqual([]);
});

test("every call after close is refused by name, and closing again does no harm", async () => {
  const yard = await (await createProject()).open();
  const { run } = await runScript(yard, ECHO_ROWS, { rows: tickets(1) });
  await yard.close();
  const calls = [
    () => yard.start({ script: "1" }),
    () => yard.resume(run.id),
    () => yard.retry(run.id),
    () => yard.runs(),
    () => yard.approvals(),
    () => yard.startWorker(),
    () => yard.serve(),
    () => run.wait(),
    () => run.cancel(),
    () => run.encode("csv"),
    () => run.inspect.rows(),
    () => Array.fromAsync(run.results()),
    () => Array.fromAsync(run.events()),
  ];
  for (const call of calls) await expect(call()).rejects.toThrow(ClosedError);
  await yard.close();
});

test("closing in mid-run rejects whoever waits, and another process finishes the run with no reply repeated", async () => {
  const held = gate();
  const project = await createProject({ model: () => held.opened.then(() => "done") });
  const yard = await project.open();
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(1) });
  await expect.poll(() => project.provider.requests).toHaveLength(1);
  const waiting = Promise.allSettled([run.wait(), Array.fromAsync(run.events())]);
  const closing = yard.close();
  expect(await waiting).toEqual(Array(2).fill({ status: "rejected", reason: expect.any(ClosedError) }));
  held.open();
  await closing;

  const resumed = await (await project.open()).resume(run.id);
  expect(await resumed.wait()).toMatchObject({ status: "completed", rows: { succeeded: 1 } });
  expect(project.provider.requests).toHaveLength(1);
});
