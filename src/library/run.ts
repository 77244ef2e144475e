import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ResultSource } from "../files/result-source.ts";
import { UsageError } from "../shared/errors.ts";
import type { Json } from "../shared/json.ts";
import { readClosedTasks } from "../shared/store/closed-tasks.ts";
import { cancelRun, pauseRun } from "../shared/store/control.ts";
import { readWorkers } from "../shared/store/members.ts";
import { pageRows, readRows, type StoredRow } from "../shared/store/rows.ts";
import type { RunKeys } from "../shared/store/run-keys.ts";
import type { PinnedRun, Script } from "../shared/store/run-spec.ts";
import { isActive, readState, readStatus } from "../shared/store/run-state.ts";
import { INTERRUPTED } from "../shared/tasks/outcome.ts";
import { type BackgroundReport, readBackgroundReports } from "./background-report.ts";
import { encodeResults, type OutputFormat } from "./encode-results.ts";
import { RunInspector } from "./inspect/inspector.ts";
import { removeRun } from "./removal.ts";
import { buildReport, type RunReport, type RunSummary } from "./report.ts";
import { type RowResult, rowResult } from "./row-result.ts";
import { readScriptReports, readScriptResult, type ScriptReport } from "./script-report.ts";
import { type TaskReport, taskReport } from "./task-report.ts";

const POLL_MS = 200;

/** This process's part in a run that it drives. */
export interface Driving {
  done: Promise<void>;
  interrupt: AbortController;
}

/** A handle on one run, whichever process drives it. */
export class Run {
  readonly id: string;
  readonly #keys: RunKeys;
  readonly #spec: PinnedRun;
  readonly #driving?: Driving;

  constructor(keys: RunKeys, spec: PinnedRun, driving?: Driving) {
    this.id = keys.id;
    this.#keys = keys;
    this.#spec = spec;
    this.#driving = driving;
  }

  get script(): Script {
    return this.#spec.script;
  }

  /** What the main agent was asked, if this run has a request in place of a script. */
  get request(): string | null {
    return this.#spec.ask?.request ?? null;
  }

  /** Each of its scripts with its outcome, in order: its one script, or all that the main agent wrote. */
  scripts(): Promise<ScriptReport[]> {
    return readScriptReports(this.#keys, this.#spec);
  }

  /** The background tasks that its main agent knows of. Each is a run of its own. */
  backgroundTasks(): Promise<BackgroundReport[]> {
    return readBackgroundReports(this.#keys, this.#spec);
  }

  /** Searches its rows and tasks, and sums them up. */
  get inspect(): RunInspector {
    return new RunInspector(this.#keys, this.#spec);
  }

  async report(): Promise<RunReport> {
    const state = await readState(this.#keys);
    return buildReport(
      this.id,
      this.#spec,
      state,
      state.status === "running" ? await readWorkers(this.#keys.store) : [],
    );
  }

  async summary(): Promise<RunSummary> {
    return (await this.report()).summary;
  }

  /** Resolves when the run has finished or paused or, with the run as it then stands, when `giveUp` aborts. */
  async wait(giveUp?: AbortSignal): Promise<RunSummary> {
    if (giveUp?.aborted) return this.summary();
    if (this.#driving) await Promise.race([this.#driving.done, ...(giveUp ? [once(giveUp, "abort")] : [])]);
    else while (!giveUp?.aborted && isActive(await readStatus(this.#keys))) await sleep(POLL_MS);
    return this.summary();
  }

  /** Yields a report every `intervalMs`, and a last one when the run has finished or paused. */
  async *watch(intervalMs = POLL_MS): AsyncIterable<RunReport> {
    let driven = false;
    const done = this.#driving?.done.finally(() => (driven = true));
    for (;;) {
      const last = driven;
      const report = await this.report();
      yield report;
      if (done ? last : !isActive(report.summary.status)) break;
      await Promise.race([sleep(intervalMs, undefined, { ref: !done }), ...(done ? [done] : [])]);
    }
  }

  /** Starts no more tasks, and stores the replies in flight. `Taskyard.resume` continues. */
  async pause(): Promise<void> {
    if (this.#driving) this.#driving.interrupt.abort();
    else await pauseRun(this.#keys, INTERRUPTED);
  }

  /** Ends the run for good, and aborts its requests in flight. False if it had ended already. */
  async cancel(): Promise<boolean> {
    const before = await cancelRun(this.#keys, this.#spec);
    return isActive(before) || before === "paused";
  }

  delete(): Promise<void> {
    return removeRun({ run: this.#keys, spec: this.#spec });
  }

  /** Every input row with its value or error, in input order. */
  async *results(): AsyncIterable<RowResult> {
    for await (const page of this.#pages()) yield* page.map(rowResult);
  }

  /** The closed tasks among `count` call numbers from `firstSeq`. */
  async tasks(firstSeq: number, count: number): Promise<TaskReport[]> {
    return (await readClosedTasks(this.#keys, firstSeq, count)).map((task) => taskReport(this.id, task));
  }

  /** Writes the results as `--out` does, in the format of the file's extension. */
  async export(path: string, { failed = false } = {}): Promise<{ count: number; cutCells: number }> {
    const { writeResults } = await import("../files/write-results.ts");
    return writeResults(path, await this.#resultSource(failed));
  }

  /** Copies the files that the run has written into a folder, and returns their paths. */
  async exportFiles(folder: string, { overwrite = false } = {}): Promise<string[]> {
    const { exportFiles } = await import("../shared/workspace/export-files.ts");
    return exportFiles(this.#keys, folder, overwrite);
  }

  /** The content of such a file, to stream elsewhere. */
  async encode(format: OutputFormat, { failed = false } = {}): Promise<AsyncIterable<string | Uint8Array>> {
    return encodeResults(format, await this.#resultSource(failed));
  }

  async #resultSource(onlyFailed: boolean): Promise<ResultSource> {
    const { rows, result, status } = await readState(this.#keys);
    if (rows)
      return { kind: "rows", columns: this.#spec.input!.columns, pages: () => this.#pages(onlyFailed) };
    if (onlyFailed)
      throw new UsageError(`Run "${this.id}" has no failed rows to export, since it never called mapRows.`);
    const value = (await readScriptResult(this.#keys)) ?? result;
    if (value !== null) return { kind: "value", value: JSON.parse(value) as Json };
    throw new UsageError(`Run "${this.id}" is ${status}, with no rows or result to export.`);
  }

  async *#pages(onlyFailed = false): AsyncIterable<StoredRow[]> {
    const { input } = this.#spec;
    if (!input) return;
    const count = pageRows(input);
    for (let start = 0; start < input.rows; start += count) {
      const page = await readRows(this.#keys, start, Math.min(count, input.rows - start));
      if (page.length === 0)
        throw new UsageError(`Run "${this.id}" was deleted while its rows were being read.`);
      yield onlyFailed ? page.filter(({ status }) => status === "failed") : page;
    }
  }
}
