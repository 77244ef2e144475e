import { NO_ROW, RowMatcher } from "../../quality/row-matcher.ts";
import { ERASED_INPUT } from "../../shared/erased.ts";
import type { JsonObject, JsonText } from "../../shared/json.ts";
import { pageRows, readInput, readResults } from "../../shared/store/runs/script/rows.ts";
import { PAGE_CHARS, readAhead } from "../read-ahead.ts";
import { type AnsweredRow, answeredPages, type AnsweredRun, checkStillThere, outcomeOf } from "./answers.ts";

type Side = Pick<AnsweredRow, "index" | "result">;

/** How many rows at the start are the same text in both runs. After a retry that is all of them. */
async function sameRows(a: AnsweredRun, b: AnsweredRun): Promise<number> {
  const end = Math.min(a.input.rows, b.input.rows);
  const size = Math.min(pageRows(a.input, PAGE_CHARS), pageRows(b.input, PAGE_CHARS));
  const read = (start: number, count: number): Promise<[JsonText[], JsonText[]]> =>
    Promise.all([readInput(a.run, start, count), readInput(b.run, start, count)]);
  for await (const [start, [inA, inB]] of readAhead(0, end, size, read)) {
    const differing = inA.findIndex((row, at) => row !== inB[at]);
    if (differing >= 0) return start + differing;
  }
  return end;
}

async function forEachInput(
  { run, input }: AnsweredRun,
  from: number,
  visit: (index: number, row: JsonObject) => void,
): Promise<void> {
  const read = (start: number, count: number): Promise<JsonText[]> => readInput(run, start, count);
  for await (const [start, rows] of readAhead(from, input.rows, pageRows(input, PAGE_CHARS), read))
    for (const [at, row] of rows.entries())
      if (row !== ERASED_INPUT) visit(start + at, JSON.parse(row) as JsonObject);
}

/** For each row of `read`, the index of the same row in `other`. */
async function matchRows(read: AnsweredRun, other: AnsweredRun, ignored: string[]): Promise<Int32Array> {
  const same = await sameRows(read, other);
  const matches = new Int32Array(read.input.rows).map((_, index) => (index < same ? index : NO_ROW));
  if (same === Math.min(read.input.rows, other.input.rows)) return matches;
  const matcher = new RowMatcher(other.input.rows, ignored);
  await forEachInput(other, same, (index, row) => matcher.add(index, row));
  await forEachInput(read, same, (index, row) => (matches[index] = matcher.take(row) ?? NO_ROW));
  return matches;
}

/**
 * Calls `onPair` for each row that both runs have finished, in the order of `read`, which gives the cells in `columns`.
 * Returns how many rows they share.
 */
export async function pairRows(
  read: AnsweredRun,
  other: AnsweredRun,
  { columns, ignored }: { columns: string[]; ignored: string[] },
  onPair: (cells: JsonObject, read: Side, other: Side) => void,
): Promise<number> {
  const matches = await matchRows(read, other, ignored);
  let shared = 0;
  for await (const page of answeredPages(read, columns)) {
    const rows = page.filter(({ index, status }) => status !== "erased" && matches[index] !== NO_ROW);
    const indexes = rows.map(({ index }) => matches[index]!);
    const outcomes = (await readResults(other.run, indexes)).map(outcomeOf);
    shared += rows.length;
    for (const [at, row] of rows.entries()) {
      const { status, result } = outcomes[at]!;
      if (row.status !== "notRun" && status !== "notRun")
        onPair(row.cells, row, { index: indexes[at]!, result });
    }
  }
  await checkStillThere(other.run);
  return shared;
}
