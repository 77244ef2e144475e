import { number, percent, plural } from "../../display/figures.ts";
import { intervalText } from "../../display/score-text.ts";
import type { AccuracyEstimate, EstimatedAccuracy, Json, RowResult } from "../../index.ts";

const VALUE_CHARS = 4000;

/** Later lines are indented, so that a ticket's text can't pass for a field. */
function valueText(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const more =
    text.length > VALUE_CHARS ? `… and ${plural(text.length - VALUE_CHARS, "more character")}` : "";
  return text.slice(0, VALUE_CHARS).toWellFormed().replaceAll("\n", "\n      ") + more;
}

function fieldLines(value: Json): string[] {
  const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
  const fields = isRecord ? Object.entries(value) : [[".", value] as const];
  return fields.map(([field, each]) => `  ${field}: ${valueText(each)}`);
}

export function resultLines(row: RowResult): string {
  const answer = row.distilled ? "Distilled answer" : "Answer";
  const heading = row.corrected ? `${answer}, corrected in ${row.corrected.join(", ")}` : answer;
  return [heading, ...fieldLines("result" in row ? row.result : null)].join("\n");
}

export function reviewRowText(row: RowResult): string {
  return [`Row ${row.row}`, ...fieldLines(row.input), resultLines(row)].join("\n");
}

function shareText({ accuracy, interval }: EstimatedAccuracy): string {
  return `${percent(accuracy)} right (${intervalText(interval)})`;
}

export function estimatedAccuracyText({ scored, failed, waiting, rows, fields }: AccuracyEstimate): string {
  const lines = rows
    ? [
        `Estimate from ${plural(scored, "row")} drawn at random: ${shareText(rows)}`,
        ...Object.entries(fields).map(([field, share]) => `  ${field}: ${shareText(share)}`),
      ]
    : ["There is no estimate yet."];
  if (failed > 0) lines.push(`  ${number(failed)} of them failed, which counts as wrong.`);
  if (waiting > 0)
    lines.push(`  Still to check: ${plural(waiting, "drawn row")}. The estimate stops at the first of them.`);
  return lines.join("\n");
}
