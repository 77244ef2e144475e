import { setMaxListeners } from "node:events";
import { messageOf } from "../shared/errors.ts";
import type { WorkflowContext } from "./context.ts";
import { Outbox } from "./outbox.ts";
import { GATHER_MS, Runner, type RunnerListener } from "./runner.ts";
import { WorkflowLease } from "./store/lease.ts";
import { Wakeup } from "./wakeup.ts";

const TAKE_MS = 500;
/** Work that another process stored is found this soon. */
const TICK_MS = GATHER_MS / 2;

/** Calls `step` again and again until `stop` aborts. An error is reported, and ends only that step. */
export async function repeatUntil(
  context: WorkflowContext,
  stop: AbortSignal,
  step: () => Promise<unknown>,
  pauseMs: number,
  wakeup = new Wakeup(),
): Promise<void> {
  const wake = (): void => wakeup.wake();
  stop.addEventListener("abort", wake);
  while (!stop.aborted) {
    await step().catch((error: unknown) => stop.aborted || context.notify(messageOf(error)));
    if (!stop.aborted) await wakeup.sleep(pauseMs);
  }
  stop.removeEventListener("abort", wake);
}

/** When to start nothing more, and when to give up the deliveries under way. */
export interface StopSignals {
  stop: AbortSignal;
  abort: AbortSignal;
}

/**
 * Runs and delivers the workflow's tickets whenever no other process does. One owner at a time is what keeps a
 * ticket's deliveries in order. `onTry` is called after each try at becoming the owner.
 */
export function own(
  context: WorkflowContext,
  { stop, abort }: StopSignals,
  listener: RunnerListener & { onTry?: () => void },
): Promise<void> {
  async function ownIfFree(): Promise<void> {
    const lease = await WorkflowLease.take(context.keys, "work", { blocked: null }).finally(listener.onTry);
    if (!lease) return;
    setMaxListeners(0, lease.signal);
    abort.addEventListener("abort", () => lease.abandon(), { signal: lease.signal });
    const ended = AbortSignal.any([stop, lease.signal]);
    const [runner, outbox] = [new Runner(context, lease, ended, listener), new Outbox(context, lease)];
    await Promise.all([
      repeatUntil(context, ended, () => runner.step(), TICK_MS, context.wakeRunner),
      repeatUntil(context, ended, () => outbox.step(), TICK_MS, context.wakeOutbox),
    ]);
    await outbox.drain();
    await lease.release();
  }
  return repeatUntil(context, stop, ownIfFree, TAKE_MS);
}
