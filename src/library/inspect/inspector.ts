import type { RunKeys } from "../../shared/store/run-keys.ts";
import type { PinnedRun } from "../../shared/store/run-spec.ts";
import { type RowPage, type RowQuery, searchRows } from "./row-search.ts";
import { readSpread, type Spread } from "./spread.ts";
import { type AnyTask, readTask, searchTasks, type TaskPage, type TaskQuery } from "./task-search.ts";
import { readTimeline, type Timeline } from "./timeline.ts";

/** Looks into a run. Each call does a bounded amount of work, however large the run is. */
export class RunInspector {
  readonly #run: RunKeys;
  readonly #spec: PinnedRun;

  constructor(run: RunKeys, spec: PinnedRun) {
    this.#run = run;
    this.#spec = spec;
  }

  rows(query: RowQuery = {}): Promise<RowPage> {
    return searchRows(this.#run, this.#spec.input, query);
  }

  tasks(query: TaskQuery = {}): Promise<TaskPage> {
    return searchTasks(this.#run, this.#spec.input, query);
  }

  task(seq: number): Promise<AnyTask | undefined> {
    return readTask(this.#run, seq);
  }

  spread(): Promise<Spread> {
    return readSpread(this.#run);
  }

  timeline(): Promise<Timeline> {
    return readTimeline(this.#run);
  }
}
