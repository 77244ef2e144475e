import { faultError, UsageError } from "../shared/errors.ts";
import { askToCancel, hasUncollected } from "../shared/store/runs/batches/batch-records.ts";
import type { RunKeys } from "../shared/store/runs/run-keys.ts";
import { isUnfinished, readState, readStatus } from "../shared/store/runs/run-state.ts";

/** Refuses to go past a run whose batches are still to be read. `harm` says what would come of it. */
export async function checkCollected(run: RunKeys, harm: string): Promise<void> {
  if (!isUnfinished(await readStatus(run)) || !(await hasUncollected(run))) return;
  throw faultError(
    { problem: `Run "${run.id}" has batches to collect. ${harm}.` },
    `First use "taskyard resume ${run.id}", or "taskyard cancel ${run.id}", which keeps what they have finished.`,
  );
}

/** Has the run's owner, or else this process, wind up its batches and cancel it. False if it is yet to be cancelled. */
export async function cancelBatches(
  run: RunKeys,
  resume: () => Promise<{ wait(): Promise<unknown> }>,
): Promise<boolean> {
  if (!(await askToCancel(run))) return false;
  await (await resume()).wait();
  const { status, message } = await readState(run, { result: false });
  if (status === "paused") throw new UsageError(`Run "${run.id}" is not cancelled yet. ${message}`);
  return status === "cancelled";
}
