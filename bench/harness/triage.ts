// The classify-then-route workload, and what counts as doing it right.
import { join } from "node:path";
import { checkRequests, checkResults } from "./check.ts";
import type { ProviderRecord } from "./provider/start.ts";
import { CLASSIFIER, HANDLERS, replyFor } from "./roles.ts";
import { tickets } from "./tickets.ts";

export const TRIAGE_SCRIPT = join(import.meta.dirname, "../scripts/triage.js");
export const TASKS_PER_TICKET = 2;

/** Throws unless every ticket has its own right answers, and cost one request for each task. */
export async function checkTriage(outPath: string, count: number, record: ProviderRecord): Promise<void> {
  const requests: Record<string, number> = { [CLASSIFIER]: count };
  await checkResults(outPath, tickets(count), ({ id, category }) => {
    const handler = HANDLERS[category];
    requests[handler] = (requests[handler] ?? 0) + 1;
    return { category, reply: replyFor(handler, id) };
  });
  checkRequests(record, requests);
}
