import type { Budget } from "../../config/schema.ts";
import type { ErrorRecord } from "../../errors.ts";
import type { JsonText } from "../../json.ts";
import type { Cap, PauseReason } from "../../tasks/outcome.ts";
import { type BatchRecord, readBatchRecords } from "./batches/batch-records.ts";
import { type Counts, decodeCounts } from "./counts.ts";
import type { RunKeys } from "./run-keys.ts";
import { checkFormat } from "./run-spec.ts";

export type RunStatus = "queued" | "running" | "paused" | "completed" | "failed" | "cancelled";

export function isActive(status: string | null): boolean {
  return status === "queued" || status === "running";
}

export function isUnfinished(status: string | null): boolean {
  return isActive(status) || status === "paused";
}

/** How the rows of the latest `mapRows` call stand. */
export interface RowCounts {
  succeeded: number;
  failed: number;
  erased?: number;
  /** The rows that failed by the script's own error rather than a task's. */
  failures: { error: ErrorRecord; count: number; firstRow: number; varied?: true }[];
}

/** What the counts alone don't say about the scripts of a finished ask. */
export interface AskSummary {
  /** Failed tasks whose work a later script did. */
  madeGood: number;
  /** No script that completed read the input. */
  ignoredInput: boolean;
}

export interface RunState {
  status: RunStatus;
  reason: PauseReason | null;
  /** Why it is paused. */
  message: string | null;
  cap: Cap | null;
  /** What its workers are waiting for. */
  waiting: string | null;
  /** What its workers have found wrong, without stopping. */
  notices: string[];
  budget: Budget;
  result: JsonText | null;
  error: ErrorRecord | null;
  /** `null` until the script calls `mapRows`. */
  rows: RowCounts | null;
  askSummary: AskSummary | null;
  /** The calls that the script had not awaited when it completed. */
  unawaited: number;
  counts: Counts;
  batches: BatchRecord[];
  /** It sends batches, and they haven't been turned off. */
  isBatching: boolean;
  /** Why tasks of a role with `distill` weren't distilled. */
  distillNotices: string[];
  /** The first failure of each `ROLE:CODE`, and of each `ROLE:CODE:GIST`. */
  examples: Map<string, ErrorRecord>;
  startedAt: number | null;
  resumedAt: number | null;
  /** The pauses that have ended, in all. */
  pausedMs: number;
  finishedAt: number | null;
}

const FIELDS = [
  "format",
  "status",
  "reason",
  "message",
  "cap",
  "waiting",
  "notices",
  "batchWaiting",
  "batchStop",
  "batchOff",
  "budget",
  "result",
  "error",
  "rows",
  "verdict",
  "unawaited",
  "distillNotices",
  "startedAt",
  "resumedAt",
  "pausedMs",
  "finishedAt",
] as const;

function parsed<T>(text: string | null | undefined): T | null {
  return text ? (JSON.parse(text) as T) : null;
}

/** A result can be megabytes long, so what reads many runs may leave it out. */
export async function readState(run: RunKeys, { result = true } = {}): Promise<RunState> {
  const fields = FIELDS.filter((field) => result || field !== "result");
  // The state is read first, so the counts of a run that it shows as finished are final.
  const [values, countFields] = await Promise.all([
    run.redis.hmget(run.key("state"), ...fields),
    run.redis.hgetall(run.key("counts")),
  ]);
  const state = Object.fromEntries(fields.map((field, index) => [field, values[index] ?? null])) as Record<
    (typeof FIELDS)[number],
    string | null
  >;
  checkFormat(run.id, state.format);
  const paused = state.status === "paused";
  const counts = decodeCounts(Object.entries(countFields));
  return {
    status: state.status as RunStatus,
    reason: paused ? (state.reason as PauseReason) : null,
    message: paused ? state.message : null,
    cap: paused && state.cap ? (state.cap as Cap) : null,
    waiting: state.status === "running" ? state.batchWaiting || state.waiting || null : null,
    notices: parsed(state.notices) ?? [],
    budget: parsed<Budget>(state.budget) ?? {},
    result: result ? state.result : null,
    error: parsed(state.error),
    rows: parsed(state.rows),
    askSummary: parsed(state.verdict),
    unawaited: Number(state.unawaited),
    counts,
    batches: state.batchStop === null ? [] : await readBatchRecords(run),
    isBatching: state.batchStop !== null && !state.batchOff,
    distillNotices: parsed(state.distillNotices) ?? [],
    examples: await readExamples(run, counts),
    startedAt: parsed(state.startedAt),
    resumedAt: parsed(state.resumedAt),
    pausedMs: Number(state.pausedMs),
    finishedAt: parsed(state.finishedAt),
  };
}

async function readExamples(run: RunKeys, counts: Counts): Promise<Map<string, ErrorRecord>> {
  const causes = [...counts.roles].flatMap(([role, { failures, causes }]) =>
    Object.keys({ ...failures, ...causes }).map((cause) => `${role}:${cause}`),
  );
  if (causes.length === 0) return new Map();
  const examples = await run.redis.hmget(run.key("state"), ...causes.map((cause) => `example:${cause}`));
  return new Map(causes.map((cause, index) => [cause, parsed<ErrorRecord>(examples[index])!]));
}

export function readStatus(run: RunKeys): Promise<RunStatus | null> {
  return run.redis.hget(run.key("state"), "status") as Promise<RunStatus | null>;
}

/** A field of the run's state that holds JSON. */
export async function readNote<T>(
  run: RunKeys,
  field: "cursor" | "excused" | "distillNotices" | "profile" | "background" | "outcome" | "questions",
): Promise<T | undefined> {
  return parsed<T>(await run.redis.hget(run.key("state"), field)) ?? undefined;
}

/** The last journal entry whose consequences are stored, if that script has stored any. */
export async function readCursor(run: RunKeys, scriptKey: string): Promise<string | undefined> {
  const cursor = await readNote<[string, string]>(run, "cursor");
  return cursor?.[0] === scriptKey ? cursor[1] : undefined;
}

/** The causes of failure that the run has paused for, and so won't pause for again. */
export async function readExcused(run: RunKeys): Promise<string[]> {
  return (await readNote<string[]>(run, "excused")) ?? [];
}

export async function readDistillNotices(run: RunKeys): Promise<string[]> {
  return (await readNote<string[]>(run, "distillNotices")) ?? [];
}

export function encodeCursor(scriptKey: string, entryId: string): string {
  return JSON.stringify([scriptKey, entryId]);
}
