import { chunksOf } from "../../../chunks.ts";
import { keyPages } from "../../scan.ts";
import type { Store } from "../../store.ts";
import type { RunKeys } from "../run-keys.ts";
import type { SnapshotRef } from "../run-spec.ts";
import type { Staging } from "../staging.ts";

const PAGES_AT_ONCE = 16;
const VERSION = "snapshots-version";
/** A shared snapshot is dropped once no new run has had it for this long. */
const SHARED_SECONDS = 90 * 24 * 3600;

const sharedKey = ({ store }: { store: Store }, digest: string): string => store.key(`snapshot:{${digest}}`);

/** A folder of files as Redis holds it. */
export interface Packed {
  /** Of every path and content. It names the snapshot in Redis and in caches. */
  digest: string;
  /** The first is the index, as JSON. */
  pages: string[];
}

async function shareSnapshot(run: RunKeys, { digest, pages }: Packed): Promise<SnapshotRef> {
  const { store, redis } = run;
  const key = sharedKey(run, digest);
  const renew = (): Promise<number> => store.write(() => redis.expire(key, SHARED_SECONDS));
  await renew();
  for (let number = await redis.hlen(key); number < pages.length; number++)
    await Promise.all([store.write(() => redis.hset(key, number, pages[number]!)), renew()]);
  return { digest, pages: pages.length };
}

export async function stageSnapshot(staging: Staging, { digest, pages }: Packed): Promise<SnapshotRef> {
  if (staging.sharesSnapshots) return shareSnapshot(staging.run, { digest, pages });
  const fields = pages.map((page, number) => [`${digest} ${number}`, page]);
  for (const some of chunksOf(fields, PAGES_AT_ONCE))
    await staging.stage("snapshots", (key) => staging.run.redis.hset(key, ...some.flat()));
  return { digest, pages: pages.length };
}

export async function readSnapshotPage(run: RunKeys, digest: string, number: number): Promise<string> {
  const page =
    (await run.redis.hget(run.key("snapshots"), `${digest} ${number}`)) ??
    (await run.redis.hget(sharedKey(run, digest), String(number)));
  if (page === null) throw new Error(`The files of run "${run.id}" are no longer in Redis.`);
  return page;
}

export async function readPacked(run: RunKeys, { digest, pages: pageCount }: SnapshotRef): Promise<Packed> {
  const pages: string[] = [];
  while (pages.length < pageCount) pages.push(await readSnapshotPage(run, digest, pages.length));
  return { digest, pages };
}

/** Gives a new run the workspace and skills of another. */
export function stageSnapshotsOf(staging: Staging, source: RunKeys): Promise<void> {
  return staging.copyHash("snapshots", source, PAGES_AT_ONCE);
}

export async function* sharedSnapshotKeys(store: Store): AsyncIterable<[digest: string, key: string]> {
  for await (const keys of keyPages(store.redis, sharedKey({ store }, "*")))
    for (const key of keys) yield [key.slice(key.lastIndexOf("{") + 1, -1), key];
}

/** A snapshot changes only when examples are erased from it, and this changes then. */
export async function readSnapshotsVersion(store: Store): Promise<string> {
  return (await store.redis.get(store.key(VERSION))) ?? "";
}

export async function raiseSnapshotsVersion(store: Store): Promise<void> {
  await store.write(() => store.redis.incr(store.key(VERSION)));
}
