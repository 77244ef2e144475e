import { chunksOf } from "../shared/chunks.ts";
import { deleteRun } from "../shared/store/runs/control.ts";
import { listRunIdsBefore, removeFromIndex } from "../shared/store/runs/run-index.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import { readSpec, RunNotFoundError } from "../shared/store/runs/run-spec.ts";
import { readState } from "../shared/store/runs/run-state.ts";
import type { WorkflowContext } from "./context.ts";
import { doneWith } from "./store/open-runs.ts";

const AT_ONCE = 100;

/** Deletes the runs that finished longer ago than `retention`, and whose tickets are all delivered. */
export async function applyRetention(
  { keys, name, settings }: WorkflowContext,
  stop: AbortSignal,
): Promise<void> {
  const beforeMs = Date.now() - settings.retention;
  let removed = 0;
  async function removeIfDue(id: string): Promise<void> {
    const run = new RunKeys(keys.store, id);
    try {
      const { finishedAt } = await readState(run, { result: false });
      if (finishedAt === null || finishedAt >= beforeMs) return;
      await deleteRun(run, await readSpec(run));
      removed++;
    } catch (error) {
      if (!(error instanceof RunNotFoundError)) throw error;
      await removeFromIndex(run, name);
    }
  }
  const ids = await listRunIdsBefore(keys.store, beforeMs, name);
  for (const page of chunksOf(ids, AT_ONCE))
    if (!stop.aborted) await Promise.all((await doneWith(keys, page)).map(removeIfDue));
  if (removed > 0) await keys.store.eraseDeleted();
}
