import { setTimeout as sleep } from "node:timers/promises";
import { countArrivals } from "./arrival.ts";
import type { WorkflowContext } from "./context.ts";
import type { BacklogEstimate } from "./estimate.ts";
import { own, type StopSignals } from "./owner.ts";
import { poll, type PollResult } from "./poll.ts";
import { applyRetention } from "./retention.ts";
import { checkedScript } from "./script.ts";
import { readWorkflowStatus, type WorkflowStatus } from "./status.ts";
import { WorkflowLease } from "./store/lease.ts";
import { readWorkflowState } from "./store/state.ts";
import { readQueue } from "./store/tickets.ts";

const LOOK_MS = 50;
/** A delivery that is due later is left to the next sync. A rate's wait is longer, since it is often a minute. */
const WAIT_MS = { backoff: 2500, rate: 65_000 };

export interface SyncOptions {
  /** Told what a large first backlog will cost, before anything is spent. `false` leaves it waiting. Default: a notice. */
  onEstimate?: (estimate: BacklogEstimate) => boolean | void | Promise<boolean | void>;
  /** Stops it early. The next sync, or a server, goes on from there. */
  signal?: AbortSignal;
}

/** What one sync did. */
export interface SyncReport {
  arrivals: PollResult["arrivals"];
  pollError: string | null;
  delivered: number;
  costUsd: number;
  /** It was stopped, or its estimate declined. */
  interrupted: boolean;
  /** How it left the workflow. */
  status: WorkflowStatus;
}

/** Waits its turn, if another process is polling. */
export async function takePollLease(
  { keys }: WorkflowContext,
  stop: AbortSignal,
): Promise<WorkflowLease | undefined> {
  for (; !stop.aborted; await sleep(LOOK_MS)) {
    const lease = await WorkflowLease.take(keys, "poll");
    if (lease) return lease;
  }
  return undefined;
}

async function isSettled(context: WorkflowContext): Promise<boolean> {
  const [{ backlog }, { heldUntil, blocked }] = await readWorkflowStatus(context);
  if (backlog.waiting + backlog.running > 0 && !blocked) return false;
  const [next] = await readQueue(context.keys, "outbox", 0, 0);
  const now = Date.now();
  return !next || heldUntil > now + WAIT_MS.rate || next.time > Math.max(now, heldUntil) + WAIT_MS.backoff;
}

/** Polls, runs and delivers, until all that is left must wait. If a server owns the workflow, it follows that one. */
export async function sync(
  context: WorkflowContext,
  options: SyncOptions,
  closing: StopSignals,
): Promise<SyncReport> {
  const { onEstimate = ({ message }): void => context.notify(message) } = options;
  const done = new AbortController();
  const stop = AbortSignal.any([done.signal, closing.stop, ...(options.signal ? [options.signal] : [])]);
  await checkedScript(context);
  const before = await readWorkflowState(context.keys);

  const lease = context.settings.source && (await takePollLease(context, stop));
  const polled = lease ? await poll(context, lease, stop) : { arrivals: countArrivals([]), error: null };

  async function confirm(estimate: BacklogEstimate): Promise<void> {
    if ((await onEstimate(estimate)) === false) done.abort();
    stop.throwIfAborted();
  }
  const tried = Promise.withResolvers<void>();
  const owning = own(context, { stop, abort: closing.abort }, { onEstimate: confirm, onTry: tried.resolve });
  let interrupted = true;
  try {
    // A new owner first clears what its predecessor found in the way.
    await Promise.race([tried.promise, owning]);
    while (!stop.aborted && !(await isSettled(context))) await sleep(LOOK_MS);
    interrupted = stop.aborted;
  } finally {
    done.abort();
    await owning;
  }

  if (!interrupted) await applyRetention(context, closing.stop);
  const [status, after] = await readWorkflowStatus(context);
  return {
    arrivals: polled.arrivals,
    pollError: interrupted ? null : polled.error,
    delivered: after.delivered - before.delivered,
    costUsd: Number((after.spentUsd - before.spentUsd).toFixed(10)),
    interrupted,
    status,
  };
}
