// When a run starts no more rows, and when it pauses. These only decide; the script driver acts.
import type { RunView } from "../../shared/store/runs/lease.ts";
import { approvalPause } from "../../shared/store/runs/tasks/approvals.ts";
import type { Pause } from "../../shared/tasks/outcome.ts";
import type { ScriptState } from "./script-state.ts";
import { rowsWithinCaps } from "./spending.ts";
import type { RowLimit } from "./task-ledger.ts";

/** The open tasks that wait for an approval. */
export function heldTasks({ counts }: RunView): number {
  return counts.roles.values().reduce((sum, { held }) => sum + held, 0);
}

/** A simulated run's failures cost nothing, so they hold back no row. */
export function rowLimit(
  { tasks, rows, failures }: ScriptState,
  view: RunView,
  simulated: boolean,
): RowLimit {
  const most = Math.min(
    rowsWithinCaps(view.budget, view.counts, rows.paid.rows, tasks.settledSinceObserved),
    failures.unit === "rows" && !simulated ? failures.mostRows(view) : Infinity,
  );
  return { mostTasks: most + heldTasks(view), finishFirst: most < Infinity };
}

/** Only where pausing would save something: a task that is running is paid for in any case. */
export function failuresPause(
  { tasks, rows, feeds, failures }: ScriptState,
  view: RunView,
): Pause | undefined {
  const running = view.counts.roles.values().reduce((sum, role) => sum + role.running, 0);
  const waiting = tasks.backlogCount + tasks.openCount - running;
  const unreleased = feeds
    .values()
    .reduce((sum, feed) => sum + (feed.mapsRows ? feed.unreleased.rows : 0), 0);
  const left =
    failures.unit === "rows"
      ? { count: rows.size + unreleased, tasksEach: rows.paid.tasks / rows.paid.rows }
      : { count: rows.size + unreleased > 0 ? 0 : waiting, tasksEach: 1 };
  const workRemains = left.count > 0 && (waiting > 0 || unreleased > 0);
  return workRemains ? failures.pause(view, left) : undefined;
}

/** For a script with nothing under way, if decisions are all that could move it on. */
export function decisionsPause(
  { timers, tools }: ScriptState,
  view: RunView,
  heldCalls: number,
): Pause | undefined {
  const onlyHeld =
    heldTasks(view) + heldCalls > 0 && timers.nextDueMs === Infinity && tools.unsettled.size === heldCalls;
  return onlyHeld ? approvalPause(view.counts) : undefined;
}
