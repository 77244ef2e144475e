import { existsSync } from "node:fs";
import {
  type ControlOptions,
  type ExportOptions,
  type Run,
  type RunReport,
  type ScriptSource,
  type Taskyard,
  UsageError,
} from "../index.ts";
import { checkOutputPath } from "../library/command-files.ts";
import { ApprovalPrompt } from "./approval-prompt.ts";
import { closingScore } from "./closing-score.ts";
import { commandLine } from "./command-name.ts";
import { EXIT, exitCodeOf } from "./exit-code.ts";
import type { ProjectFlags } from "./open.ts";
import { onStopSignal } from "./signals.ts";
import { surviveStrayErrors } from "./stray-errors.ts";
import { print, printJson, say } from "./terminal.ts";
import { plural } from "../display/figures.ts";
import { nextSteps, resumeCommand } from "./view/next-step.ts";
import { showProgress } from "./view/progress.ts";
import { resultText } from "../display/outcome-text.ts";
import { summaryText } from "./view/summary.ts";

/** How long a command that was told to stop waits for a Redis that is away. */
const GIVE_UP_MS = 5000;

export interface DriveFlags extends ProjectFlags {
  out?: string;
  maxTasks?: number;
  maxCost?: number;
  maxFailureRate?: number;
  batch?: boolean;
  detach?: boolean;
  json?: boolean;
  /** The run is gone when the command ends, so no other command is suggested for it. */
  temporary?: boolean;
}

/** Refuses what would go wrong only after the money is spent. `inputs` are files that must not be overwritten. */
export async function checkDriveFlags(
  { out, detach, json }: DriveFlags,
  inputs: (string | undefined)[] = [],
): Promise<void> {
  if (out === undefined) return;
  if (detach)
    throw new UsageError(
      'A detached run writes no file. Leave out --out, and use "taskyard export" afterwards.',
    );
  if (json && out === "-")
    throw new UsageError("--json and --out - would both write to standard output. Give --out a file.");
  await checkOutputPath(
    out,
    inputs.filter((input) => input !== undefined),
  );
}

/** For what `checkDriveFlags` can't know until the config is read. */
export async function checkOutIsUnread(
  yard: Taskyard,
  { out }: DriveFlags,
  script?: ScriptSource,
): Promise<void> {
  if (out === undefined || !existsSync(out)) return;
  const { filesReadBy } = await import("../library/files-read.ts");
  await checkOutputPath(out, await filesReadBy(yard.project.config, script));
}

export function controlOptions({
  maxTasks,
  maxCost,
  maxFailureRate,
  batch,
  detach,
}: DriveFlags): ControlOptions {
  return { budget: { maxTasks, maxCostUsd: maxCost, maxFailureRate }, batch, detach };
}

export async function exportResults(run: Run, out: string, options?: ExportOptions): Promise<void> {
  const { count, cutCells } = await run.export(out, options);
  if (out !== "-") say(`Wrote ${plural(count, options?.tasks ? "task" : "row")} to ${out}.`);
  if (cutCells > 0)
    say(`${plural(cutCells, "cell")} had to be cut at Excel's limit. A .jsonl export keeps them whole.`);
}

/** Follows a run until it stops, reports on it, and returns the exit code. */
export async function followRun(yard: Taskyard, run: Run, flags: DriveFlags): Promise<number> {
  if (flags.detach) return leaveDetached(yard, run, flags);
  surviveStrayErrors((message, stack) => say([message, ...(stack?.match(/^ +at .*/m) ?? [])].join("\n")));
  const resume = resumeCommand(run.id, flags.out);
  const advice = flags.temporary ? "" : ` To continue: ${resume}`;
  onStopSignal(() => {
    say(`Pausing once the replies in flight are stored; Ctrl-C again exits at once.${advice}`);
    run.pause().catch(() => {});
    void yard.untilRedisIsAway(GIVE_UP_MS).then(() => {
      say(`Redis takes no writes, so the replies in flight could not be stored.${advice}`);
      process.exit(EXIT.interrupted);
    });
  });

  const report = await showProgress(run, ApprovalPrompt.open(yard, run.id));
  const { summary } = report;
  const { score, lines } = await closingScore(run, report, flags.temporary);
  say([summaryText(report), ...lines].join("\n"));
  const written = flags.out === undefined || (await writeOut(run, report, flags.out));
  if (flags.json) printJson({ ...summary, score });
  else if ((summary.status === "completed" || summary.result !== null) && flags.out !== "-")
    print(resultText(summary.result));

  if (!flags.temporary) for (const line of nextSteps(report, flags.out)) say(line);
  return written ? exitCodeOf(summary) : EXIT.failed;
}

/** False if the file could not be written. The results are still stored, so that is not wrong usage. */
async function writeOut(run: Run, { mapsRows, summary }: RunReport, out: string): Promise<boolean> {
  if (!mapsRows && summary.status !== "completed") return true;
  try {
    await exportResults(run, out);
    return true;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    say(`error: ${error.message}\nThe results are stored: ${commandLine(`export ${run.id} --out FILE`)}`);
    return false;
  }
}

async function leaveDetached(yard: Taskyard, run: Run, flags: DriveFlags): Promise<number> {
  if (flags.json) printJson(await run.summary());
  else print(run.id);
  const served = (await yard.fleet()).some(({ kind }) => kind === "server");
  say(
    served
      ? `Run ${run.id} is left to the server. To follow it: ${commandLine(`show ${run.id}`)}`
      : `Run ${run.id} is stored, and no server is up. It starts with "${commandLine("serve")}" or "${resumeCommand(run.id, flags.out)}".`,
  );
  return EXIT.ok;
}
