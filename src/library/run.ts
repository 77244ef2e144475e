import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { OutputFormat } from "../files/write-results.ts";
import { checked } from "../shared/config/check.ts";
import type { Json } from "../shared/json.ts";
import { readClosedTasks } from "../shared/store/runs/tasks/closed-tasks.ts";
import { cancelRun, pauseRun } from "../shared/store/runs/control.ts";
import { readWorkers } from "../shared/store/fleet/members.ts";
import type { RunKeys } from "../shared/store/runs/run-keys.ts";
import type { PinnedRun, Script } from "../shared/store/runs/run-spec.ts";
import { isActive, isUnfinished, readState, readStatus } from "../shared/store/runs/run-state.ts";
import { INTERRUPTED } from "../shared/tasks/outcome.ts";
import { listApprovals } from "./approvals.ts";
import { type BackgroundReport, readBackgroundReports } from "./report/background-report.ts";
import { cancelBatches } from "./batches.ts";
import * as schemas from "./call-options.ts";
import type { DistillEstimate, DistillOptions } from "./distill/estimate.ts";
import type { Driving } from "./host/driving.ts";
import { RunInspector } from "./inspect/inspector.ts";
import type { Lifetime } from "./lifetime.ts";
import { removeRun } from "./removal.ts";
import { buildReport, type RunReport, type RunSummary } from "./report/run-report.ts";
import { type RowResult, rowResult } from "./report/row-result.ts";
import { type AccuracyEstimate, readEstimate } from "./review/random-review.ts";
import { correctRow, keepHolds, type ReviewOptions, rowsToReview, undoReview } from "./review/review-rows.ts";
import { type EventOptions, eventOptionsSchema, eventsOf, POLL_MS, type RunEvent } from "./run-events.ts";
import { type ExportOptions, RunResults } from "./run-results.ts";
import { readScriptReports, type ScriptReport } from "./report/script-report.ts";
import { withExamples } from "./report/task-examples.ts";
import { type TaskReport, taskReport } from "./report/task-report.ts";
import type { LabelCheck } from "./score/labels.ts";
import type { Score, ScoreOptions } from "./score/score-run.ts";

const OPTIONS = "The options";

/** What a handle needs of the process that made it. */
interface RunHost {
  directory: string;
  /** Drives the run from here, unless another process does. */
  resume: () => Promise<Run>;
}

/** A handle on one run, whichever process drives it. */
export class Run {
  readonly id: string;
  readonly #keys: RunKeys;
  readonly #spec: PinnedRun;
  readonly #lifetime: Lifetime;
  readonly #directory: string;
  readonly #resume: () => Promise<Run>;
  readonly #driving?: Driving;
  #labelCheck?: LabelCheck;

  constructor(
    keys: RunKeys,
    spec: PinnedRun,
    lifetime: Lifetime,
    { directory, resume }: RunHost,
    driving?: Driving,
  ) {
    this.#resume = resume;
    this.id = keys.id;
    this.#keys = keys;
    this.#spec = spec;
    this.#lifetime = lifetime;
    this.#directory = directory;
    this.#driving = driving;
  }

  /** The script that it was started with. */
  get script(): Script {
    return this.#spec.script;
  }

  /** What the main agent was asked, if this run has a request in place of a script. */
  get request(): string | null {
    return this.#spec.ask?.request ?? null;
  }

  /** Each of its scripts with its outcome, in order: its one script, or all that the main agent wrote. */
  scripts(): Promise<ScriptReport[]> {
    return this.#lifetime.use(() => readScriptReports(this.#keys, this.#spec));
  }

  /** The background tasks that its main agent knows of. Each is a run of its own. */
  backgroundTasks(): Promise<BackgroundReport[]> {
    return this.#lifetime.use(() => readBackgroundReports(this.#keys, this.#spec));
  }

  /** Searches its rows and tasks, and sums them up. */
  get inspect(): RunInspector {
    return new RunInspector(this.#keys, this.#spec, this.#lifetime);
  }

  /** Its state now: the summary, each role's counts, failures by cause, and notices. */
  report(): Promise<RunReport> {
    return this.#lifetime.use(async () => {
      const state = await readState(this.#keys);
      const workers = state.status === "running" ? await readWorkers(this.#keys.store) : [];
      const report = buildReport(this.id, this.#spec, state, workers);
      if (state.status === "running") report.notices.push(...(await this.#labelNotices()));
      return report;
    });
  }

  /** Its state now, as `--json` prints it. */
  async summary(): Promise<RunSummary> {
    return (await this.report()).summary;
  }

  /** Resolves when the run has finished or paused or, with the run as it then stands, when `giveUp` aborts. */
  wait(giveUp?: AbortSignal): Promise<RunSummary> {
    return this.#lifetime.use(async () => {
      if (checked(schemas.giveUpSchema, giveUp, "giveUp")?.aborted) return this.summary();
      if (this.#driving) await Promise.race([this.#driving.done, ...(giveUp ? [once(giveUp, "abort")] : [])]);
      else {
        while (!giveUp?.aborted && isActive(await readStatus(this.#keys)))
          await sleep(POLL_MS, undefined, { signal: this.#lifetime.closed });
      }
      const report = await this.report();
      if (!giveUp?.aborted) await this.#checkStop(report);
      return report.summary;
    });
  }

  /** What happens in the run, up to `end`. Only a handle that drives the run gets `log` and `script`. */
  events<Type extends RunEvent["type"] = RunEvent["type"]>(
    options: EventOptions<Type> = {},
  ): AsyncIterable<Extract<RunEvent, { type: Type }>> {
    const watched = {
      driving: this.#driving,
      closed: this.#lifetime.closed,
      report: () => this.report(),
      approvals: () => this.#lifetime.use(() => listApprovals(this.#keys.store, { runId: this.id })),
      checkStop: (report: RunReport) => this.#checkStop(report),
    };
    const events = eventsOf(watched, checked(eventOptionsSchema, options, OPTIONS));
    return events as AsyncIterable<Extract<RunEvent, { type: Type }>>;
  }

  /** Starts no more tasks, and stores the replies in flight. `Taskyard.resume` continues. */
  pause(): Promise<void> {
    return this.#lifetime.use(async () => {
      if (this.#driving?.ended.aborted === false) this.#driving.interrupt.abort();
      else await pauseRun(this.#keys, INTERRUPTED);
    });
  }

  /**
   * Ends the run for good, and aborts its requests in flight. False if it had ended already. Batches that are out are
   * cancelled first, which can take minutes, and what they have finished is kept.
   */
  async cancel(): Promise<boolean> {
    if (this.#spec.batch && (await this.#lifetime.use(() => cancelBatches(this.#keys, this.#resume))))
      return true;
    const before = await this.#lifetime.use(() => cancelRun(this.#keys, this.#spec));
    return isUnfinished(before);
  }

  /** Removes a run that is not queued or running. */
  delete(): Promise<void> {
    return this.#lifetime.use(() => removeRun({ run: this.#keys, spec: this.#spec }));
  }

  /** Every input row with its value or error, in input order. */
  async *results(): AsyncIterable<RowResult> {
    for await (const page of this.#results().pages()) yield* page.map(rowResult);
  }

  /** Answers that nobody has checked, the most doubtful first, for a person to pass to `correct`. */
  review(options: ReviewOptions = {}): Promise<RowResult[]> {
    return this.#lifetime.use(() => rowsToReview(this.#keys, this.#spec, this.#directory, options));
  }

  /** Holds rows for a reviewer for three more minutes, and returns those that nobody else has. `[]` frees all of theirs. */
  holdRows(reviewer: string, rows: number[]): Promise<number[]> {
    return this.#lifetime.use(() => keepHolds(this.#keys, this.#spec, reviewer, rows));
  }

  /** Stores the right value of each field beside the model's answer. With no fields, it confirms the answer. */
  correct(row: number, values: Record<string, Json>): Promise<RowResult> {
    return this.#lifetime.use(() => correctRow(this.#keys, this.#spec, row, values));
  }

  /** Forgets a row's corrections, and that it was checked. */
  undoCorrection(row: number): Promise<RowResult> {
    return this.#lifetime.use(() => undoReview(this.#keys, this.#spec, row));
  }

  /** How often its answers are right, from the rows that were reviewed at random. `null` if none were drawn. */
  estimateAccuracy(): Promise<AccuracyEstimate | null> {
    return this.#lifetime.use(() => readEstimate(this.#keys, this.#spec));
  }

  /** The closed tasks among `count` call numbers from `firstSeq`. The numbers start at 1. */
  async tasks(firstSeq: number, count: number): Promise<TaskReport[]> {
    checked(schemas.taskRangeSchema, { firstSeq, count }, "The range of tasks");
    return this.#lifetime.use(async () => {
      const tasks = await readClosedTasks(this.#keys, firstSeq, count);
      return withExamples(
        this.#keys,
        tasks.map((task) => taskReport(this.id, task)),
      );
    });
  }

  /** How often its answers match the labels. */
  score(options: ScoreOptions = {}): Promise<Score> {
    return this.#lifetime.use(async () => {
      const { scoreRun } = await import("./score/score-run.ts");
      return scoreRun(this.#keys, this.#spec, checked(schemas.scoreOptionsSchema, options, OPTIONS));
    });
  }

  /** What a role's `distill` would have saved on this run, at several levels of agreement. It calls no model. */
  distill(options: DistillOptions = {}): Promise<DistillEstimate> {
    return this.#lifetime.use(async () => {
      const { estimateDistilling } = await import("./distill/estimate.ts");
      const given = checked(schemas.distillOptionsSchema, options, OPTIONS);
      return estimateDistilling(this.#keys, this.#spec, given, this.#lifetime.closed);
    });
  }

  /** Writes the results as `--out` does, in the format of the file's extension. */
  async export(path: string, options: ExportOptions = {}): Promise<{ count: number; cutCells: number }> {
    const { writeResults } = await import("../files/write-results.ts");
    return writeResults(checked(schemas.nameSchema, path, "The path"), await this.#results().source(options));
  }

  /** The content of such a file, to stream elsewhere. */
  async encode(
    format: OutputFormat,
    options: ExportOptions = {},
  ): Promise<AsyncIterable<string | Uint8Array>> {
    const { encodeResults } = await import("../files/write-results.ts");
    return encodeResults(format, await this.#results().source(options));
  }

  /** Copies the files that the run has written into a folder, and returns their paths. */
  async exportFiles(folder: string, options: { overwrite?: boolean } = {}): Promise<string[]> {
    checked(schemas.nameSchema, folder, "The folder");
    const { overwrite } = checked(schemas.exportFilesOptionsSchema, options, OPTIONS);
    const { exportFiles } = await import("../shared/workspace/export-files.ts");
    return this.#lifetime.use(() => exportFiles(this.#keys, folder, overwrite));
  }

  async #labelNotices(): Promise<string[]> {
    const labels = this.#spec.input?.labels;
    if (!labels) return [];
    this.#labelCheck ??= new (await import("./score/labels.ts")).LabelCheck(this.#keys, labels);
    return this.#labelCheck.notices();
  }

  /** A run that `close` has left active must not pass for one that has stopped. */
  async #checkStop({ summary }: RunReport): Promise<void> {
    await this.#driving?.done;
    if (isActive(summary.status)) this.#lifetime.checkOpen();
  }

  #results(): RunResults {
    return new RunResults(this.#keys, this.#spec, this.#lifetime);
  }
}
