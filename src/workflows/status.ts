import type { ErrorRecord } from "../shared/errors.ts";
import type { Json } from "../shared/json.ts";
import type { PauseReason } from "../shared/tasks/outcome.ts";
import type { ArrivalCounts } from "./arrival.ts";
import type { WorkflowContext } from "./context.ts";
import { readWorkflowState, type WorkflowState } from "./store/state.ts";
import { countQueue, type Queue, readPart, readQueue } from "./store/tickets.ts";

/** How a workflow stands. Counts of arrivals and deliveries are since it began. */
export interface WorkflowStatus {
  name: string;
  arrivals: ArrivalCounts;
  /** Tickets that wait for a run, are in one, or have a result to write back. */
  backlog: { waiting: number; running: number; outbox: number };
  delivered: number;
  /** Tickets whose script failed, whose delivery was refused or given up, or whose delivery will be tried again. */
  failed: { script: number; refused: number; retrying: number };
  spentTodayUsd: number;
  maxCostUsdPerDay: number | null;
  /** Why no ticket is being run, and what to do. */
  paused: {
    reason: PauseReason;
    message: string;
    /** The message without its commands. */
    problem?: string;
  } | null;
  lastPoll: { at: number; error: string | null } | null;
}

/** A result that is not written back yet, or a ticket whose script failed. */
export interface DeliveryReport {
  workflow: string;
  key: string;
  status: "pending" | "retrying" | "refused" | "scriptFailed";
  runId: string;
  /** Absent if the script failed. */
  result?: Json;
  error: ErrorRecord | null;
  attempts: number;
  arrivedAt: number;
}

export async function readWorkflowStatus({
  keys,
  name,
  settings,
}: WorkflowContext): Promise<[WorkflowStatus, WorkflowState]> {
  // In the order that tickets move, so that one on its way is counted at least once.
  const count = (queue: Queue): Promise<number> => countQueue(keys, queue);
  const [waiting, state, waitingAgain, outbox, script, refused, retrying] = await Promise.all([
    count("waiting"),
    readWorkflowState(keys),
    count("waiting"),
    count("outbox"),
    count("failed"),
    count("refused"),
    count("retrying"),
  ]);
  const { accepted, unchanged, stale, erased, running, failurePause, blocked, polledAt } = state;
  const paused = failurePause
    ? {
        reason: failurePause.reason,
        problem: failurePause.message,
        message: `${failurePause.message} Use "taskyard deliveries --retry" after a fix, or "taskyard workflows ${name} --resume" to go on.`,
      }
    : blocked;
  const status = {
    name,
    arrivals: { accepted, unchanged, stale, erased },
    backlog: { waiting: Math.max(waiting, waitingAgain), running, outbox },
    delivered: state.delivered,
    failed: { script, refused, retrying },
    spentTodayUsd: state.spentTodayUsd,
    maxCostUsdPerDay: settings.maxCostUsdPerDay ?? null,
    paused: paused ?? null,
    lastPoll: polledAt === undefined ? null : { at: polledAt, error: state.pollError ?? null },
  };
  return [status, state];
}

/** Those that need a person come first. */
export async function listDeliveries(
  { keys, name }: WorkflowContext,
  { failed, offset, count }: { failed: boolean; offset: number; count: number },
): Promise<DeliveryReport[]> {
  const queues: Queue[] = ["refused", "failed", failed ? "retrying" : "outbox"];
  const reports: DeliveryReport[] = [];
  for (const queue of queues) {
    if (reports.length >= count) break;
    const tickets = await readQueue(keys, queue, offset, offset + count - reports.length - 1);
    const results = await readPart(
      keys,
      "results",
      tickets.map(({ key }) => key),
    );
    for (const [index, ticket] of tickets.entries()) {
      const { key, status, run, failures, attempts = 0, arrivedAt, error = null } = ticket;
      if (run === undefined) continue;
      const pending = failures ? "retrying" : "pending";
      reports.push({
        workflow: name,
        key,
        status: status === "failed" ? "scriptFailed" : status === "refused" ? status : pending,
        runId: run,
        ...(results[index] && { result: JSON.parse(results[index]) as Json }),
        error,
        attempts,
        arrivedAt,
      });
    }
    offset = Math.max(0, offset - (await countQueue(keys, queue)));
  }
  return reports;
}
