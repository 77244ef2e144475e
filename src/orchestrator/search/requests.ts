import { z } from "zod";
import { checked } from "../../shared/config/check.ts";
import { UsageError } from "../../shared/errors.ts";
import type { JsonText } from "../../shared/json.ts";
import { MAX_HITS } from "../../shared/search/limits.ts";
import { type InputSpec, labelColumns, type PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { listOf, quoted } from "../sandbox/guest/wording.ts";

/** What a script asks of the index of these columns. */
export type SearchRequest = { columns: string[] } & (
  | { name: "indexRows" }
  | { name: "nearest"; query: string | number; count: number }
  | { name: "rows"; indexes: number[] }
  | { name: "groups"; minScore: number }
);

const names = z.array(z.string()).min(1);
const indexSchema = z.object({ uid: z.string(), columns: z.array(z.string()) });
const indexRowsSchema = z.strictObject({ columns: names.optional() }).prefault({});
const groupsSchema = z.strictObject({ minScore: z.number().min(0).max(1).default(0.8) }).prefault({});
const rowsSchema = z.object({ indexes: z.array(z.int()).max(MAX_HITS) });
const nearestSchema = z.object({
  query: z.union([z.string(), z.int()], "expected a text, or a row's index"),
  count: z.int().min(0).max(MAX_HITS).default(10),
});

/** Throws a `UsageError` that tells the script's author what is wrong. */
export function readRequest(
  name: string,
  args: JsonText,
  { input, uid }: Pick<PinnedRun, "input" | "uid">,
): SearchRequest {
  const given = JSON.parse(args) as { index?: unknown; options?: unknown };
  const caller = `${name}()`;
  if (!input) throw new UsageError(`${caller}: this run has no input. Start it with some rows.`);
  if (name === "indexRows") {
    const { columns = input.columns } = checked(indexRowsSchema, given.options, caller);
    if (input.rows > 0) for (const column of columns) checkColumn(column, input);
    return { name, columns };
  }
  const index = checked(indexSchema, given.index, caller);
  if (index.uid !== uid)
    throw new UsageError(`${caller}: this index is of an earlier turn's input. Call indexRows() again.`);
  const { columns } = index;
  if (name === "groups") return { name, columns, ...checked(groupsSchema, given.options, caller) };
  if (name === "rows") {
    const { indexes } = checked(rowsSchema, given, caller);
    for (const each of indexes) checkRow(each, input, caller);
    return { name, columns, indexes };
  }
  const { query, count } = checked(nearestSchema, given, caller);
  if (typeof query === "number") checkRow(query, input, caller);
  return { name: "nearest", columns, query, count };
}

function checkRow(index: number, { rows }: InputSpec, caller: string): void {
  if (index >= 0 && index < rows) return;
  throw new UsageError(`${caller}: no row has the index ${index}. The input has ${rows}, counted from 0.`);
}

function checkColumn(column: string, { columns, labels }: InputSpec): void {
  if (columns.includes(column)) return;
  const problem = labelColumns(labels).includes(column)
    ? `the column ${quoted(column)} holds labels, which a script can't see`
    : `the input has no column ${quoted(column)}`;
  throw new UsageError(`indexRows(): ${problem}. Its columns are: ${listOf(columns)}.`);
}
