import { createInterface } from "node:readline/promises";
import { failedTickets } from "../../display/workflow-counts.ts";
import { type BacklogEstimate, type SyncReport, UsageError, type WorkflowHandle } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { onStopSignal } from "../signals.ts";
import { surviveStrayErrors } from "../stray-errors.ts";
import { print, printJson, say } from "../terminal.ts";
import { dryRunLines, dryRunText, syncLines } from "../view/workflow.ts";

interface SyncFlags extends ProjectFlags {
  dryRun?: boolean;
  limit?: number;
  yes?: boolean;
  json?: boolean;
}

async function confirm({ message }: BacklogEstimate, { yes }: SyncFlags): Promise<boolean> {
  say(message);
  if (yes || !process.stdin.isTTY || !process.stderr.isTTY) return true;
  using lines = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question.
  return /^y/i.test(await lines.question("Run them? [y/N] ").catch(() => ""));
}

function exitCodeOf({ interrupted, pollError, status }: SyncReport): number {
  if (interrupted) return EXIT.interrupted;
  if (pollError !== null) return EXIT.failed;
  if (status.paused) return EXIT.paused;
  return failedTickets(status) + status.backlog.outbox > 0 ? EXIT.partial : EXIT.ok;
}

async function dryRun(
  workflow: WorkflowHandle,
  { limit, json }: SyncFlags,
  signal: AbortSignal,
): Promise<number> {
  const report = await workflow.dryRun({ limit, signal }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!report || signal.aborted) return EXIT.interrupted;
  if (json) printJson(report);
  else if (report.tickets.length > 0) print(dryRunText(report));
  dryRunLines(report).forEach(say);
  if (report.pollError !== null) return EXIT.failed;
  return report.tickets.some((ticket) => "error" in ticket) ? EXIT.partial : EXIT.ok;
}

export async function action(name: string, flags: SyncFlags): Promise<number> {
  if (flags.limit !== undefined && !flags.dryRun)
    throw new UsageError("--limit is for a dry run. Add --dry-run.");
  const stop = new AbortController();
  onStopSignal(() => stop.abort());
  surviveStrayErrors(say);
  await using yard = await openTaskyard(flags);
  const workflow = await yard.workflow(name);
  if (flags.dryRun) return await dryRun(workflow, flags, stop.signal);

  const report = await workflow.sync({
    signal: stop.signal,
    onEstimate: (estimate) => confirm(estimate, flags),
  });
  if (flags.json) printJson(report);
  syncLines(report).forEach(say);
  return exitCodeOf(report);
}
