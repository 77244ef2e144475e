import { ERASED, ERASED_INPUT } from "../../../erased.ts";
import type { ErrorRecord } from "../../../errors.ts";
import type { JsonText } from "../../../json.ts";
import type { RunKeys } from "../run-keys.ts";
import type { InputSpec } from "../run-spec.ts";

/** The result as a person has corrected it, and the fields that differ from the model's. */
export interface Correction {
  fields: string[];
  result: JsonText;
}

/** One input row with what became of it. `row` counts from 1, as does a random sample's `sourceRow`. */
export type StoredRow = {
  row: number;
  sourceRow?: number;
  input: JsonText;
  correction?: Correction;
  distilled?: true;
} & (
  | { status: "succeeded"; result: JsonText }
  | { status: "failed" | "notRun" | "erased"; error: ErrorRecord }
);

/** No JSON text starts with this, so it marks an error among the values. */
const ERROR_MARK = "!";
const NOT_RUN: ErrorRecord = { name: "NotRun", message: "The run stopped before this row was finished." };

const PAGE_CHARS = 1_000_000;
const MAX_PAGE_ROWS = 1000;

export function encodeRowError(error: ErrorRecord): string {
  return ERROR_MARK + JSON.stringify(error);
}

export const ERASED_RESULT = encodeRowError(ERASED);

export function isRowError(stored: string): boolean {
  return stored.startsWith(ERROR_MARK);
}

/** How many of this input's rows to read at a time. */
export function pageRows(input: InputSpec, pageChars = PAGE_CHARS): number {
  return Math.min(MAX_PAGE_ROWS, Math.ceil((pageChars * (input.rows + 1)) / (input.chars + 1)));
}

export async function readInput(run: RunKeys, start: number, count: number): Promise<JsonText[]> {
  return count === 0 ? [] : run.redis.lrange(run.key("input"), start, start + count - 1);
}

export async function* inputPages(run: RunKeys, input: InputSpec): AsyncIterable<JsonText[]> {
  const count = pageRows(input);
  for (let start = 0; start < input.rows; start += count) yield readInput(run, start, count);
}

/** The rows' label columns alone. Empty if the run has none. */
export function readLabels(run: RunKeys, start: number, count: number): Promise<JsonText[]> {
  return run.redis.lrange(run.key("labels"), start, start + count - 1);
}

/** Rows with their label columns, which are for people and scores alone. */
export async function readLabelledInput(run: RunKeys, start: number, count: number): Promise<JsonText[]> {
  const [rows, labels] = await Promise.all([readInput(run, start, count), readLabels(run, start, count)]);
  return rows.map((row, offset) => joinObjects(row, labels[offset] ?? "{}"));
}

/** Empty unless the run's rows are a random sample. */
export async function readSourceRows(run: RunKeys, start: number, count: number): Promise<number[]> {
  return (await run.redis.lrange(run.key("sourceRows"), start, start + count - 1)).map(Number);
}

function joinObjects(a: JsonText, b: JsonText): JsonText {
  if (b === "{}") return a;
  return a === "{}" ? b : `${a.slice(0, -1)},${b.slice(1)}`;
}

/** Each row's value or marked error, or `null` if it has not finished. */
export async function readResults(run: RunKeys, indexes: number[]): Promise<(string | null)[]> {
  return indexes.length === 0 ? [] : run.redis.hmget(run.key("results"), ...indexes.map(String));
}

export async function readRows(run: RunKeys, start: number, count: number): Promise<StoredRow[]> {
  const indexes = Array.from({ length: count }, (_, offset) => start + offset);
  const [inputs, results, sourceRows] = await Promise.all([
    readLabelledInput(run, start, count),
    readResults(run, indexes),
    readSourceRows(run, start, count),
  ]);
  return inputs.map((input, offset): StoredRow => {
    const row = start + offset + 1;
    const [result, sourceRow] = [results[offset], sourceRows[offset]];
    if (input === ERASED_INPUT) return { row, sourceRow, input: "{}", status: "erased", error: ERASED };
    if (!result) return { row, sourceRow, input, status: "notRun", error: NOT_RUN };
    if (!isRowError(result)) return { row, sourceRow, input, status: "succeeded", result };
    return { row, sourceRow, input, status: "failed", error: JSON.parse(result.slice(1)) as ErrorRecord };
  });
}
