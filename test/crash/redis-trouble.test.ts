import { readdir, stat, truncate } from "node:fs/promises";
import { join } from "node:path";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { Store } from "../../src/shared/store/store.ts";
import { isRunning } from "../setup/processes.ts";
import { ECHO_ROWS, gate, tickets } from "../support/project.ts";
import { keysOf, numberOf, privateRedis, RUN, ticketScene } from "./scene.ts";

test("Redis returns without its last writes: only the answers that it lost are asked for again", async () => {
  const redis = await privateRedis();
  const [beforeCut, afterCut] = [gate(), gate()];
  const scene = await ticketScene(30, undefined, {
    redisUrl: redis.url,
    model: async (request) => {
      if (numberOf(request) >= 10) await (numberOf(request) < 29 ? beforeCut : afterCut).opened;
      return `re: ${request.user}`;
    },
  });
  const run = scene.start(RUN);
  await expect.poll(() => scene.provider.requests.length).toBe(30);
  await scene.stored(10);
  const folder = join(redis.dir, "appendonlydir");
  const file = join(
    folder,
    (await readdir(folder)).find((name) => name.endsWith(".incr.aof"))!,
  );
  const { size } = await stat(file);

  beforeCut.open();
  await scene.stored(29);
  // Until the worker has heard that an answer is stored, and ended its job, it would send the answer again.
  const [client, [active]] = [scene.redis(), await keysOf(scene, "queue:*:active")];
  await expect.poll(() => client.llen(active)).toBe(1);
  await redis.kill();
  await truncate(file, size + 7);
  await redis.restart();
  afterCut.open();

  await scene.expectOwnAnswers(run);
  expect(scene.repeated()).toEqual(
    tickets(29)
      .slice(10)
      .map(({ text }) => text),
  );
});

test("a full Redis makes the run wait and say why, and nothing is lost or paid twice", async () => {
  const redis = await privateRedis();
  const scene = await ticketScene(40, (request) => numberOf(request) >= 10, { redisUrl: redis.url });
  const run = scene.start([...RUN, "--concurrency", "8"]);
  await scene.holding(8);

  await scene.redis().config("SET", "maxmemory", "1");
  scene.release();
  await run.said("Redis is full. Waiting, with nothing lost");
  await scene.redis().config("SET", "maxmemory", "0");

  await scene.expectOwnAnswers(run);
  expect(scene.repeated()).toEqual([]);
});

test("a run can be cancelled and deleted while Redis is full", async () => {
  const redis = await privateRedis();
  const scene = await ticketScene(0, undefined, { redisUrl: redis.url });
  const yard = await scene.open();
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(5), detach: true });
  await scene.redis().config("SET", "maxmemory", "1");

  expect(await run.cancel()).toBe(true);
  await run.delete();
  expect(await keysOf(scene, "run:*")).toEqual([]);
});

test("a Redis that evicts keys is refused at the start, with the setting to change", async () => {
  const redis = await privateRedis(["--maxmemory-policy", "allkeys-lru"]);
  const scene = await ticketScene(3, undefined, { redisUrl: redis.url });
  const { code, stderr } = await scene.cli(...RUN);
  expect(stderr).toContain("Set maxmemory-policy to noeviction");
  expect([code, scene.provider.requests, await keysOf(scene)]).toEqual([2, [], []]);
});

test("commands of a batch that was half answered when the connection broke are sent again", async () => {
  const redis = await privateRedis();
  const store = await Store.open({ url: redis.url }, "test", () => {});
  onTestFinished(() => store.close());
  const [answered, unanswered] = [store.redis.rpush("first", "x"), store.redis.blpop("second", 0)];
  const other = store.takeReader();
  await expect.poll(() => other.info("clients")).toContain("blocked_clients:1");

  await other.client("KILL", "TYPE", "normal");
  await other.rpush("second", "y");
  expect(await Promise.all([answered, unanswered])).toEqual([1, ["second", "y"]]);
});

test("the embedded Redis is killed in the middle of a run, and comes back with everything", async () => {
  const scene = await ticketScene(20, (request) => numberOf(request) >= 10, { redisUrl: null });
  const run = scene.start(RUN);
  await scene.holding(10);
  await scene.stored(10);
  const client = new Redis({ path: join(scene.directory, ".taskyard", "redis.sock") });
  const pid = Number(/process_id:(\d+)/.exec(await client.info("server"))![1]);
  client.disconnect();

  process.kill(pid, "SIGKILL");
  await expect.poll(() => isRunning(pid)).toBe(false);
  scene.release();

  await scene.expectOwnAnswers(run);
  expect(run.output.stderr).toContain("The embedded Redis stopped. Starting it again.");
  expect(scene.repeated()).toEqual([]);
});
