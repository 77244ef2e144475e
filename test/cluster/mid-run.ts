import { expect } from "vitest";
import { numberOf, RUN, ticketScene } from "../crash/scene.ts";
import { gate, tickets } from "../support/project.ts";
import type { RedisNode } from "../support/redis-cluster.ts";

const ROWS = 300;
const SLOTS = 16;
const textsOf = (from: number, to: number) =>
  tickets(to)
    .slice(from)
    .map(({ text }) => text);

/** A run on two worker processes, whose model holds its replies back at a third of the rows and at two thirds. */
export async function runUnderWay(redisUrl: string) {
  const gates = [gate(), gate()];
  const scene = await ticketScene(ROWS, undefined, {
    redisUrl,
    model: async (request) => {
      await gates[Math.floor(numberOf(request) / 100) - 1]?.opened;
      return `re: ${request.user}`;
    },
  });
  const workers = await Promise.all([1, 2].map(() => scene.worker("--concurrency", String(SLOTS / 2))));
  const run = scene.start([...RUN, "--no-worker"]);
  async function untilHeldAt(rows: number) {
    await expect.poll(() => scene.provider.requests.length).toBeGreaterThanOrEqual(rows + SLOTS);
    await scene.stored(rows);
  }
  await untilHeldAt(100);

  return {
    ...scene,
    run,
    workers,
    stateKey: `${scene.config.namespace}:run:{night}:state`,
    /** Lets the second third through. */
    async advance() {
      gates[0]!.open();
      await untilHeldAt(200);
    },
    /** Lets the rest through, and checks each row's answer. Returns what the model was asked for more than once. */
    async finish() {
      for (const { open } of gates) open();
      await scene.expectOwnAnswers(run);
      expect(new Set(scene.provider.requests.map(({ user }) => user))).toEqual(new Set(textsOf(0, ROWS)));
      expect(workers.map(({ child }) => child.exitCode)).toEqual([null, null]);
      return scene.repeated();
    },
  };
}

/** The second third was stored and then lost, so it is asked for again. Of the first, which was safe, none is. */
export function expectOnlyLostAnswersRepeated(repeated: string[]) {
  expect(repeated).toEqual(expect.arrayContaining(textsOf(100, 200)));
  expect(repeated.filter((text) => textsOf(0, 100).includes(text))).toEqual([]);
}

export async function untilReplicated(master: RedisNode, replica: RedisNode) {
  const offsetOf = async ({ admin }: RedisNode) =>
    Number(/master_repl_offset:(\d+)/.exec(await admin.info("replication"))![1]);
  const written = await offsetOf(master);
  await expect.poll(() => offsetOf(replica)).toBeGreaterThanOrEqual(written);
}

/** From now on the master's writes reach no replica, as in the moment before a crash. */
export async function cutReplication(master: RedisNode, replica: RedisNode) {
  await untilReplicated(master, replica);
  await replica.admin.config("SET", "masteruser", "nobody", "masterauth", "wrong");
  await master.admin.client("KILL", "TYPE", "replica");
}
