import type { Budget } from "../../shared/config/schema.ts";
import { type Counts, paidTasks, spentUsd } from "../../shared/store/runs/counts.ts";

/** The rows that start under a cost cap before anything is known of their cost. */
const FIRST_ROWS = 16;
/** The most tasks that a row is taken to need. Until rows finish, it is taken to need that many. */
const MOST_TASKS_PER_ROW = 16;

/** What a run's tasks have cost. The main agent has none, so it is left out. */
export function taskSpending({ roles }: Counts): { tasks: number; usd: number; isPriced: boolean } {
  const spending = { tasks: 0, usd: 0, isPriced: true };
  for (const role of roles.values().filter(({ issued }) => issued > 0)) {
    spending.tasks += paidTasks(role);
    spending.usd += role.costUsd;
    spending.isPriced &&= role.unpricedReplies === 0;
  }
  return spending;
}

/**
 * How many rows could be taken from start to finish with what is left of the caps that the user has set.
 * No more should be under way, or a cap would leave many half done. `uncounted` tasks have closed since `counts`.
 */
export function rowsWithinCaps(
  { maxTasks, maxCostUsd }: Budget,
  counts: Counts,
  paidRows: number,
  uncounted: number,
): number {
  if (maxTasks === undefined && maxCostUsd === undefined) return Infinity;
  const { tasks, usd } = taskSpending(counts);
  const roles = [...counts.roles.values()];
  const unpaid = roles.reduce((sum, role) => sum + role.reused + role.distilled, 0);
  const leftUsd = (maxCostUsd ?? Infinity) - spentUsd(counts);
  const affordable = tasks > 0 && usd > 0 ? leftUsd / (usd / tasks) : Infinity;
  const tasksLeft = Math.min((maxTasks ?? Infinity) - tasks - unpaid, affordable) - uncounted;
  const tasksPerRow = Math.min(Math.max(1, tasks + uncounted) / paidRows, MOST_TASKS_PER_ROW);
  const rows = Math.floor(tasksLeft / Math.max(1, tasksPerRow));
  const isCostUnknown = maxCostUsd !== undefined && tasks + unpaid === 0;
  // One row always may, so that the run reaches its cap and pauses.
  return Math.max(1, isCostUnknown ? Math.min(rows, FIRST_ROWS) : rows);
}
