import { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import { readNote, readStatus, type RunStatus } from "../../shared/store/runs/run-state.ts";
import { type BackgroundTask, Thread } from "../../shared/store/runs/script/thread.ts";

export interface BackgroundReport extends BackgroundTask {
  /** `null` once its run has been deleted. */
  status: RunStatus | null;
}

export async function readBackgroundReports(run: RunKeys, { ask }: RunSpec): Promise<BackgroundReport[]> {
  const tasks =
    ask?.thread === undefined
      ? ((await readNote<BackgroundTask[]>(run, "background")) ?? [])
      : await new Thread(run.store, ask.thread).backgroundTasks();
  return Promise.all(
    tasks.map(async (task) => ({ ...task, status: await readStatus(new RunKeys(run.store, task.id)) })),
  );
}
