import { cost, plural } from "../display/figures.ts";
import { newRunId } from "../shared/store/runs/run-keys.ts";
import type { WorkflowContext } from "./context.ts";
import { usdPerTicket } from "./money.ts";
import { checkedScript } from "./script.ts";
import type { WorkflowState } from "./store/state.ts";
import { sampleWaiting } from "./store/tickets.ts";

/** A smaller first backlog is run with no estimate. */
export const LARGE_BACKLOG = 100;
const SAMPLE = 50;
/** With fewer finished tickets, the simulator is the better guide to the cost. */
const LEAST_PAID = 16;

/** What a first poll's tickets will cost. */
export interface BacklogEstimate {
  tickets: number;
  /** `null` when it isn't known. */
  costRangeUsd: { low: number; high: number } | null;
  /** The same, in a sentence. */
  message: string;
}

/** Spends nothing. It goes by the tickets paid for so far or, failing those, by the simulator. */
export async function estimateBacklog(
  context: WorkflowContext,
  state: WorkflowState,
  tickets: number,
): Promise<BacklogEstimate> {
  const paidUsd = state.finished >= LEAST_PAID ? usdPerTicket(state) : undefined;
  const each = paidUsd ? { low: paidUsd, high: paidUsd } : await simulateTicket(context);
  const range = each && { low: each.low * tickets, high: each.high * tickets };
  const price = !range
    ? "Their cost isn't known, as when a model has no price"
    : paidUsd
      ? `They will cost about ${cost(range.low)}, going by the tickets so far`
      : `They will cost ${cost(range.low)} to ${cost(range.high)}, going by a simulated run`;
  const capUsd = context.settings.maxCostUsdPerDay;
  const cap =
    capUsd === undefined ? "There is no maxCostUsdPerDay" : `At most ${cost(capUsd)} is spent each day`;
  return {
    tickets,
    costRangeUsd: range,
    message: `The first poll found ${plural(tickets, "ticket")} to run. ${price}. ${cap}.`,
  };
}

async function simulateTicket(context: WorkflowContext): Promise<BacklogEstimate["costRangeUsd"]> {
  const rows = [...(await sampleWaiting(context.keys, SAMPLE)).values()].map(
    (row) => JSON.parse(row) as object,
  );
  const script = await checkedScript(context);
  const range = await context.host.simulate({ id: newRunId(), workflow: context.name, script, rows });
  return range && { low: range.low / rows.length, high: range.high / rows.length };
}
