import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { sharedRedisUrl, startRedis } from "../support/redis.ts";

async function send(url, command, ...args) {
  const client = new Redis(url);
  return client.call(command, ...args).finally(() => client.disconnect());
}

test.skipIf(process.env.TASKYARD_TEST_REDIS_CLUSTER)("the suite's shared Redis answers", async () => {
  expect(await send(sharedRedisUrl(), "PING")).toBe("PONG");
});

test("a private Redis keeps its port and data through a crash", async () => {
  const redis = await startRedis({ args: ["--appendfsync", "always"] });
  onTestFinished(redis.stop);
  await send(redis.url, "SET", "answer", "42");
  await redis.kill();
  await redis.restart();
  expect(await send(redis.url, "GET", "answer")).toBe("42");
});

test("a Redis that can't start says why", async () => {
  await expect(startRedis({ args: ["--no-such-setting", "1"] })).rejects.toThrow(/no-such-setting/);
});
