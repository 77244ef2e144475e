import type { RunKeys } from "./run-keys.ts";
import type { Store } from "./store.ts";

// The index lies outside the runs' hash tags, so it is written before a run and cleared after it.
// It may therefore name a run that doesn't exist or has finished, but it never misses one.

const ALL = "runs";
const UNFINISHED = "unfinished";

export async function addToIndex({ store, id }: RunKeys): Promise<void> {
  await store.write(() =>
    Promise.all([
      store.redis.zadd(store.key(ALL), "NX", Date.now(), id),
      store.redis.sadd(store.key(UNFINISHED), id),
    ]),
  );
}

export async function markFinished({ store, id }: RunKeys): Promise<void> {
  await store.redis.srem(store.key(UNFINISHED), id);
}

export async function removeFromIndex(run: RunKeys): Promise<void> {
  await Promise.all([run.redis.zrem(run.store.key(ALL), run.id), markFinished(run)]);
}

export function countRuns(store: Store): Promise<number> {
  return store.redis.zcard(store.key(ALL));
}

/** Newest first. */
export function listRunIds(store: Store, offset: number, count: number): Promise<string[]> {
  return store.redis.zrevrange(store.key(ALL), offset, offset + count - 1);
}

export function listRunIdsBefore(store: Store, createdBeforeMs: number): Promise<string[]> {
  return store.redis.zrangebyscore(store.key(ALL), "-inf", createdBeforeMs);
}

export function listUnfinishedRunIds(store: Store): Promise<string[]> {
  return store.redis.smembers(store.key(UNFINISHED));
}
