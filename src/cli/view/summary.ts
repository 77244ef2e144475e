import type { FailureGroup, RunReport } from "../../index.ts";
import { cost, duration, excerpt, number, percent, plural } from "../../display/figures.ts";
import { savingsText } from "../../display/savings-text.ts";
import { batchLine } from "../../display/batch-text.ts";
import { estimateLines } from "./estimate.ts";
import { table } from "./table.ts";
import { errorText } from "../../display/outcome-text.ts";
import { asStarted, commandLine } from "../command-name.ts";

const CAUSE_CHARS = 300;

function headline({ summary, startedAt, finishedAt }: RunReport): string {
  const { id, status, reason, simulated } = summary;
  const took = startedAt !== null && finishedAt !== null ? ` after ${duration(finishedAt - startedAt)}` : "";
  return `Run ${id}${simulated ? " (simulated)" : ""}: ${status}${reason ? ` (${reason})` : ""}${took}.`;
}

/** "3 succeeded, 1 failed": the first always, the others where there are any. */
function tally(counts: Record<string, number>): string {
  return Object.entries(counts)
    .filter(([, count], index) => index === 0 || count > 0)
    .map(([name, count]) => `${number(count)} ${name}`)
    .join(", ");
}

function roleTable({ roles, summary }: RunReport): string {
  const rows = roles.map(({ name, succeeded, failed, running, waiting, held, usage }) => [
    name,
    ...[succeeded, failed, running + waiting + held, usage.inputTokens, usage.outputTokens].map(number),
    cost(usage.costUsd),
  ]);
  return table([
    [
      "role",
      "done",
      "failed",
      "left",
      "tokens in",
      summary.simulated ? "tokens out (assumed)" : "tokens out",
      "cost",
    ],
    ...rows,
  ]);
}

function totals({ summary, mapsRows, roles, usageEstimated }: RunReport): string[] {
  const { tasks, rows, usage, simulated, cachedShare } = summary;
  const { succeeded, failed, reused, distilled, cancelled, madeGood = 0 } = tasks;
  const held = roles.reduce((sum, role) => sum + role.held, 0);
  const saved = savingsText(summary.savings);
  const cached = cachedShare > 0 ? ` (${percent(cachedShare)} cached)` : "";
  const tokens = `${number(usage.inputTokens)} tokens in${cached}, ${number(usage.outputTokens)} out${usageEstimated ? ", partly estimated" : ""}`;
  return [
    `Tasks: ${tally({ succeeded, "of them reused": reused, "of them distilled": distilled, failed, "of them made good later": madeGood, cancelled, "held for approval": held })}.`,
    ...(mapsRows
      ? [
          `Rows: ${tally({ succeeded: rows.succeeded, failed: rows.failed, "not run": rows.notRun, erased: rows.erased ?? 0 })}.`,
        ]
      : []),
    ...(!mapsRows && summary.status === "completed" && rows.notRun > 0
      ? [`Rows: ${number(rows.notRun)} not run, since no script read the input.`]
      : []),
    `${simulated ? "Simulated cost (nothing was spent)" : "Cost"}: ${cost(usage.costUsd)}, for ${tokens}.`,
    ...(saved ? [`Saved: ${saved}.`] : []),
  ];
}

function failureLine(
  { of, count, error, firstRow, varied }: FailureGroup,
  { summary, scriptName }: RunReport,
): string {
  const message = excerpt(error.message, CAUSE_CHARS) + (varied ? " (and other messages)" : "");
  if (of === "rows") {
    return `  ${plural(count, "row")}, first row ${firstRow}: ${errorText({ ...error, message }, scriptName)}`;
  }
  const show = commandLine(`show ${summary.id} --task ${error.taskId?.split("/").at(-1)}`);
  return `  ${plural(count, "task")} of ${error.subagentType}, ${error.code}: ${message}\n    The first: ${show}`;
}

export function summaryText(report: RunReport): string {
  const { summary, roles, failures, notices, scriptName } = report;
  const { error } = summary;
  return [
    headline(report),
    ...(roles.length > 0 ? ["", roleTable(report), ""] : []),
    ...totals(report),
    ...(summary.batches ?? []).map(batchLine),
    ...estimateLines(report),
    ...(failures.length > 0
      ? ["Failures, by cause:", ...failures.map((group) => failureLine(group, report))]
      : []),
    ...(error ? [errorText(error, scriptName)] : []),
    ...notices.map(asStarted),
  ].join("\n");
}
