import { checked } from "../../shared/config/check.ts";
import type { Config } from "../../shared/config/resolve.ts";
import { UsageError } from "../../shared/errors.ts";
import { eraseRows } from "../../shared/store/runs/erasure/erase.ts";
import type { Store } from "../../shared/store/store.ts";
import { WorkflowKeys } from "../../workflows/store/keys.ts";
import { eraseTickets } from "../../workflows/store/tickets.ts";
import { forgetOptionsSchema } from "../call-options.ts";
import { everyRunId, forEachRun } from "./every-run.ts";
import { type Plan, planErasure } from "./plan.ts";
import { Receipt } from "./receipt.ts";
import { describe, type ForgetOptions, type ForgetReport, type Leftover } from "./report.ts";
import { dropCopiedVectors } from "./shared-copies.ts";
import { Target } from "./target.ts";

/**
 * First reads every run and changes nothing. It follows what ties a copy to a row, which is the row's index and its
 * tasks' numbers and fingerprints, and searches the rest for the row's text. Then it erases the copies, and the rows
 * last. Only finished runs are changed, since they never replay. An erased row keeps its place, since the call log
 * knows rows by their index.
 */
export async function forget(store: Store, config: Config, options: ForgetOptions): Promise<ForgetReport> {
  const { column, value, dryRun = false } = checked(forgetOptionsSchema, options, "The options");
  const ids = await everyRunId(store);
  const target = await Target.find(store, config, ids, column, String(value));
  const plan = await planErasure(store, ids, target);
  const report = reportOf(target, plan, dryRun);

  const receipt = new Receipt(store, column, String(value));
  const earlier = await receipt.read();
  const isErased = new Set(report.runs.map(({ id }) => id));
  const left = [
    ...plan.left,
    ...(earlier ?? []).filter(({ name, cause }) => cause !== "unfinished" || !isErased.has(name)),
  ];
  if (!earlier && left.length + plan.runs.length + plan.examples.count + report.workflows.length === 0)
    throw new UsageError(
      `No stored row has that value in the column "${column}", so nothing was erased. The column's name and the value must match exactly.`,
    );

  if (!dryRun) {
    await receipt.save(describe(left));
    await erase(store, target, plan);
    left.push(...(await startedMeanwhile(store, ids, target)));
    await store.eraseDeleted();
    await (left.length === 0 ? receipt.discard() : receipt.save(describe(left)));
  }
  return { ...report, notErased: describe(left) };
}

/** Whatever leads to a copy outlasts it, so that after a crash the same request finds all that is left. */
async function erase(store: Store, target: Target, { runs, heirs, examples }: Plan): Promise<void> {
  async function eraseEachRow(isRevision: boolean): Promise<void> {
    for (const { run, spec, rows } of runs) {
      const indexes = rows.filter((row) => row.isRevision === isRevision).map(({ index }) => index);
      await eraseRows(run, spec.uid, indexes);
    }
  }

  await examples.erase();
  for (const erasure of runs) if (erasure.rows.length > 0) await dropCopiedVectors(erasure, heirs);
  for (const erasure of runs) await erasure.eraseCopies();
  await eraseEachRow(true);
  for (const [name, keys] of target.tickets)
    if (keys.size > 0) await eraseTickets(new WorkflowKeys(store, name), [...keys]);
  await eraseEachRow(false);
}

/** A workflow or a retry may have put the rows into a new run while the others were being read. */
async function startedMeanwhile(store: Store, ids: string[], target: Target): Promise<Leftover[]> {
  const known = new Set(ids);
  const started = (await everyRunId(store)).filter((id) => !known.has(id));
  const left: Leftover[] = [];
  await forEachRun(store, started, async (listed) => {
    if ((await target.rowsOf(listed)).rows.length > 0)
      left.push({ kind: "run", name: listed.run.id, cause: "unfinished" });
  });
  return left;
}

function reportOf({ tickets }: Target, plan: Plan, dryRun: boolean): Omit<ForgetReport, "notErased"> {
  const runs = plan.runs
    .filter(({ rows }) => rows.length > 0)
    .toSorted((a, b) => a.spec.createdAt - b.spec.createdAt)
    .map(({ run, rows, tasks }) => ({
      id: run.id,
      rows: rows.map(({ index }) => index + 1),
      tasks: tasks.size,
    }));
  const workflows = [...tickets].flatMap(([name, { size }]) => (size > 0 ? { name, tickets: size } : []));
  return { dryRun, runs, workflows };
}
