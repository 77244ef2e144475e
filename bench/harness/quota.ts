import type { Bench } from "./case.ts";
import { checkResults } from "./check.ts";
import type { Figure } from "./figures.ts";
import type { ProviderRecord } from "./provider/start.ts";
import { replyFor } from "./roles.ts";
import { type FleetOptions, REPLY_ROLE, REPLY_SCRIPT, startThreeWorkers } from "./three-workers.ts";
import { tickets, writeTickets } from "./tickets.ts";

export const LATENCY_MS = 200;

export interface QuotaTargets {
  usedPercent: number;
  refusedPercent?: number;
}

/** From the first request to the last, so the time that it takes to find the rate counts. */
export function quotaFigures(
  label: string,
  record: ProviderRecord,
  { used, perSecond }: { used: number; perSecond: number },
  { usedPercent, refusedPercent }: QuotaTargets,
): Figure[] {
  const seconds = (record.lastRequestAtMs! - record.firstRequestAtMs!) / 1000;
  return [
    {
      name: `${label}: quota used`,
      value: (100 * used) / (perSecond * seconds),
      unit: "%",
      target: { atLeast: usedPercent },
    },
    {
      name: `${label}: requests refused`,
      value: (100 * record.refused) / (record.refused + record.requests),
      unit: "%",
      target: refusedPercent === undefined ? undefined : { atMost: refusedPercent },
    },
  ];
}

/** Runs `seconds` worth of tickets against a request limit. Throws unless each got its own answer. */
export async function measureRequestQuota(
  bench: Bench,
  label: string,
  { seconds, ...options }: FleetOptions & { seconds: number },
  targets: QuotaTargets,
): Promise<Figure[]> {
  const perSecond = options.provider.perSecond!.requests!;
  const count = bench.scaled(perSecond * seconds);
  const fleet = await startThreeWorkers(bench, {
    ...options,
    provider: { latencyMs: LATENCY_MS, ...options.provider },
  });
  await writeTickets(fleet.project.path("tickets.csv"), count);
  await fleet.run(REPLY_SCRIPT, "tickets.csv", ["--out", "out.jsonl"]);
  await checkResults(fleet.project.path("out.jsonl"), tickets(count), ({ id }) => replyFor(REPLY_ROLE, id));
  const record = await fleet.provider.takeRecord();
  return quotaFigures(label, record, { used: record.requests, perSecond }, targets);
}
