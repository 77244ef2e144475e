import { UsageError } from "../shared/errors.ts";
import type { WorkflowContext, WorkflowSetup } from "./context.ts";
import { repeatUntil, own, type StopSignals } from "./owner.ts";
import { applyRetention } from "./retention.ts";
import { cronOf, pollIfDue } from "./schedule.ts";
import { checkedScript } from "./script.ts";
import { hasSecret } from "./signatures.ts";

const SCHEDULE_MS = 500;
/** Each deletion rewrites the embedded Redis's files, so they are gathered. */
const SWEEP_MS = { least: 1000, most: 3_600_000, ofRetention: 1 / 10 };

/** Refuses a workflow that a server couldn't serve. With `simulate` a server only stores webhooks. */
export async function checkServable(context: WorkflowSetup, simulate = false): Promise<void> {
  const { webhook, schedule } = context.settings;
  if (webhook && !hasSecret(webhook))
    throw new UsageError(
      `${context.place}.webhook.secret: there is none, so anyone could send tickets. Set it to the secret that the sender signs with.`,
    );
  if (schedule !== undefined) cronOf(context);
  if (!simulate) await checkedScript(context);
}

/** One server's part in a workflow. Resolves once it has stopped. */
export async function serve(context: WorkflowContext, signals: StopSignals): Promise<void> {
  const { stop } = signals;
  const { schedule, retention } = context.settings;
  const cron = schedule === undefined ? undefined : cronOf(context);
  const sweepMs = Math.min(Math.max(retention * SWEEP_MS.ofRetention, SWEEP_MS.least), SWEEP_MS.most);
  // A source that ignores its signal must not hold up the stop.
  if (cron) void repeatUntil(context, stop, () => pollIfDue(context, cron, stop), SCHEDULE_MS);
  await Promise.all([
    own(context, signals, {
      onEstimate: async ({ message }) => context.notify(message),
      onBlocked: (message) => context.notify(message),
    }),
    repeatUntil(context, stop, () => applyRetention(context, stop), sweepMs),
  ]);
}
