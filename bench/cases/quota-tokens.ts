import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import type { Bench, Case } from "../harness/case.ts";
import type { Figure } from "../harness/figures.ts";
import type { Enforcement } from "../harness/provider/meter.ts";
import { LATENCY_MS, quotaFigures } from "../harness/quota.ts";
import { REPLY_SCRIPT, startThreeWorkers } from "../harness/three-workers.ts";

const PER_SECOND = 100_000;
const TOKENS = { least: 50, most: 20_000, long: 10_000 };
const GOLDEN_RATIO = 0.618_034;

/** Evenly spread on a log scale, in a scattered order. */
function ticketLine(index: number): string {
  const tokens = TOKENS.least * (TOKENS.most / TOKENS.least) ** ((index * GOLDEN_RATIO) % 1);
  return JSON.stringify({ text: `T${index}: ${"word".repeat(tokens)}` });
}

async function measure(bench: Bench, enforcement: Enforcement): Promise<Figure[]> {
  const count = bench.scaled(500);
  const provider = { latencyMs: LATENCY_MS, perSecond: { tokens: PER_SECOND }, enforcement, headers: true };
  const fleet = await startThreeWorkers(bench, { provider });
  await writeFile(
    fleet.project.path("rows.jsonl"),
    Array.from({ length: count }, (_, index) => ticketLine(index)).join("\n"),
  );
  assert.equal((await fleet.run(REPLY_SCRIPT, "rows.jsonl")).rows.succeeded, count);

  const record = await fleet.provider.takeRecord();
  const overtaken = record.accepted.flatMap(({ ticketId, tokens }, place) =>
    tokens >= TOKENS.long ? [place - Number(ticketId.slice(1))] : [],
  );
  const label = `By a ${enforcement}`;
  const use = { used: record.inputTokens + record.outputTokens, perSecond: PER_SECOND };
  return [
    ...quotaFigures(label, record, use, { usedPercent: 90 }),
    {
      name: `${label}: most places that a long prompt fell behind`,
      value: Math.max(0, ...overtaken),
      target: { atMost: 100 },
    },
  ];
}

export default {
  title: "three workers, 100,000 tokens a second in headers, prompts from 50 to 20,000 tokens",
  run: async (bench) => [...(await measure(bench, "bucket")), ...(await measure(bench, "window"))],
} satisfies Case;
