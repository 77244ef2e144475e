import type { Comparison, FieldScore } from "../index.ts";
import { excerpt, number, percent, plural } from "./figures.ts";

const SHOWN = { unusedLabels: 20, nameChars: 60 };
const SIGNIFICANCE = 0.05;

export const fieldName = (field: string): string => (field === "." ? "result" : field);
export const className = (name: string): string => excerpt(name, SHOWN.nameChars);

export function intervalText([low, high]: [number, number]): string {
  return `95% interval ${percent(low)} to ${percent(high)}`;
}

/** What a field's accuracy alone doesn't say, a sentence each. */
export function scoreNotes(score: FieldScore): string[] {
  const { baseline, precision, recall, meanError, failed, missing, unlabelled, unusedLabels } = score;
  const unused = unusedLabels
    .slice(0, SHOWN.unusedLabels)
    .map((label) => `"${className(label)}"`)
    .join(", ");
  const moreUnused = unusedLabels.length - SHOWN.unusedLabels;
  return [
    precision !== undefined &&
      `Of the lists' items: precision ${percent(precision)}, recall ${percent(recall!)}.`,
    typeof meanError === "number" &&
      `Mean error: ${meanError.toLocaleString("en-US", { maximumSignificantDigits: 3 })}.`,
    baseline && `Always answering "${className(baseline.label)}" would score ${percent(baseline.accuracy)}.`,
    failed > 0 && `Counted as wrong: ${plural(failed, "row")} that failed.`,
    missing > 0 && `Counted as wrong: ${plural(missing, "row")} whose result lacks the field.`,
    unlabelled > 0 && `Not scored: ${plural(unlabelled, "row")} with no label.`,
    unused &&
      `Labels that no answer used: ${unused}${moreUnused > 0 ? ` and ${number(moreUnused)} more` : ""}. Check that the answers can take these values.`,
  ].flatMap((line) => line || []);
}

export function significanceText(fixed: number, broken: number, pValue: number): string {
  const p = pValue < 0.001 ? "p < 0.001" : `p = ${pValue.toFixed(3)}`;
  return pValue < SIGNIFICANCE
    ? `B is ${fixed > broken ? "better" : "worse"}, by more than chance would explain (${p}).`
    : `The difference could be chance (${p}).`;
}

export function comparedText(rows: Comparison["rows"]): string {
  const leftOut = Object.entries({
    "only in A": rows.onlyInA,
    "only in B": rows.onlyInB,
    "not run": rows.notRun,
  }).flatMap(([why, count]) => (count > 0 ? `${number(count)} ${why}` : []));
  return `Compared ${plural(rows.compared, "row")}.${leftOut.length > 0 ? ` Left out: ${leftOut.join(", ")}.` : ""}`;
}
