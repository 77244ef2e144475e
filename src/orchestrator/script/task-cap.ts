import type { Budget } from "../../shared/config/schema.ts";
import type { InputSpec } from "../../shared/store/runs/run-spec.ts";
import type { Pause } from "../../shared/tasks/outcome.ts";

const DEFAULT_MIN_TASKS = 10_000;
const DEFAULT_TASKS_PER_ROW = 10;

/** There is always a cap, so that a loop in a generated script can't run away. */
export function maxTasksOf(budget: Budget, input: InputSpec | null): number {
  return budget.maxTasks ?? Math.max(DEFAULT_MIN_TASKS, DEFAULT_TASKS_PER_ROW * (input?.rows ?? 0));
}

export function taskCapPause(maxTasks: number): Pause {
  const cap = maxTasks.toLocaleString("en-US");
  return {
    reason: "budget",
    cap: "maxTasks",
    message: `The run reached its cap of ${cap} tasks and timers. Resume it with a higher cap.`,
  };
}
