import { ERASED_INPUT } from "../../shared/erased.ts";
import { UsageError } from "../../shared/errors.ts";
import type { Json, JsonObject, JsonText } from "../../shared/json.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { InputSpec, PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { readState, readStatus, type RunState } from "../../shared/store/runs/run-state.ts";
import {
  ERASED_RESULT,
  isRowError,
  pageRows,
  readLabelledInput,
  readLabels,
  readResults,
  type StoredRow,
} from "../../shared/store/runs/script/rows.ts";
import { deletedWhileRead, PAGE_CHARS, readAhead } from "../read-ahead.ts";
import { projectRowsCostUsd } from "../report/projection.ts";

const PAGE_ROWS = 200;

interface Outcome {
  status: StoredRow["status"];
  result?: Json;
}

/** A run whose rows have answers to judge. */
export interface AnsweredRun {
  run: RunKeys;
  input: InputSpec;
  state: RunState;
  simulated: boolean;
}

function firstRows(input: InputSpec, limit: number): InputSpec {
  return limit < input.rows ? { ...input, rows: limit, chars: (input.chars * limit) / input.rows } : input;
}

export async function openAnswered(
  run: RunKeys,
  { input, simulated }: PinnedRun,
  limit = Infinity,
): Promise<AnsweredRun> {
  const state = await readState(run, { result: false });
  if (input && state.rows) return { run, input: firstRows(input, limit), state, simulated };
  throw new UsageError(
    `Run "${run.id}" is ${state.status}, and has no result for each row. Those come from a script that calls mapRows.`,
  );
}

/** Counts from 0. `cells` has the wanted columns, and perhaps others. */
export type AnsweredRow = { index: number; cells: JsonObject } & Outcome;

/** The hidden labels are stored apart, so a row's width counts only if one of its own columns is wanted. */
export async function* answeredPages(
  { run, input }: AnsweredRun,
  columns: string[],
): AsyncIterable<AnsweredRow[]> {
  // Until a retry has reached an erased row, only its input says what it is.
  const needsInput = input.hasErased || columns.some((column) => input.columns.includes(column));
  const read = (start: number, count: number): Promise<[JsonText[], (string | null)[]]> =>
    Promise.all([
      (needsInput ? readLabelledInput : readLabels)(run, start, count),
      readResults(
        run,
        Array.from({ length: count }, (_, at) => start + at),
      ),
    ]);
  for await (const [start, [rows, results]] of readAhead(
    0,
    input.rows,
    needsInput ? pageRows(input, PAGE_CHARS) : PAGE_ROWS,
    read,
  )) {
    yield results.map((stored, at) => ({
      index: start + at,
      cells: JSON.parse(rows[at] ?? "{}") as JsonObject,
      ...outcomeOf(rows[at] === ERASED_INPUT ? ERASED_RESULT : stored),
    }));
  }
  await checkStillThere(run);
}

export function outcomeOf(stored: string | null): Outcome {
  if (stored === null) return { status: "notRun" };
  if (!isRowError(stored)) return { status: "succeeded", result: JSON.parse(stored) as Json };
  return { status: stored === ERASED_RESULT ? "erased" : "failed" };
}

/** Rows that went missing would pass for rows that haven't run. */
export async function checkStillThere(run: RunKeys): Promise<void> {
  if (!(await readStatus(run))) throw deletedWhileRead(run);
}

export function cellOf(row: JsonObject, column: string): Json | undefined {
  return Object.hasOwn(row, column) ? row[column] : undefined;
}

/** What a thousand rows cost at this run's average, with reused answers priced like the paid ones. */
export function costPerThousandUsd({ state }: AnsweredRun): number | null {
  const finished = state.rows!.succeeded + state.rows!.failed;
  return finished === 0 ? null : projectRowsCostUsd(state, 1000 / finished);
}
