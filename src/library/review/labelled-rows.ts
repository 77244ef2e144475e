import { fieldValue, WHOLE_RESULT } from "../../quality/fields.ts";
import { faultError, UsageError } from "../../shared/errors.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { readAllReviews } from "../../shared/store/runs/script/reviews.ts";
import { readLabelledInput } from "../../shared/store/runs/script/rows.ts";
import { exampleOf } from "./check-values.ts";
import { applyValues, parseAnswer } from "./corrected.ts";

function labelColumn(field: string): string {
  return field === WHOLE_RESULT ? "label" : `label.${field}`;
}

/** The reviewed rows' input, with a column for each field. `true` stands for the fields that were corrected. */
export async function labelledRows(run: RunKeys, chosen: true | string[]): Promise<JsonObject[]> {
  const reviews = [...(await readAllReviews(run))]
    .map(([row, review]) => ({ row: Number(row), ...review }))
    .filter(({ row }) => row > 0)
    .toSorted((a, b) => a.row - b.row);
  if (reviews.length === 0)
    throw faultError(
      { problem: `No row of run "${run.id}" has been reviewed.` },
      `Start with "taskyard review ${run.id}".`,
    );
  if (chosen !== true) for (const field of chosen) await exampleOf(run, field);
  const fields =
    chosen === true ? [...new Set(reviews.flatMap(({ values }) => values.map(([field]) => field)))] : chosen;
  if (fields.length === 0)
    throw new UsageError(`No field of run "${run.id}" has been corrected, so name the fields to label.`);

  return Promise.all(
    reviews.map(async ({ row, answer, values }) => {
      const [input] = await readLabelledInput(run, row - 1, 1);
      const right = applyValues(parseAnswer(answer), values);
      const labels = fields.map((field) => [labelColumn(field), fieldValue(right, field) ?? null]);
      return { ...JSON.parse(input!), ...Object.fromEntries(labels) } as JsonObject;
    }),
  );
}
