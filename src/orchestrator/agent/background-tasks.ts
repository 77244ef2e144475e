import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { startOf } from "../../shared/clip.ts";
import { mutex } from "../../shared/mutex.ts";
import { cancelRun } from "../../shared/store/runs/control.ts";
import { spentUsd } from "../../shared/store/runs/counts.ts";
import type { RunView } from "../../shared/store/runs/lease.ts";
import { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { readSpec, RunNotFoundError } from "../../shared/store/runs/run-spec.ts";
import {
  isActive,
  readNote,
  readState,
  readStatus,
  type RunState,
} from "../../shared/store/runs/run-state.ts";
import { stageSnapshotsOf } from "../../shared/store/runs/files/snapshots.ts";
import { Staging } from "../../shared/store/runs/staging.ts";
import type { BackgroundTask, Thread } from "../../shared/store/runs/script/thread.ts";
import { digest } from "../../shared/tasks/fingerprint.ts";
import type { Ownership } from "../ownership.ts";
import { maxTasksOf, taskCapPause } from "../script/task-cap.ts";
import { delegation } from "./script-session.ts";

const DESCRIPTION_CHARS = 200;
/** Of what is left of the run's cost cap. */
const COST_SHARE = 0.25;

const POLL_MS = 50;
const SETTLE_POLLS = 60;

/** About to start, or to finish. A short wait then keeps a quick turn from ending before the task has moved. */
function isBetweenSteps({ status, counts }: RunState): boolean {
  return isActive(status) && counts.roles.values().every(({ running }) => running === 0);
}

function costShareUsd({ budget, counts }: RunView): number | undefined {
  if (budget.maxCostUsd === undefined) return undefined;
  return Math.max(0, budget.maxCostUsd - spentUsd(counts)) * COST_SHARE;
}

/**
 * The tasks that the main agent has started as runs of their own, in this turn or an earlier one. Each has the roles,
 * approval rules and workspace that its turn pinned, and its budget is taken out of that turn's.
 */
export class BackgroundTasks {
  readonly all: BackgroundTask[];
  readonly #ownership: Ownership;
  readonly #thread: Thread | undefined;
  readonly #mutex = mutex();

  static async open(ownership: Ownership, thread: Thread | undefined): Promise<BackgroundTasks> {
    const all =
      (await readNote<BackgroundTask[]>(ownership.lease.run, "background")) ??
      (await thread?.backgroundTasks());
    const tasks = new BackgroundTasks(ownership, thread, all ?? []);
    await Promise.all(tasks.all.map(({ id }) => tasks.stateOf(id)));
    return tasks;
  }

  private constructor(ownership: Ownership, thread: Thread | undefined, all: BackgroundTask[]) {
    this.#ownership = ownership;
    this.#thread = thread;
    this.all = all;
  }

  /** Resolves to the task's id, or to `undefined` if the run stops first. The same `key` starts nothing new. */
  start(key: string, role: string, description: string): Promise<string | undefined> {
    const { lease, spec } = this.#ownership;
    const id = `${lease.run.id}-${hash("sha256", `${spec.uid} ${key}`).slice(0, 8)}`;
    return this.#mutex(async () => {
      const task =
        this.all.find((known) => known.id === id) ??
        (await this.#charge({
          id,
          role,
          description: startOf(description, DESCRIPTION_CHARS).toWellFormed(),
        }));
      if (!task) return undefined;
      await this.#thread?.saveBackgroundTasks(lease.run.id, this.all);
      if (!(await readStatus(this.#runOf(id)))) await this.#create(task, description);
      await this.stateOf(id);
      return id;
    });
  }

  /** `undefined` if its run has been deleted. If the run is active, this also makes sure that it is being driven. */
  async stateOf(id: string): Promise<RunState | undefined> {
    try {
      let state = await readState(this.#runOf(id));
      if (isActive(state.status)) await this.#ownership.onBackground?.(id);
      for (let polls = 0; polls < SETTLE_POLLS && isBetweenSteps(state); polls++) {
        await sleep(POLL_MS);
        state = await readState(this.#runOf(id));
      }
      return state;
    } catch (error) {
      if (error instanceof RunNotFoundError) return undefined;
      throw error;
    }
  }

  async cancel(id: string): Promise<void> {
    const run = this.#runOf(id);
    if (await readStatus(run)) await cancelRun(run, await readSpec(run));
  }

  #runOf(id: string): RunKeys {
    return new RunKeys(this.#ownership.lease.run.store, id);
  }

  async #charge(wanted: BackgroundTask): Promise<BackgroundTask | undefined> {
    const { lease, spec } = this.#ownership;
    const view = await lease.write({});
    const maxTasks = maxTasksOf(view.budget, spec.input);
    if (view.status !== "running" || view.counts.charged >= maxTasks) {
      if (view.status === "running") await lease.write({ pause: taskCapPause(maxTasks) });
      return undefined;
    }
    const task = { ...wanted, maxCostUsd: costShareUsd(view) };
    const fields: Record<string, string> = { background: JSON.stringify([...this.all, task]) };
    if (task.maxCostUsd !== undefined)
      fields.budget = JSON.stringify({
        ...view.budget,
        maxCostUsd: view.budget.maxCostUsd! - task.maxCostUsd,
      });
    await lease.write({ fields, charged: 1 });
    this.all.push(task);
    return task;
  }

  async #create({ id, role, maxCostUsd }: BackgroundTask, description: string): Promise<void> {
    const { lease, spec } = this.#ownership;
    const { uid: _uid, createdAt: _createdAt, ask: _ask, ...pinned } = spec;
    const script = { code: delegation(description, role), name: "background task" };
    const interpreter = { ...spec.interpreter, subagents: true };
    // The same background task in a retry finds this one's tool calls, and no other task does.
    const callLog = digest([spec.callLog ?? spec.uid, this.all.findIndex((task) => task.id === id), role]);
    const staging = new Staging(this.#runOf(id));
    try {
      await stageSnapshotsOf(staging, lease.run);
      await staging.create(
        { ...pinned, script, interpreter, input: null, callLog },
        { maxTasks: 1, maxCostUsd },
      );
    } catch (error) {
      await staging.discard();
      throw error;
    }
  }
}
