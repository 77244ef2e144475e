import { EMBEDDINGS_ROLE, INDEXING_ROLE } from "../../shared/config/embeddings.ts";
import { MAIN_AGENT } from "../../shared/config/main-agent.ts";
import type { Budget } from "../../shared/config/schema.ts";
import type { ErrorRecord } from "../../shared/errors.ts";
import type { Json } from "../../shared/json.ts";
import { type RoleCounts, type TaskTotals, taskTotals } from "../../shared/store/runs/counts.ts";
import type { WorkerMember } from "../../shared/store/fleet/members.ts";
import { needsOf, queueNameOf, roleOfQueue } from "../../shared/store/fleet/queues.ts";
import type { InputSpec, PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { isActive, type RunState, type RunStatus } from "../../shared/store/runs/run-state.ts";
import type { Cap, PauseReason } from "../../shared/tasks/outcome.ts";
import { addUsage, knownCostUsd, noUsage, type Usage } from "../../shared/tasks/usage.ts";
import { unawaitedText } from "../../shared/unawaited.ts";
import { atBatchPrice, type BatchSummary, batchSummaries, isPaidAhead, wavesNotice } from "./batch-report.ts";
import { type FailureGroup, failureGroups } from "./failure-groups.ts";
import { costWarning, type Projection, projectWholeFile } from "./projection.ts";
import { type Savings, savingsOf } from "./savings.ts";

export interface UsageSummary {
  inputTokens: number;
  outputTokens: number;
  /** `null` when it isn't known. */
  costUsd: number | null;
}

/** What `--json` prints and the API returns. */
export interface RunSummary {
  id: string;
  status: RunStatus;
  /** Why it is paused. */
  reason: PauseReason | null;
  simulated: boolean;
  /** The script's result. For an ask, the main agent's answer, also when its last script failed. */
  result: Json;
  error: ErrorRecord | null;
  /** `succeeded` includes `reused` and `distilled`. `madeGood` is there if a later script of an ask did the work of some that `failed`. */
  tasks: Omit<TaskTotals, "failures"> & { madeGood?: number };
  /** The counts of the latest `mapRows` call. A script that completes without one has only a `total`. */
  rows: { total: number; succeeded: number; failed: number; notRun: number; erased?: number };
  /** There if the script completed without waiting for some of its calls: how many. */
  unawaited?: number;
  /** There for a batch run: those that are out, oldest first. */
  batches?: BatchSummary[];
  /** Every reply that was paid for, failed attempts too. */
  usage: UsageSummary;
  savings: Savings;
  /** The share of the input tokens that the provider read from its prompt cache. */
  cachedShare: number;
}

export interface RoleReport extends Pick<
  RoleCounts,
  "succeeded" | "failed" | "cancelled" | "reused" | "distilled" | "running" | "held"
> {
  name: string;
  /** Queued, not dispatched yet, or waiting for a batch. */
  waiting: number;
  usage: UsageSummary;
}

/** All that is known of a run at one moment. */
export interface RunReport {
  summary: RunSummary;
  /** The name that it was given, if any. */
  name: string | null;
  scriptName: string;
  /** What the main agent was asked, if it was. */
  request: string | null;
  input: InputSpec | null;
  /** Whether the script has called `mapRows`. */
  mapsRows: boolean;
  budget: Budget;
  /** The cap that it is paused at. Format 1 did not record it. */
  capReached: Cap | null;
  roles: RoleReport[];
  failures: FailureGroup[];
  /** Why it is paused, or what it is waiting for. */
  notices: string[];
  /** Some replies came without usage, so their tokens are estimates. */
  usageEstimated: boolean;
  /** For the whole file, once a dry run or a run on some of its rows has completed. */
  projection: Projection | null;
  createdAt: number;
  startedAt: number | null;
  finishedAt: number | null;
  /** How long it has been paused since it started, without a pause that still lasts. */
  pausedMs: number;
}

function usageSummary(usage: Usage): UsageSummary {
  return { inputTokens: usage.inputTokens, outputTokens: usage.outputTokens, costUsd: knownCostUsd(usage) };
}

function roleReport(name: string, counts: RoleCounts, status: RunStatus): RoleReport {
  const { issued, succeeded, failed, cancelled, reused, distilled, held } = counts;
  const running = isActive(status) ? counts.running : 0;
  const waiting = issued - succeeded - failed - cancelled - running - held;
  return {
    name,
    succeeded,
    failed,
    cancelled,
    reused,
    distilled,
    running,
    held,
    waiting,
    usage: usageSummary(counts),
  };
}

function rowsSummary({ input }: PinnedRun, { rows, status, askSummary }: RunState): RunSummary["rows"] {
  const total = input?.rows ?? 0;
  const { succeeded = 0, failed = 0, erased = 0 } = rows ?? {};
  // A script that completes without `mapRows` has no work for each row, so none is missing.
  // A main agent, though, can complete without having touched the input.
  return {
    total,
    succeeded,
    failed,
    notRun:
      !rows && status === "completed" && !askSummary?.ignoredInput ? 0 : total - succeeded - failed - erased,
    ...(erased > 0 && { erased }),
  };
}

function unservedNotices(
  spec: PinnedRun,
  { counts }: RunState,
  roles: RoleReport[],
  workers: WorkerMember[],
): string[] {
  const served = new Set(workers.flatMap(({ queues }) => queues));
  return spec.roles
    .filter((role) =>
      roles.some(({ name, waiting }) => name === role.name && waiting > counts.roles.get(name)!.batched),
    )
    .filter((role) => !served.has(queueNameOf(needsOf(role, spec.simulated))))
    .map(({ name, tools }) => {
      const withModel = tools.length > 0 ? `, its model and the tools ${tools.join(", ")}` : " and its model";
      if (!spec.simulated && [...served].some((queue) => roleOfQueue(queue) === name))
        return `Waiting for a worker that has the role "${name}"${withModel} as this run began with. The workers' middleware, runnable, version, model or tools differ. Start one with the run's config, or cancel the run and retry it with today's.`;
      const command = `taskyard worker${spec.simulated ? " --simulate" : ""}`;
      return `Waiting for a worker that has the role "${name}"${withModel}. Start one with "${command}".`;
    });
}

function unawaitedNotice(spec: PinnedRun, state: RunState): string | null {
  const leftRows = state.status === "completed" && state.rows !== null && rowsSummary(spec, state).notRun > 0;
  if (leftRows && !spec.ask) return "The script ended before its rows did. Write `await mapRows(...)`.";
  return state.unawaited > 0 ? unawaitedText(state.unawaited) : null;
}

function unreadNotice({ input, script, ask, bundle }: PinnedRun, { status, rows }: RunState): string | null {
  if (ask || bundle || status !== "completed" || rows || !input?.rows) return null;
  return /\b(map|read|index)Rows\b/.test(script.code)
    ? null
    : "The script never read the input. It needs `mapRows` or `readRows`.";
}

export function buildReport(
  id: string,
  spec: PinnedRun,
  state: RunState,
  workers: WorkerMember[],
): RunReport {
  const { status, reason, error, budget, startedAt, finishedAt } = state;
  const counts = [...state.counts.roles.values()];
  const { failures: _, ...tasks } = taskTotals(state.counts);
  const madeGood = state.askSummary?.madeGood;
  const usage = noUsage();
  for (const ofRole of counts) addUsage(usage, ofRole);
  const roles = [
    { name: MAIN_AGENT },
    ...spec.roles,
    { name: EMBEDDINGS_ROLE },
    { name: INDEXING_ROLE },
  ].flatMap(({ name }) => {
    const ofRole = state.counts.roles.get(name);
    return ofRole ? [roleReport(name, ofRole, status)] : [];
  });
  const unserved = status === "running" ? unservedNotices(spec, state, roles, workers) : [];

  return {
    summary: {
      id,
      status,
      reason,
      simulated: spec.simulated,
      result: JSON.parse(state.result ?? "null") as Json,
      error,
      tasks: madeGood ? { ...tasks, madeGood } : tasks,
      rows: rowsSummary(spec, state),
      ...(state.unawaited > 0 && { unawaited: state.unawaited }),
      ...(spec.batch && { batches: batchSummaries(spec, state) }),
      usage: usageSummary(usage),
      savings: savingsOf(counts),
      cachedShare: usage.cachedInputTokens / (usage.inputTokens || 1),
    },
    name: spec.name ?? null,
    scriptName: spec.script.name,
    request: spec.ask?.request ?? null,
    input: spec.input,
    mapsRows: state.rows !== null,
    budget,
    capReached: state.cap,
    roles,
    failures: failureGroups(state),
    notices: [
      state.message,
      state.waiting,
      ...state.notices,
      isPaidAhead(state) ? null : costWarning(spec.input, atBatchPrice(spec, state)),
      unawaitedNotice(spec, state),
      unreadNotice(spec, state),
      wavesNotice(spec, state),
      ...(spec.reuseNotices ?? []),
      ...state.distillNotices,
      ...unserved,
    ].filter((notice) => notice !== null),
    usageEstimated: usage.estimatedReplies > 0,
    projection: projectWholeFile(spec, atBatchPrice(spec, state)),
    createdAt: spec.createdAt,
    startedAt,
    finishedAt,
    pausedMs: state.pausedMs,
  };
}
