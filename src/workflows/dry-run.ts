import { cost } from "../display/figures.ts";
import { type ErrorRecord, messageOf, UsageError } from "../shared/errors.ts";
import type { Json, JsonText } from "../shared/json.ts";
import { spentUsd } from "../shared/store/runs/counts.ts";
import { newRunId, RunKeys } from "../shared/store/runs/run-keys.ts";
import { readState } from "../shared/store/runs/run-state.ts";
import { readRows, type StoredRow } from "../shared/store/runs/script/rows.ts";
import { collect } from "./collect.ts";
import type { WorkflowContext } from "./context.ts";
import { freeUsd } from "./money.ts";
import { deliveryOf } from "./outbox.ts";
import { readPage } from "./poll.ts";
import { checkedScript } from "./script.ts";
import { budgetOf, ifStored } from "./start-run.ts";
import type { WorkflowLease } from "./store/lease.ts";
import { openDryRun, readOpenRuns } from "./store/open-runs.ts";
import { readWorkflowState } from "./store/state.ts";
import { countQueue, readPart, sampleWaiting, storeArrivals, type TicketRecord } from "./store/tickets.ts";
import { takePollLease } from "./sync.ts";

/** What would be written to one ticket. `writes` is there if the workflow has a `preview`. */
export type DryRunTicket = { key: string } & ({ result: Json; writes?: string[] } | { error: ErrorRecord });

export interface DryRunReport {
  /** How many tickets a sync would run. `tickets` has no more than `limit` of them. */
  total: number;
  tickets: DryRunTicket[];
  costUsd: number;
  runId: string | null;
  pollError: string | null;
}

interface Found {
  total: number;
  inputs: Map<string, JsonText>;
  pollError: string | null;
}

/** The tickets that are waiting already, and those that a poll would add. */
async function findTickets(context: WorkflowContext, limit: number, signal: AbortSignal): Promise<Found> {
  const { keys, settings } = context;
  const found: Found = {
    total: await countQueue(keys, "waiting"),
    inputs: await sampleWaiting(keys, limit),
    pollError: null,
  };
  const { cursor } = await readWorkflowState(keys);
  try {
    for await (const page of settings.source?.({ cursor, signal }) ?? []) {
      signal.throwIfAborted();
      const { good, problem = null } = readPage(page, context);
      found.pollError ??= problem;
      const outcomes = await storeArrivals(keys, good, "dry");
      for (const { key, input } of good.filter((_, index) => outcomes[index] === "accepted")) {
        if (!found.inputs.has(key)) found.total++;
        if (found.inputs.has(key) || found.inputs.size < limit) found.inputs.set(key, input);
      }
    }
  } catch (error) {
    signal.throwIfAborted();
    found.pollError = messageOf(error);
  }
  return found;
}

async function allowedUsd({
  keys,
  settings: { maxCostUsdPerDay: capUsd },
}: WorkflowContext): Promise<number | undefined> {
  if (capUsd === undefined) return undefined;
  const runs = await readOpenRuns(keys);
  const free = freeUsd(capUsd, (await readWorkflowState(keys)).spentTodayUsd, runs);
  if (free > 0) return free;
  throw new UsageError(
    `A dry run asks the real model, and today's ${cost(capUsd)} is spent. Raise maxCostUsdPerDay.`,
  );
}

async function preview(
  context: WorkflowContext,
  key: string,
  row: StoredRow,
  signal: AbortSignal,
): Promise<DryRunTicket> {
  if (row.status !== "succeeded") return { key, error: row.error };
  const [record, previousResult = null, state = null] = await Promise.all(
    (["tickets", "delivered", "saved"] as const).map(
      async (part) => (await readPart(context.keys, part, [key]))[0],
    ),
  );
  const { revision = 0, status } = JSON.parse(record ?? "{}") as Partial<TicketRecord>;
  const stored = {
    ...row,
    key,
    previousResult,
    state,
    revision: revision + Number(status !== "waiting"),
    arrivedAt: 0,
    status,
  };
  try {
    const writes = await context.settings.preview?.(deliveryOf(context.name, stored, signal));
    return { key, result: JSON.parse(row.result) as Json, ...(writes && { writes }) };
  } catch (error) {
    return { key, error: { name: "PreviewError", message: messageOf(error) } };
  }
}

async function runFound(
  context: WorkflowContext,
  lease: WorkflowLease,
  inputs: Found["inputs"],
  signal: AbortSignal,
): Promise<Pick<DryRunReport, "tickets" | "costUsd" | "runId">> {
  const { keys, host, name } = context;
  const script = await checkedScript(context);
  const open = { id: newRunId(), capUsd: await allowedUsd(context), spentUsd: 0, isDry: true };
  const reuse = await ifStored(context, (await readWorkflowState(keys)).dryRun);
  const rows = [...inputs.values()].map((input) => JSON.parse(input) as object);
  await openDryRun(keys, open);
  try {
    const run = await host.start({
      id: open.id,
      workflow: name,
      script,
      rows,
      budget: budgetOf(open.capUsd),
      reuse,
      signal,
    });
    await lease.write({ dryRun: open.id });
    await run.wait();
    const runKeys = new RunKeys(keys.store, open.id);
    const [stored, { counts, error, message }] = await Promise.all([
      readRows(runKeys, 0, rows.length),
      readState(runKeys, { result: false }),
    ]);
    const stopped = error ?? (message === null ? null : { name: "NotRun", message });
    const tickets: DryRunTicket[] = [];
    for (const [index, key] of [...inputs.keys()].entries()) {
      const row = stored[index]!;
      tickets.push(
        row.status === "notRun" && stopped
          ? { key, error: stopped }
          : await preview(context, key, row, signal),
      );
    }
    return { tickets, runId: open.id, costUsd: spentUsd(counts) };
  } finally {
    await collect(context, open);
  }
}

/** Runs tickets with the real model, and says what would be written. No ticket or cursor changes, and a sync reuses the answers. */
export async function dryRun(
  context: WorkflowContext,
  limit: number,
  stop: AbortSignal,
): Promise<DryRunReport> {
  await checkedScript(context);
  const lease = await takePollLease(context, stop);
  try {
    stop.throwIfAborted();
    const { total, inputs, pollError } = await findTickets(context, limit, stop);
    const ran =
      inputs.size > 0
        ? await runFound(context, lease!, inputs, stop)
        : { tickets: [], costUsd: 0, runId: null };
    return { total, ...ran, pollError };
  } finally {
    await lease?.release();
  }
}
