import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Taskyard } from "../../src/index.ts";
import type { Case } from "../harness/case.ts";
import { checkResults } from "../harness/check.ts";
import type { Figure } from "../harness/figures.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { replyFor } from "../harness/roles.ts";
import { REPLY_ROLE, REPLY_SCRIPT } from "../harness/three-workers.ts";
import { tickets, writeTickets } from "../harness/tickets.ts";

const FLEETS = [1, 2, 4, 8];
const SLOTS = 32;
const LATENCY_MS = 500;
const TASKS_PER_SLOT = 20;

export default {
  title: `1 to 8 workers of ${SLOTS} slots, with a provider that takes ${LATENCY_MS} ms`,
  async run(bench) {
    const { project, provider, env } = await createRedisProject(bench, {
      provider: { latencyMs: LATENCY_MS },
    });
    await using yard = await Taskyard.open({
      config: {},
      directory: project.path(""),
      redisUrl: env.TASKYARD_REDIS_URL,
    });
    const workers: Promise<unknown>[] = [];

    /** From the first request to the last reply. */
    async function tasksPerSecond(size: number): Promise<number> {
      while (workers.length < size)
        workers.push(project.start(["worker", "--concurrency", `${SLOTS}`]).finished);
      while ((await yard.fleet()).length < size) await Promise.race([sleep(50), ...workers]);
      const tasks = size * SLOTS * bench.scaled(TASKS_PER_SLOT);
      await writeTickets(project.path("tickets.csv"), tasks);
      const out = `out-${size}.jsonl`;
      await project.runTaskyard({ script: REPLY_SCRIPT, input: "tickets.csv", out }, ["--no-worker"]);
      await checkResults(project.path(out), tickets(tasks), ({ id }) => replyFor(REPLY_ROLE, id));
      const { requests, peakInFlight, firstRequestAtMs, lastReplyAtMs } = await provider.takeRecord();
      assert.equal(requests, tasks);
      assert.ok(peakInFlight <= size * SLOTS);
      return tasks / ((lastReplyAtMs! - firstRequestAtMs!) / 1000);
    }

    const figures: Figure[] = [];
    let ofOne: number | undefined;
    for (const size of FLEETS) {
      const rate = await tasksPerSecond(size);
      ofOne ??= rate;
      figures.push({ name: `Fleet of ${size}`, value: rate, unit: "tasks/s" });
      const ideal = (size * SLOTS * 1000) / LATENCY_MS;
      figures.push({
        name: `Fleet of ${size}: share of what its slots allow`,
        value: (100 * rate) / ideal,
        unit: "%",
      });
      if (size === 1) continue;
      const value = (100 * rate) / (size * ofOne);
      figures.push({ name: `Fleet of ${size}: share of linear`, value, unit: "%", target: { atLeast: 90 } });
    }
    return figures;
  },
} satisfies Case;
