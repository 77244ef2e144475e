import type { Budget } from "../shared/config/schema.ts";
import { newRunId, RunKeys } from "../shared/store/runs/run-keys.ts";
import { readStatus } from "../shared/store/runs/run-state.ts";
import { collect } from "./collect.ts";
import type { DrivenRun, WorkflowContext } from "./context.ts";
import { checkedScript, mapsRowsOnce } from "./script.ts";
import type { WorkflowLease } from "./store/lease.ts";
import { takeTickets } from "./store/open-runs.ts";
import { today } from "./store/state.ts";

/** The workflow judges failures across its runs, so no run pauses for its own. */
export function budgetOf(capUsd: number | undefined): Budget {
  return { maxCostUsd: capUsd, maxFailureRate: 1 };
}

export async function ifStored({ host }: WorkflowContext, runId?: string): Promise<string | undefined> {
  return runId && (await readStatus(new RunKeys(host.store, runId))) ? runId : undefined;
}

/** Starts a run of up to `most` waiting tickets. They are tied to its id first, so a crash here loses none. */
export async function startRun(
  context: WorkflowContext,
  lease: WorkflowLease,
  { most, capUsd, dryRun }: { most: number; capUsd?: number; dryRun?: string },
): Promise<{ id: string; run: DrivenRun; isRetry: boolean } | undefined> {
  const script = await checkedScript(context);
  const open = { id: newRunId(), capUsd, spentUsd: 0, mapsOnce: mapsRowsOnce(script) };
  const { rows, earlierRun, callRows } = await takeTickets(context.keys, lease.owner, open, most);
  if (rows.length === 0) return undefined;
  try {
    const run = await context.host.start({
      id: open.id,
      workflow: context.name,
      distillScope: `${context.name}:${today()}`,
      script,
      rows: rows.map((row) => JSON.parse(row) as object),
      budget: budgetOf(capUsd),
      reuse: await ifStored(context, earlierRun ?? dryRun),
      callRows: earlierRun === undefined ? undefined : callRows,
    });
    return { id: open.id, run, isRetry: earlierRun !== undefined };
  } catch (error) {
    await collect(context, open);
    throw error;
  }
}
