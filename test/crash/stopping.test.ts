import { expect, test, vi } from "vitest";
import { ECHO_ROWS, tickets } from "../support/project.ts";
import { keysOf, RESUME, RUN, runKey, ticketScene } from "./scene.ts";

test("Ctrl-C pauses the run, stores the replies in flight, and prints how to continue", async () => {
  const scene = await ticketScene(20, ({ index }) => index >= 5);
  const run = scene.start([...RUN, "--concurrency", "4", "--json"]);
  await scene.holding(4);
  const interrupted = run.kill("SIGINT");
  const redis = scene.redis();
  await expect.poll(() => redis.hget(runKey(scene, "night", "state"), "status")).toBe("paused");
  scene.release();

  const { code, stderr, json } = await interrupted;
  expect([code, json().status, json().reason]).toEqual([130, "paused", "interrupted"]);
  expect(json().rows).toEqual({ total: 20, succeeded: 9, failed: 0, notRun: 11 });
  expect(stderr).toContain("To continue: taskyard resume night --out out.jsonl");
  expect((await scene.readLines("out.jsonl")).filter(({ error }) => error?.name === "NotRun")).toHaveLength(
    11,
  );

  await scene.expectOwnAnswers(scene.start(RESUME));
  expect(scene.repeated()).toEqual([]);
});

test("a reply that is stored just as a paused run looks for those still due reaches its row", async () => {
  const scene = await ticketScene(0);
  const yard = await scene.open();
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(1), id: "night" });
  await scene.holding(1);

  const [open, other] = [runKey(scene, "night", "open"), scene.redis()];
  const { redis } = yard.project.store;
  const read = redis.hgetall.bind(redis);
  vi.spyOn(redis, "hgetall").mockImplementation(async (key) => {
    if (key === open) {
      scene.release();
      await expect.poll(() => other.hlen(open)).toBe(0);
    }
    return read(key);
  });
  await run.pause();
  expect((await run.wait()).rows).toMatchObject({ succeeded: 1, notRun: 0 });
});

test("a second Ctrl-C exits without waiting for replies", async () => {
  const scene = await ticketScene(3);
  const run = scene.start(RUN);
  await scene.holding(3);
  run.child.kill("SIGINT");
  await run.said("Ctrl-C again exits at once");
  expect((await run.kill("SIGINT")).code).toBe(130);
  await expect.poll(() => scene.held.every(({ aborted }) => aborted)).toBe(true);
});

test("a paused run doesn't wait for ever for a reply that its worker no longer has", async () => {
  const scene = await ticketScene(0);
  const yard = await scene.open({ worker: false });
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(1), id: "night" });
  // With its one slot taken, it can't fetch the job a second time.
  const worker = await yard.startWorker({ concurrency: 1 });
  await scene.holding(1);
  await run.pause();
  await expect.poll(async () => (await run.summary()).status).toBe("paused");

  // Its job is back in the queue, as after Redis has lost the last writes of a worker.
  const [active] = await keysOf(scene, "queue:*:active");
  const redis = scene.redis();
  await redis.rpoplpush(active, active.replace(/active$/, "wait"));
  await yard.startWorker();
  await expect
    .poll(() => redis.hvals(runKey(scene, "night", "open")))
    .toEqual([expect.not.stringContaining(worker.id)]);
  expect((await run.wait()).status).toBe("paused");
});

test("cancel aborts the requests in flight on every worker, and ends the command that drives the run", async () => {
  const scene = await ticketScene(20);
  const yard = await scene.open();
  await Promise.all([scene.worker("--concurrency", "3"), yard.startWorker({ concurrency: 3 })]);
  const run = scene.start([...RUN, "--no-worker", "--json"]);
  await scene.holding(6);

  expect((await scene.cli("cancel", "night")).stderr).toContain("Cancelled run night.");
  const { code, json } = await run.exited;
  expect([code, json().status, json().tasks.cancelled]).toEqual([1, "cancelled", 20]);
  await expect.poll(() => scene.held.map(({ aborted }) => aborted)).toEqual(Array(6).fill(true));
  expect((await (await yard.resume("night")).wait()).status).toBe("cancelled");
  expect(scene.provider.requests).toHaveLength(6);
});

test("--detach stores the run, prints its id and spends nothing, until it is resumed", async () => {
  const scene = await ticketScene(3, () => false);
  const { code, stdout, stderr } = await scene.cli(...RUN.slice(0, -2), "--detach");
  expect([code, stdout, scene.provider.requests]).toEqual([0, "night\n", []]);
  expect(stderr).toContain("taskyard resume night");
  await scene.expectOwnAnswers(scene.start(RESUME));
});
