import { fieldValue } from "../../quality/fields.ts";
import { type FieldScore, FieldScorer } from "../../quality/score.ts";
import { faultError, UsageError } from "../../shared/errors.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { Labels, PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { type AccuracyEstimate, readEstimate } from "../review/random-review.ts";
import { FieldSurvey } from "../report/field-survey.ts";
import { answeredPages, cellOf, costPerThousandUsd, openAnswered } from "./answers.ts";
import { labelsFor, visibleLabelWarnings } from "./labels.ts";

export interface ScoreOptions {
  /** Each field with the column that holds its right value. Default: the run's own labels. */
  labels?: Labels;
  /** Reads only this many rows from the start of a run, for a quick first look at a large one. */
  limit?: number;
  /** How many confusions, or changes of each kind, to list. Default: 10. */
  listed?: number;
}

export interface Score {
  id: string;
  simulated: boolean;
  /** Rows that were not run, or were erased, are not scored. */
  rows: { total: number; failed: number; notRun: number; erased?: number };
  fields: Record<string, FieldScore & { column: string }>;
  /** From the rows that were reviewed at random, if any were drawn. */
  estimate?: AccuracyEstimate;
  /** `null` when it isn't known. */
  costPerThousandRowsUsd: number | null;
  warnings: string[];
}

export async function scoreRun(run: RunKeys, spec: PinnedRun, options: ScoreOptions): Promise<Score> {
  const answered = await openAnswered(run, spec, options.limit);
  const labels = labelsFor([answered.input], options.labels);
  const estimate = await readEstimate(run, spec);
  if (labels.length === 0 && !estimate) {
    throw faultError(
      { problem: `Run "${run.id}" has no labels.` },
      `Name the column that holds the right answers, with --label FIELD=COLUMN, or check some rows with "taskyard review ${run.id} --random".`,
    );
  }
  const survey = await FieldSurvey.of(
    run,
    labels.map(([field]) => field),
  );
  const problem = survey.problem(run.id);
  if (problem) throw new UsageError(problem);

  const scorers = labels.map(([field, column]) => ({
    field,
    column,
    scorer: new FieldScorer(survey.examples.get(field)),
  }));
  const rows: Score["rows"] = { total: answered.input.rows, failed: 0, notRun: 0 };
  for await (const page of answeredPages(
    answered,
    labels.map(([, column]) => column),
  )) {
    for (const { index, cells, status, result } of page) {
      if (status !== "succeeded") rows[status] = (rows[status] ?? 0) + 1;
      if (status === "notRun" || status === "erased") continue;
      for (const { field, column, scorer } of scorers)
        scorer.add(index + 1, cellOf(cells, column), fieldValue(result, field), status === "failed");
    }
  }
  return {
    id: run.id,
    simulated: spec.simulated,
    rows,
    fields: Object.fromEntries(
      scorers.map(({ field, column, scorer }) => [field, { column, ...scorer.score(options.listed) }]),
    ),
    ...(estimate && { estimate }),
    costPerThousandRowsUsd: costPerThousandUsd(answered),
    warnings: visibleLabelWarnings(answered, labels),
  };
}
