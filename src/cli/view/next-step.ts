import { existsSync } from "node:fs";
import type { RunReport } from "../../index.ts";
import { asStarted, commandLine } from "../command-name.ts";
import { EXIT, exitCodeOf } from "../exit-code.ts";
import { shellWord } from "../terminal.ts";

// What is stored with a run names no command or flag, since the page and the API show it too. They are added here.

const TO_DECIDE =
  '"taskyard approvals" lists the calls that are still held; "taskyard approve ID" and "taskyard reject ID" decide.';

/** By the code of the script's error. */
const MISSING_FLAGS = new Map([
  ["no_input", "To give it rows, add --input FILE."],
  ["no_parameter", "To give it the parameter, add --param NAME=VALUE."],
]);

function commandWithOut(words: string[], out: string | undefined): string {
  return commandLine([...words, ...(out ? ["--out", out] : [])].map(shellWord).join(" "));
}

export function resumeCommand(id: string, out?: string): string {
  return commandWithOut(["resume", id], out);
}

function afterPause(report: RunReport, out?: string): string[] {
  const {
    summary: { id, reason, batches },
    capReached,
  } = report;
  if (reason === "failures")
    return [...afterFailure(report, out), `To go on regardless of that error: ${resumeCommand(id, out)}`];
  const resume = `To continue: ${resumeCommand(id, out)}`;
  if (reason === "budget")
    return [`${resume} ${capReached === "maxTasks" ? "--max-tasks N" : "--max-cost USD"}`];
  if (reason === "approval") return [asStarted(TO_DECIDE), resume];
  if (reason !== "config") return [resume];
  const retry = commandWithOut(["retry", id], out);
  return [
    resume,
    `That takes a new key or address. For a new model name or other setting: ${retry}`,
    ...(batches ? ["To finish the run live, resume it with --no-batch."] : []),
  ];
}

function afterFailure({ summary, failures, scriptName }: RunReport, out?: string): string[] {
  const leftWork = summary.status === "completed" && summary.rows.notRun + (summary.unawaited ?? 0) > 0;
  const scriptFailed = summary.error !== null || leftWork || failures.some(({ of }) => of === "rows");
  if (!scriptFailed || !existsSync(scriptName)) {
    const retry = commandWithOut(["retry", summary.id], out);
    return [`To run it again and pay only for what is missing: ${retry}`];
  }
  // With no answers to reuse, the original command is better advice, since a retry can't take another input.
  if (summary.tasks.succeeded === 0) return [];
  // A retry runs the stored script unless it is given the file.
  const retry = commandWithOut(["retry", summary.id, "--script", scriptName], out);
  return [`To run it again, corrected, and pay only for what is missing: ${retry}`];
}

function paidAnswers({ summary: { id, status, tasks } }: RunReport): string[] {
  if (status === "completed" || tasks.succeeded === 0) return [];
  return [`For the answers that it got: ${commandWithOut(["export", id, "--tasks"], undefined)}`];
}

/** What to type after a run that stopped with work undone. */
export function nextSteps(report: RunReport, out?: string): string[] {
  const code = exitCodeOf(report.summary);
  if (code === EXIT.ok) return [];
  if (code === EXIT.paused || code === EXIT.interrupted) return afterPause(report, out);
  const missingFlag = MISSING_FLAGS.get(report.summary.error?.code ?? "");
  return [...(missingFlag ? [missingFlag] : []), ...afterFailure(report, out), ...paidAnswers(report)];
}
