import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bench, Case } from "../harness/case.ts";
import type { Figure } from "../harness/figures.ts";
import { LATENCY_MS } from "../harness/quota.ts";
import { REPLY_SCRIPT, startThreeWorkers } from "../harness/three-workers.ts";
import { writeTickets } from "../harness/tickets.ts";

const SMALL = 10;
/** The large run is at full speed once it has made this many requests. */
const UNDER_WAY = 100;

async function measure(bench: Bench, label: string, model?: object): Promise<Figure[]> {
  const fleet = await startThreeWorkers(bench, { provider: { latencyMs: LATENCY_MS }, slots: 50, model });
  const { project, provider } = fleet;
  await writeTickets(project.path("small.csv"), SMALL);
  await writeTickets(project.path("large.csv"), Math.max(5000, bench.scaled(50_000)));
  async function timeSmallRun(): Promise<number> {
    const { rows, wallSeconds } = await fleet.run(REPLY_SCRIPT, "small.csv");
    assert.equal(rows.succeeded, SMALL);
    return wallSeconds;
  }

  const alone = await timeSmallRun();
  const large = project.start(["run", REPLY_SCRIPT, "--input", "large.csv", "--no-worker"]);
  for (let requests = 0; requests < UNDER_WAY; requests += (await provider.takeRecord()).requests)
    await Promise.race([sleep(100), large.finished]);
  const behind = await timeSmallRun();
  assert.equal((await large.stop("SIGINT")).exitCode, 130, "The large run ended first.");
  return [
    { name: `${label}: alone`, value: alone, unit: "s" },
    {
      name: `${label}: longer behind the large run`,
      value: behind - alone,
      unit: "s",
      target: { atMost: 2 },
    },
  ];
}

export default {
  title: "10 tasks started behind 50,000, on three workers with 50 slots, at 200 ms a reply",
  run: async (bench) => [
    ...(await measure(bench, "Short of slots")),
    ...(await measure(bench, "Short of quota, 20 a second", { requestsPerMinute: 1200 })),
  ],
} satisfies Case;
