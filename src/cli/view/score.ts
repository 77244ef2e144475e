import { cost, number, percent, plural } from "../../display/figures.ts";
import { className, fieldName, intervalText, scoreNotes } from "../../display/score-text.ts";
import type { FieldScore, Score } from "../../index.ts";
import { estimatedAccuracyText } from "./review.ts";
import { table } from "./table.ts";

const SHOWN_CLASSES = 100;

function accuracyLine(field: string, score: FieldScore): string {
  const { scored, correct, accuracy, interval, macroF1 } = score;
  if (!interval) return `${fieldName(field)}: no finished row has a label.`;
  return (
    `${fieldName(field)}: ${percent(accuracy)} right, ${number(correct)} of ${plural(scored, "row")} ` +
    `(${intervalText(interval)}).` +
    (macroF1 === null ? "" : ` Macro F1 ${macroF1.toFixed(3)}.`)
  );
}

function tables({ classes, confusions }: FieldScore): string[] {
  const ofClasses = classes
    .slice(0, SHOWN_CLASSES)
    .map(({ name, labels, answers, precision, recall, f1 }) => [
      className(name),
      number(labels),
      number(answers),
      percent(precision),
      percent(recall),
      f1.toFixed(3),
    ]);
  const ofConfusions = confusions.map(({ label, answer, count, rows }) => [
    className(label),
    className(answer),
    rows.join(", "),
    number(count),
  ]);
  const more = classes.length - SHOWN_CLASSES;
  return [
    ...(classes.length > 0
      ? ["", table([["class", "labels", "answers", "precision", "recall", "F1"], ...ofClasses])]
      : []),
    ...(more > 0 ? [`${number(more)} rarer classes are left out. --json has them all.`] : []),
    ...(confusions.length > 0
      ? [
          "",
          "The commonest confusions:",
          table([["label", "answer", "rows to look at", "count"], ...ofConfusions], 3),
        ]
      : []),
    "",
  ];
}

/** Without `full`, only the lines that end a run's summary. */
export function scoreText(score: Score, full: boolean): string {
  const { id, simulated, rows, fields, costPerThousandRowsUsd, warnings } = score;
  return [
    `Score${full ? ` of run ${id}` : ""}${simulated ? " (simulated, so it says nothing of a real model)" : ""}:`,
    ...Object.entries(fields).flatMap(([field, each]) => [
      accuracyLine(field, each),
      ...scoreNotes(each).map((note) => `  ${note}`),
      ...(full ? tables(each) : []),
    ]),
    ...(score.estimate ? [estimatedAccuracyText(score.estimate)] : []),
    ...(rows.notRun > 0 ? [`Not scored: ${plural(rows.notRun, "row")} not run.`] : []),
    ...(rows.erased ? [`Not scored: ${plural(rows.erased, "erased row")}.`] : []),
    ...(full
      ? [`${simulated ? "Simulated cost" : "Cost"} of 1,000 rows: ${cost(costPerThousandRowsUsd)}.`]
      : []),
    ...warnings.map((warning) => `warning: ${warning}`),
  ].join("\n");
}
