import type { ErrorRecord } from "../../../errors.ts";
import type { JsonText } from "../../../json.ts";
import type { TaskTotals } from "../counts.ts";
import type { RunKeys } from "../run-keys.ts";
import type { RowCounts } from "../run-state.ts";

/** One of the main agent's scripts: where it lies in the journal, and how it ended. */
export interface ScriptRecord {
  /** From 1. */
  number: number;
  /** Names the tool call that asked for it. */
  key: string;
  /** A call of the `task` tool runs as a script of one line. */
  kind: "script" | "task";
  code: string;
  firstSeq: number;
  afterId: string;
  timeMs: number;
  /** The run's totals when it began. */
  tasksBefore: TaskTotals;
  /** Earlier scripts' variables could not be rebuilt for it. */
  lostVariables: boolean;
  ending?: ScriptEnding;
}

export interface ScriptEnding {
  end: { ok: true; value: JsonText; unawaited?: number } | { ok: false; error: ErrorRecord };
  /** It failed its checks, and never ran. */
  refused: boolean;
  nextSeq: number;
  /** Its last journal entry. */
  lastId: string;
  tasks: TaskTotals;
  /** `null` if it didn't call `mapRows`. */
  rows: RowCounts | null;
  readInput: boolean;
  /** The start of its console output, and the length of the whole. */
  console: { text: string; chars: number };
  /** `undone`: as they were before it. `dropped`: all gone, since their history grew too long. */
  variables: "kept" | "undone" | "dropped";
  historyBytes: number;
  /** Its successes were offered to the run's later scripts. */
  offered: boolean;
}

export type EndedScript = Required<ScriptRecord>;

export function hasEnded(record: ScriptRecord): record is EndedScript {
  return record.ending !== undefined;
}

/** For a write of the run's owner. */
export function scriptFields(record: ScriptRecord): Record<string, string | number> {
  return { scripts: record.number, [`script:${record.number}`]: JSON.stringify(record) };
}

export async function readScriptRecords(run: RunKeys): Promise<ScriptRecord[]> {
  const length = Number(await run.redis.hget(run.key("state"), "scripts"));
  if (length === 0) return [];
  const fields = Array.from({ length }, (_, index) => `script:${index + 1}`);
  const texts = await run.redis.hmget(run.key("state"), ...fields);
  return texts.flatMap((text) => (text ? (JSON.parse(text) as ScriptRecord) : []));
}
