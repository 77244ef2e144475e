import type { ResultSource } from "../files/result-source.ts";
import { checked } from "../shared/config/check.ts";
import { faultError, UsageError } from "../shared/errors.ts";
import type { Json } from "../shared/json.ts";
import type { RunKeys } from "../shared/store/runs/run-keys.ts";
import type { PinnedRun } from "../shared/store/runs/run-spec.ts";
import { readState } from "../shared/store/runs/run-state.ts";
import { pageRows, readRows, type StoredRow } from "../shared/store/runs/script/rows.ts";
import { exportOptionsSchema } from "./call-options.ts";
import type { Lifetime } from "./lifetime.ts";
import { deletedWhileRead, readAhead } from "./read-ahead.ts";
import { withDistilledMarks } from "./report/distilled-rows.ts";
import { readScriptResult } from "./report/script-report.ts";
import { taskSource } from "./report/task-source.ts";
import { withCorrections } from "./review/corrected.ts";
import { labelledRows } from "./review/labelled-rows.ts";

/** A larger page becomes one of V8's large objects, of which it lets tens of megabytes pile up. */
const PAGE_CHARS = 40_000;

export interface ExportOptions {
  /** Only the rows, or the tasks, that failed. */
  failed?: boolean;
  /** Each closed task with its answer, in place of the rows. Any run has these, however its script ended. */
  tasks?: boolean;
  /** The script's own result in place of the rows, with a line for each item of an array. */
  result?: boolean;
  /** The reviewed rows as a labelled file, with a column for each of these fields. `true`: those that were corrected. */
  labels?: boolean | string[];
}

/** Reads what a run has to export: its rows, its tasks, its labels or its script's result. */
export class RunResults {
  readonly #keys: RunKeys;
  readonly #spec: PinnedRun;
  readonly #lifetime: Lifetime;

  constructor(keys: RunKeys, spec: PinnedRun, lifetime: Lifetime) {
    this.#keys = keys;
    this.#spec = spec;
    this.#lifetime = lifetime;
  }

  async source(options: ExportOptions): Promise<ResultSource> {
    const { failed, labels, result, tasks } = checked(exportOptionsSchema, options, "The options");
    if (labels && failed) throw new UsageError("Export either the labels or the failed rows.");
    if (labels && tasks) throw new UsageError("Export either the labels or the tasks.");
    if (result && (failed || labels || tasks))
      throw new UsageError("Export the script's result by itself, without the failed rows, labels or tasks.");
    if (tasks) return taskSource(this.#keys, this.#lifetime, failed);
    return this.#lifetime.use(async () => {
      if (labels) return { kind: "value", plain: true, value: await labelledRows(this.#keys, labels) };
      return result ? this.#scriptResult("no result") : this.#rowsOrResult(failed);
    });
  }

  async *pages(onlyFailed = false): AsyncIterable<StoredRow[]> {
    const { input } = this.#spec;
    if (!input) return;
    const read = (start: number, count: number): Promise<StoredRow[]> =>
      this.#lifetime.use(async () => {
        const page = await readRows(this.#keys, start, count);
        if (page.length === 0) throw deletedWhileRead(this.#keys);
        return withCorrections(this.#keys, await withDistilledMarks(this.#keys, this.#spec, page));
      });
    for await (const [, page] of readAhead(0, input.rows, pageRows(input, PAGE_CHARS), read)) {
      yield onlyFailed ? page.filter(({ status }) => status === "failed") : page;
    }
  }

  async #rowsOrResult(onlyFailed: boolean): Promise<ResultSource> {
    const { rows } = await readState(this.#keys, { result: false });
    if (rows)
      return { kind: "rows", columns: this.#spec.input!.columns, pages: () => this.pages(onlyFailed) };
    if (onlyFailed)
      throw new UsageError(
        `Run "${this.#keys.id}" has no failed rows to export, since it never called mapRows.`,
      );
    return this.#scriptResult("no rows or result");
  }

  async #scriptResult(lacking: string): Promise<ResultSource> {
    const { id } = this.#keys;
    const { result, status } = await readState(this.#keys);
    const value = (await readScriptResult(this.#keys)) ?? result;
    if (value !== null) return { kind: "value", value: JSON.parse(value) as Json };
    throw faultError(
      { problem: `Run "${id}" is ${status}, with ${lacking} to export.` },
      `For its tasks' answers, use "taskyard export ${id} --tasks".`,
    );
  }
}
