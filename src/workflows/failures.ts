import { FailureWatch } from "../orchestrator/script/failure-watch.ts";
import { noCounts } from "../shared/store/runs/counts.ts";
import type { RunView } from "../shared/store/runs/lease.ts";
import type { Pause } from "../shared/tasks/outcome.ts";
import type { WorkflowContext } from "./context.ts";
import type { WorkflowState } from "./store/state.ts";
import { readQueue } from "./store/tickets.ts";

/** Applies a run's rule for failures to the workflow's latest tickets, whichever runs they were in. */
export async function judgeFailures(
  { keys, host }: WorkflowContext,
  { recent, excused = [], finished, spentUsd }: WorkflowState,
  waiting: number,
): Promise<{ pause?: Pause; mostRunning: number }> {
  const failures = recent.replaceAll(".", "").length;
  const { budget } = host.config;
  // Within the allowed rate, the errors need not be read.
  if (failures <= (budget.maxFailureRate ?? 0) * recent.length) return { mostRunning: Infinity };

  const errors = (await readQueue(keys, "failed", -failures, -1)).map(({ error }) => error);
  const watch = new FailureWatch();
  watch.excused = excused;
  for (const mark of recent) watch.note("rows", mark === "x" ? errors.pop() : undefined);
  const paid = { ...noCounts(), issued: finished, succeeded: finished, costUsd: spentUsd };
  const roles = new Map([["", { ...paid, unpricedReplies: Number(spentUsd === 0) }]]);
  const view = { budget, counts: { roles } } as RunView;
  return { pause: watch.pause(view, { count: waiting, tasksEach: 1 }), mostRunning: watch.mostRows(view) };
}
