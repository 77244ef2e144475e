import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { Store } from "../../src/shared/store/store.ts";
import { sharedRedisUrl } from "../support/redis.ts";

const spec = { simulated: true, roles: [{ name: "one" }, { name: "other" }] };
const tasksOf = (role, seqs) => seqs.map((seq) => ({ seq, role, fingerprint: "f" }));

async function openQueues() {
  const store = await Store.open({ url: sharedRedisUrl() }, randomUUID(), () => {});
  onTestFinished(() => store.close());
  const waiting = async (role) =>
    (await store.queues.queue(`${role}.simulated`).getRanges(["waiting"], 0, -1, true)).map((id) =>
      Number(id.split("~")[1]),
    );
  return { store, queues: store.queues, waiting };
}

test("a task's job is stored as BullMQ's own client stores one", async () => {
  const { store, queues } = await openQueues();
  const queue = queues.queue("one.simulated");
  const before = Date.now();
  await queues.add("run", spec, tasksOf("one", [7]), () => false);

  const { timestamp } = await queue.getJob("run~7~f");
  expect(timestamp).toBeGreaterThanOrEqual(before);
  await queue.add("one", {}, { jobId: "theirs", timestamp, removeOnComplete: true });
  const [ours, theirs] = await Promise.all(
    ["run~7~f", "theirs"].map((id) => store.redis.hgetall(queue.toKey(id))),
  );
  expect({ ...ours, opts: undefined }).toEqual({ ...theirs, opts: undefined });
  expect(JSON.parse(ours.opts)).toEqual({ removeOnComplete: true });
  expect(await queue.getJobState("run~7~f")).toBe("waiting");
});

test("many jobs keep their order in their roles' queues, and adding one again changes nothing", async () => {
  const { queues, waiting } = await openQueues();
  const seqs = Array.from({ length: 601 }, (_, seq) => seq);

  await queues.add("run", spec, [...tasksOf("one", seqs), ...tasksOf("other", [700])], () => false);
  await queues.add("run", spec, tasksOf("one", [5, 601, 602]), ({ seq }) => seq !== 601);

  expect(await waiting("one")).toEqual([602, ...seqs, 601]);
  expect(await waiting("other")).toEqual([700]);
});

test("adding jobs, new or repeated, logs no events", async () => {
  const { store, queues, waiting } = await openQueues();

  await queues.add("run", spec, tasksOf("one", [1, 2, 1]), () => false);

  expect(await waiting("one")).toEqual([1, 2]);
  expect(await store.redis.xlen(queues.queue("one.simulated").toKey("events"))).toBe(0);
});
