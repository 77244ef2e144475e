import { readdir, readFile, truncate } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { acquireEmbeddedRedis } from "../../src/shared/redis/embedded/index.ts";
import type { RedisAddress } from "../../src/shared/redis/connection.ts";
import { Store } from "../../src/shared/store/store.ts";
import { scratchFolder } from "../support/folder.ts";
import { privateRedis } from "./scene.ts";

const open = (address: RedisAddress) => Store.open(address, "test", () => {});
const setPair = ({ redis }: Store, name: string) =>
  redis.eval("redis.call('SET', KEYS[1], 1) redis.call('SET', KEYS[2], 1)", 2, `${name}-1`, `${name}-2`);
const pairsIn = async ({ redis }: Store) => (await redis.keys("*-[12]")).toSorted();
const WHOLE_PAIRS = ["after-1", "after-2", "before-1", "before-2"];

/** Cuts the file in the middle of a transaction's second command. */
async function tear(redisFolder: string) {
  const folder = join(redisFolder, "appendonlydir");
  const file = join(
    folder,
    (await readdir(folder)).find((name) => name.endsWith(".incr.aof"))!,
  );
  await truncate(file, (await readFile(file)).indexOf("torn-2"));
}

test("the embedded Redis never applies half of a transaction that a power cut tore", async () => {
  const directory = scratchFolder();
  async function command<T>(work: (store: Store) => Promise<T>) {
    const embedded = await acquireEmbeddedRedis({ directory, notify: () => {} });
    const store = await open(embedded);
    return work(store).finally(() => store.close().then(() => embedded.release()));
  }
  await command((store) => setPair(store, "before").then(() => setPair(store, "torn")));
  await tear(join(directory, ".taskyard"));
  await command((store) => setPair(store, "after"));
  expect(await command(pairsIn)).toEqual(WHOLE_PAIRS);
});

test("nor does a fleet's Redis, if a process was connected when it came back", async () => {
  const redis = await privateRedis();
  const store = await open(redis);
  try {
    await setPair(store, "before");
    await setPair(store, "torn");
    await redis.kill();
    await tear(redis.dir);
    await redis.restart();
    await setPair(store, "after");
    await expect
      .poll(() => store.redis.info("persistence"))
      .toMatch(/aof_rewrite_in_progress:0.*aof_rewrites:1/s);
    await redis.restart();
    expect(await pairsIn(store)).toEqual(WHOLE_PAIRS);
  } finally {
    await store.close();
  }
});
