import type { Config } from "../shared/config/resolve.ts";
import { faultError, messageOf } from "../shared/errors.ts";
import { DemandReader } from "../shared/store/fleet/demand.ts";
import { needsOf, queueNameOf } from "../shared/store/fleet/queues.ts";
import { cancelRun, deleteRun } from "../shared/store/runs/control.ts";
import { listRunIdsBefore, listWorkflowsWithRuns } from "../shared/store/runs/run-index.ts";
import { isActive, readState, readStatus, type RunState } from "../shared/store/runs/run-state.ts";
import { Thread } from "../shared/store/runs/script/thread.ts";
import type { Store } from "../shared/store/store.ts";
import { checkCollected } from "./batches.ts";
import { type ListedRun, readListed, skipUnreadable } from "../shared/store/runs/all-runs.ts";

const AT_ONCE = 500;

export async function removeRun(listed: ListedRun): Promise<void> {
  await removeKeys(listed);
  await listed.run.store.eraseDeleted();
}

async function removeKeys({ run, spec }: ListedRun): Promise<void> {
  const status = await readStatus(run);
  if (isActive(status))
    throw faultError(
      { problem: `Run "${run.id}" is ${status}.` },
      `Stop it first with "taskyard cancel ${run.id}".`,
    );
  if (spec.batch) await checkCollected(run, "They would be left at the provider");
  // A paused run must not be resumed while it is being deleted.
  await cancelRun(run, spec);
  await deleteRun(run, spec);
}

/** Removes the runs created before `beforeMs` that `isDue` picks, and returns their ids. */
async function removeRunsBefore(
  store: Store,
  beforeMs: number,
  isDue: (state: RunState, id: string) => boolean,
  workflow?: string,
): Promise<string[]> {
  const ids = await listRunIdsBefore(store, beforeMs, workflow);
  const removed: string[] = [];
  const removeIfDue = async (listed: ListedRun): Promise<void> => {
    if (!isDue(await readState(listed.run, { result: false }), listed.run.id)) return;
    await removeKeys(listed);
    removed.push(listed.run.id);
  };
  for (let start = 0; start < ids.length; start += AT_ONCE) {
    const page = await readListed(store, ids.slice(start, start + AT_ONCE));
    await Promise.all(page.map((listed) => removeIfDue(listed).catch(skipUnreadable)));
  }
  return removed;
}

/** It erases even if no run is that old, which finishes an earlier deletion that was cut short. */
export async function removeOldRuns(store: Store, ageMs: number): Promise<string[]> {
  const beforeMs = Date.now() - ageMs;
  const removed: string[][] = [];
  for (const workflow of [undefined, ...(await listWorkflowsWithRuns(store))])
    removed.push(await removeRunsBefore(store, beforeMs, ({ status }) => !isActive(status), workflow));
  await store.eraseDeleted();
  return removed.flat();
}

export async function removeThread(store: Store, name: string): Promise<void> {
  await new Thread(store, name).delete();
  await store.eraseDeleted();
}

/** `sparedId` is a run whose results someone is about to read. */
export async function applyRetention(
  store: Store,
  { retentionMs }: Config,
  sparedId?: string,
): Promise<void> {
  if (retentionMs === undefined) return;
  const beforeMs = Date.now() - retentionMs;
  const removed = await removeRunsBefore(
    store,
    beforeMs,
    ({ finishedAt }, id) => id !== sparedId && finishedAt !== null && finishedAt < beforeMs,
  );
  // The run that has just finished is not to fail over this.
  if (removed.length > 0)
    await store.eraseDeleted().catch((error: unknown) => store.notify(messageOf(error)));
}

/** Removes the queues that neither this config nor an unfinished run needs. */
export async function removeOldQueues(store: Store, { roles }: Config): Promise<void> {
  const own = [...roles.values()].flatMap(({ pinned }) =>
    [true, false].map((simulated) => queueNameOf(needsOf(pinned, simulated))),
  );
  const others = (await store.queues.known()).map(queueNameOf).filter((name) => !own.includes(name));
  if (others.length === 0) return;
  const needed = new Set((await new DemandReader(store).read()).flatMap(({ queues }) => queues));
  await Promise.all(others.filter((name) => !needed.has(name)).map((name) => store.queues.drop(name)));
}
