import type { ErrorRecord } from "../shared/errors.ts";
import { cancelRun } from "../shared/store/runs/control.ts";
import { paidTasks, spentUsd } from "../shared/store/runs/counts.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import { readSpec, RunNotFoundError } from "../shared/store/runs/run-spec.ts";
import { isUnfinished, readState, type RunState } from "../shared/store/runs/run-state.ts";
import { isRowError, readResults } from "../shared/store/runs/script/rows.ts";
import type { WorkflowContext } from "./context.ts";
import {
  type Collected,
  type OpenRun,
  readRunTickets,
  storeCollected,
  type TicketOutcome,
} from "./store/open-runs.ts";

const CANCELLED = { name: "NotRun", message: "Its run was cancelled." };
const NOT_MAPPED = {
  name: "NotRun",
  message: "The script ended before this ticket did. Write `await mapRows(...)`.",
};

function progressOf({ status, counts, rows }: RunState, { isDry }: OpenRun): Collected {
  return {
    spentUsd: spentUsd(counts),
    isFinal: !isUnfinished(status),
    isPaid: counts.roles.values().some((role) => paidTasks(role) > 0),
    dryRows: isDry && rows ? rows.succeeded + rows.failed : undefined,
  };
}

function outcomesOf(
  tickets: [string, number][],
  values: (string | null)[],
  state: RunState,
): TicketOutcome[] {
  const unfinished = tickets.filter((_, index) => !values[index]).length;
  const error: ErrorRecord = state.error ?? (state.status === "cancelled" ? CANCELLED : NOT_MAPPED);
  return tickets.flatMap(([key], index): TicketOutcome[] => {
    const value = values[index];
    if (value) return [isRowError(value) ? [key, "failed", value.slice(1)] : [key, "succeeded", value]];
    if (isUnfinished(state.status)) return [];
    // One ticket can end a whole run, as by an endless loop, and must not take the others with it.
    return [
      state.status === "failed" && unfinished > 1
        ? [key, "isolate", ""]
        : [key, "failed", JSON.stringify(error)],
    ];
  });
}

/** Moves a run's finished tickets to the outbox, and its cost to the day. Returns its state while it is unfinished. */
export async function collect(
  { keys, wakeOutbox }: WorkflowContext,
  open: OpenRun,
): Promise<RunState | undefined> {
  const run = new RunKeys(keys.store, open.id);
  const [tickets, state] = await Promise.all([
    readRunTickets(keys, open.id),
    readState(run, { result: false }).catch((error: unknown) => {
      if (!(error instanceof RunNotFoundError)) throw error;
    }),
  ]);
  if (!state) {
    // It was never created, or has been deleted.
    const requeued = tickets.map(([key]): TicketOutcome => [key, "requeue", ""]);
    await storeCollected(keys, open.id, { spentUsd: open.spentUsd, isFinal: true }, requeued);
    return undefined;
  }
  // No ticket waits for it, so a paused run or an abandoned dry run is cancelled.
  if (tickets.length === 0 && (state.status === "paused" || (open.isDry && isUnfinished(state.status)))) {
    await cancelRun(run, await readSpec(run));
    state.status = "cancelled";
  }

  const areFinal = open.mapsOnce || state.status === "completed";
  const values = areFinal
    ? await readResults(
        run,
        tickets.map(([, index]) => index),
      )
    : [];
  const outcomes = outcomesOf(tickets, values, state);
  const progress = progressOf(state, open);
  if (progress.isFinal || outcomes.length > 0 || progress.spentUsd > open.spentUsd + 1e-12)
    await storeCollected(keys, open.id, progress, outcomes);
  if (outcomes.length > 0) wakeOutbox.wake();
  return progress.isFinal ? undefined : state;
}
