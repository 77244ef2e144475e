import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ECHO_ROWS, gate, tickets } from "../support/project.ts";
import { privateRedis, RESUME, RUN, ticketScene } from "./scene.ts";

const OUTAGE_MS = 30_000;
/** Longer than it takes for the job of a lapsed lock to reach another worker. */
const SLOW_REPLY_MS = 9000;

test("Redis is away for 30 s: all reconnect, nothing is paid twice, and commands can be stopped meanwhile", async () => {
  const redis = await privateRedis();
  const options = { redisUrl: redis.url };
  const [duringOutage, afterOutage] = [gate(), gate()];
  const scene = await ticketScene(40, undefined, {
    ...options,
    model: async (request) => {
      if (request.index < 8) await (request.index % 2 ? duringOutage : afterOutage).opened;
      if (request.index >= 40) await new Promise(() => {});
      return `re: ${request.user}`;
    },
  });
  const stopped = await ticketScene(4, undefined, options);
  await Promise.all([1, 2].map(() => scene.worker("--concurrency", "4")));
  const run = scene.start([...RUN, "--no-worker"]);
  const stoppedRun = stopped.start([...RUN, "--no-worker"]);
  const busyWorker = await stopped.worker("--grace", "1");
  await stopped.holding(4);
  const idleWorker = await stopped.worker("--grace", "3600");
  await expect.poll(() => scene.provider.requests.length).toBe(8);

  await redis.kill();
  const outage = sleep(OUTAGE_MS);
  duringOutage.open();
  await run.said("Waiting for it to return");
  const ends = await Promise.all([
    stoppedRun.kill("SIGINT"),
    busyWorker.kill("SIGTERM"),
    idleWorker.kill("SIGTERM"),
  ]);
  expect(ends.map(({ code }) => code)).toEqual([130, 0, 0]);
  expect(ends[0].stderr).toMatch(/Redis takes no writes.*taskyard resume night/);
  await outage;
  await redis.restart();

  stopped.release();
  const resumed = stopped.start(RESUME);
  await scene.stored(4);
  await sleep(SLOW_REPLY_MS);
  afterOutage.open();
  await scene.expectOwnAnswers(run);
  await stopped.expectOwnAnswers(resumed);
  expect(scene.repeated()).toEqual([]);

  // Only both workers together have the slots to start all eight of these.
  const next = await (await scene.open({ worker: false })).start({ script: ECHO_ROWS, rows: tickets(8) });
  await expect.poll(() => scene.provider.requests.length).toBe(48);
  await next.cancel();
}, 180_000);
