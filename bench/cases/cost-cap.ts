import assert from "node:assert/strict";
import type { Case } from "../harness/case.ts";
import { LATENCY_MS } from "../harness/quota.ts";
import { startThreeWorkers } from "../harness/three-workers.ts";
import { writeTickets } from "../harness/tickets.ts";
import { TRIAGE_SCRIPT } from "../harness/triage.ts";

const PRICE = { input: 1, output: 4 };

export default {
  title: "three workers, 256 slots, a cost cap, replies of uneven size and some repairs",
  async run(bench) {
    const count = bench.scaled(10_000);
    const capUsd = count / 2000;
    const provider = { latencyMs: LATENCY_MS, reasoningTokens: 500, invalidEvery: 10 };
    const fleet = await startThreeWorkers(bench, { provider, model: { price: PRICE }, slots: 256 });
    await writeTickets(fleet.project.path("tickets.csv"), count);
    const run = await fleet.run(TRIAGE_SCRIPT, "tickets.csv", ["--max-cost", String(capUsd)]);
    assert.deepEqual([run.reason, run.tasks.failed], ["budget", 0]);

    const { inputTokens, outputTokens, peakInFlight } = await fleet.provider.takeRecord();
    const spentUsd = (inputTokens * PRICE.input + outputTokens * PRICE.output) / 1e6;
    const apart =
      Math.abs(run.usage.inputTokens - inputTokens) + Math.abs(run.usage.outputTokens - outputTokens);
    return [
      { name: "Most requests in flight", value: peakInFlight },
      { name: "Time until the pause", value: run.wallSeconds, unit: "s" },
      {
        name: "Spent, of the cap",
        value: (100 * spentUsd) / capUsd,
        unit: "%",
        target: { atLeast: 90, atMost: 102 },
      },
      { name: "Tokens in the provider's record", value: inputTokens + outputTokens },
      { name: "Reported usage differs by", value: apart, unit: "tokens", target: { atMost: 0 } },
    ];
  },
} satisfies Case;
