import { excerpt } from "../../display/figures.ts";
import { type FieldComparison, FieldComparer } from "../../quality/compare.ts";
import { fieldValue } from "../../quality/fields.ts";
import { faultError, UsageError } from "../../shared/errors.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { labelColumns, readSpec } from "../../shared/store/runs/run-spec.ts";
import { readInput } from "../../shared/store/runs/script/rows.ts";
import { addUsage, knownCostUsd, noUsage } from "../../shared/tasks/usage.ts";
import { FieldSurvey } from "../report/field-survey.ts";
import { type AnsweredRun, cellOf, costPerThousandUsd, openAnswered } from "./answers.ts";
import { type Label, labelsFor, storedColumns, visibleLabelWarnings } from "./labels.ts";
import { pairRows } from "./pair-rows.ts";
import type { ScoreOptions } from "./score-run.ts";

const TEXT_CHARS = 200;

export interface ComparedRun {
  id: string;
  simulated: boolean;
  rows: number;
  failedRows: number;
  /** What was paid, so nothing for reused answers. `null` when it isn't known. */
  costUsd: number | null;
  costPerThousandRowsUsd: number | null;
  /** `null` until it has finished. */
  durationMs: number | null;
}

export interface Comparison {
  a: ComparedRun;
  b: ComparedRun;
  /** `notRun` are in both runs, and unfinished in one or both. */
  rows: { compared: number; notRun: number; onlyInA: number; onlyInB: number };
  /** The labelled fields or, without labels, each top-level field. */
  fields: Record<string, FieldComparison>;
  warnings: string[];
}

async function fieldsToCompare(runs: AnsweredRun[], labels: Label[]): Promise<[string, string?][]> {
  const fields = new Set<string>();
  for (const { run } of runs) {
    const survey = await FieldSurvey.of(
      run,
      labels.map(([field]) => field),
    );
    const problem = survey.problem(run.id);
    if (problem) throw new UsageError(problem);
    for (const field of survey.fields) fields.add(field);
  }
  return labels.length > 0 ? labels : [...fields].map((field) => [field]);
}

function comparedRun(answered: AnsweredRun): ComparedRun {
  const { run, input, simulated, state } = answered;
  const { counts, rows, startedAt, finishedAt } = state;
  const usage = noUsage();
  for (const ofRole of counts.roles.values()) addUsage(usage, ofRole);
  return {
    id: run.id,
    simulated,
    rows: input.rows,
    failedRows: rows!.failed,
    costUsd: knownCostUsd(usage),
    costPerThousandRowsUsd: costPerThousandUsd(answered),
    durationMs: startedAt === null || finishedAt === null ? null : finishedAt - startedAt,
  };
}

const keptRows = ({ input, state }: AnsweredRun): number => input.rows - (state.rows!.erased ?? 0);

function nothingInCommon(a: AnsweredRun, b: AnsweredRun, shared: number): UsageError {
  const runs = `Runs "${a.run.id}" and "${b.run.id}"`;
  if (shared > 0) return new UsageError(`${runs} have no row that both have finished. Resume them first.`);
  const problem = `${runs} have no rows in common. Rows match by every column but the labels.`;
  return faultError({ problem }, "Run both on the same file, with the same --columns and --seed.");
}

async function withTexts(b: AnsweredRun, comparison: FieldComparison): Promise<FieldComparison> {
  const changes = comparison.changes.map(async (change) => {
    const [row = "{}"] = await readInput(b.run, change.rowB - 1, 1);
    const cells = Object.values(JSON.parse(row) as JsonObject).filter((cell) => typeof cell === "string");
    return { ...change, text: excerpt(cells.toSorted((x, y) => y.length - x.length)[0] ?? "", TEXT_CHARS) };
  });
  return { ...comparison, changes: await Promise.all(changes) };
}

export async function compareRuns(runA: RunKeys, runB: RunKeys, options: ScoreOptions): Promise<Comparison> {
  const a = await openAnswered(runA, await readSpec(runA), options.limit);
  const b = await openAnswered(runB, await readSpec(runB), options.limit);
  const labels = labelsFor([a.input, b.input], options.labels);
  const columns = labels.map(([, column]) => column);
  const comparers = (await fieldsToCompare([a, b], labels)).map(([field, column]) => ({
    field,
    column,
    comparer: new FieldComparer(options.listed),
  }));

  // The labels come from the run that is read in order.
  const readsB = columns.every((column) => storedColumns(b.input).includes(column));
  const ignored = [...columns, ...labelColumns(a.input.labels), ...labelColumns(b.input.labels)];
  let compared = 0;
  const shared = await pairRows(
    readsB ? b : a,
    readsB ? a : b,
    { columns, ignored },
    (cells, read, other) => {
      const [inA, inB] = readsB ? [other, read] : [read, other];
      compared++;
      for (const { field, column, comparer } of comparers) {
        comparer.add(
          { row: inA.index + 1, answer: fieldValue(inA.result, field) },
          { row: inB.index + 1, answer: fieldValue(inB.result, field) },
          column === undefined ? undefined : cellOf(cells, column),
        );
      }
    },
  );
  if (compared === 0) throw nothingInCommon(a, b, shared);
  const fields = comparers.map(
    async ({ field, comparer }) => [field, await withTexts(b, comparer.comparison())] as const,
  );

  return {
    a: comparedRun(a),
    b: comparedRun(b),
    rows: {
      compared,
      notRun: shared - compared,
      onlyInA: Math.max(0, keptRows(a) - shared),
      onlyInB: Math.max(0, keptRows(b) - shared),
    },
    fields: Object.fromEntries(await Promise.all(fields)),
    warnings: [a, b].flatMap((each) => visibleLabelWarnings(each, labels)),
  };
}
