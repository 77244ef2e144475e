import { messageOf } from "../../errors.ts";
import { RetryingCluster } from "../../redis/retrying-cluster.ts";
import { RunKeys } from "./run-keys.ts";
import type { RunSpec } from "./run-spec.ts";
import { isUnfinished } from "./run-state.ts";
import { keyPages } from "../scan.ts";
import type { Store } from "../store.ts";

// The index lies outside the runs' hash tags, so it is written before a run and cleared after it.
// It may therefore name a run that doesn't exist or has finished. It can miss a run only on a Cluster, where its
// master may lose a write in a failover. There, readers now and then repair it from the runs' keys.

const ALL = "runs";
/** The names of the workflows that have had runs. Each has a list of its own. */
const WORKFLOWS = "workflows";
const UNFINISHED = "unfinished";
/** Exists until the next check is due, so that the whole fleet makes one. */
const CHECKED = "runs-checked";
/** A check reads every key's name, so a slow one is followed by a longer rest. */
const REST = { leastMs: 30_000, timesTheCheck: 100 };

function listKey(store: Store, workflow: string | undefined): string {
  return store.key(workflow === undefined ? ALL : `${ALL}:${workflow}`);
}

export async function listWorkflowsWithRuns(store: Store): Promise<string[]> {
  await repairIfDue(store);
  return store.redis.smembers(store.key(WORKFLOWS));
}

export async function addToIndex({ store, id }: RunKeys, workflow?: string): Promise<void> {
  await store.write(() =>
    Promise.all([
      workflow !== undefined && store.redis.sadd(store.key(WORKFLOWS), workflow),
      store.redis.zadd(listKey(store, workflow), "NX", Date.now(), id),
      store.redis.sadd(store.key(UNFINISHED), id),
    ]),
  );
}

export async function markFinished({ store, id }: RunKeys): Promise<void> {
  await store.redis.srem(store.key(UNFINISHED), id);
}

export async function removeFromIndex(run: RunKeys, workflow?: string): Promise<void> {
  await Promise.all([run.redis.zrem(listKey(run.store, workflow), run.id), markFinished(run)]);
}

export async function countRuns(store: Store, workflow?: string): Promise<number> {
  await repairIfDue(store);
  return store.redis.zcard(listKey(store, workflow));
}

/** Newest first. */
export async function listRunIds(
  store: Store,
  offset: number,
  count: number,
  workflow?: string,
): Promise<string[]> {
  await repairIfDue(store);
  return store.redis.zrevrange(listKey(store, workflow), offset, offset + count - 1);
}

export async function listRunIdsBefore(
  store: Store,
  createdBeforeMs: number,
  workflow?: string,
): Promise<string[]> {
  await repairIfDue(store);
  return store.redis.zrangebyscore(listKey(store, workflow), "-inf", createdBeforeMs);
}

export async function listUnfinishedRunIds(store: Store): Promise<string[]> {
  await repairIfDue(store);
  return store.redis.smembers(store.key(UNFINISHED));
}

/** What the index has is still worth reading when it can't be checked, so this never rejects. */
async function repairIfDue(store: Store): Promise<void> {
  const { redis } = store;
  if (!(redis instanceof RetryingCluster)) return;
  try {
    if (!(await redis.set(store.key(CHECKED), "", "PX", REST.leastMs, "NX"))) return;
    const beganMs = performance.now();
    for await (const runs of storedRuns(store)) await Promise.all(runs.map(repair));
    const restMs = Math.ceil((performance.now() - beganMs) * REST.timesTheCheck);
    await redis.set(store.key(CHECKED), "", "PX", Math.max(REST.leastMs, restMs));
  } catch (error) {
    store.notify(`Can't check the list of runs for any that a failover dropped. ${messageOf(error)}`);
  }
}

async function* storedRuns(store: Store): AsyncIterable<RunKeys[]> {
  const match = new RunKeys(store, "*").key("state");
  const [before, after] = match.split("*") as [string, string];
  for await (const keys of keyPages(store.redis, match))
    yield keys.map((key) => new RunKeys(store, key.slice(before.length, -after.length)));
}

/** The index is read before the run, so a run that finishes or is deleted meanwhile is not put back. */
async function repair(run: RunKeys): Promise<void> {
  const { store, redis, id } = run;
  const { workflow } = JSON.parse((await redis.hget(run.key("state"), "spec")) ?? "{}") as Partial<RunSpec>;
  const list = listKey(store, workflow);
  const [score, asUnfinished] = await Promise.all([
    redis.zscore(list, id),
    redis.sismember(store.key(UNFINISHED), id),
  ]);
  const [status = null, createdAt] = await redis.hmget(run.key("state"), "status", "createdAt");
  if (!createdAt) return;
  if (workflow !== undefined) await redis.sadd(store.key(WORKFLOWS), workflow);
  if (score === null) await redis.zadd(list, "NX", createdAt, id);
  if (!asUnfinished && isUnfinished(status)) await redis.sadd(store.key(UNFINISHED), id);
}
