import { Batcher } from "../shared/batcher.ts";
import { RunBudget } from "../shared/gateway/run-budget.ts";
import type { RunKeys } from "../shared/store/runs/run-keys.ts";
import type { PinnedRun } from "../shared/store/runs/run-spec.ts";
import { saveTaskCheckpoints, type TaskCheckpoint } from "../shared/store/runs/tasks/checkpoints.ts";
import {
  type Closing,
  type Report,
  type RunStanding,
  sendReport,
} from "../shared/store/runs/tasks/claims.ts";
import type { Pause } from "../shared/tasks/outcome.ts";
import { addUsage, noUsage, type Usage } from "../shared/tasks/usage.ts";
import { ArraySet } from "./array-set.ts";

const CHECKPOINTS_PER_WRITE = 100;

/** One thing that a task has to report to its run. An empty one only asks how the run stands. */
export interface TaskUpdate {
  paid?: { role: string; usage: Usage };
  closing?: Closing;
  handedBack?: Report["handedBack"][number];
  /** The fingerprint of a task that a fallback has replied to. */
  fellBack?: string;
  pause?: Pause;
  waiting?: string;
}

/** Shared by the clients, so that a new client of a run never repeats the number of an old one's report. */
let reportNumber = 0;

/** A worker's client of one run. It batches the reports and checkpoints of all that run's tasks. */
export class RunClient {
  readonly run: RunKeys;
  readonly spec: PinnedRun;
  readonly worker: string;
  readonly budget: RunBudget;
  /** Told how the run stands after every report. */
  readonly listeners = new ArraySet<{ onStanding(standing: RunStanding): void }>();
  readonly #reports = new Batcher((updates: TaskUpdate[]) => this.#send(updates));
  readonly #checkpoints = new Batcher(
    (batch: TaskCheckpoint[]) =>
      saveTaskCheckpoints(this.run, { uid: this.spec.uid, worker: this.worker }, batch),
    CHECKPOINTS_PER_WRITE,
  );

  constructor(run: RunKeys, spec: PinnedRun, worker: string) {
    this.run = run;
    this.spec = spec;
    this.worker = worker;
    this.budget = new RunBudget(run, { simulated: spec.simulated, flush: () => this.report({}) });
  }

  /** Resolves once it is stored: to true if it closed a task. */
  report(update: TaskUpdate): Promise<boolean> {
    return this.#reports.add(update);
  }

  /** Resolves to false if the task is no longer this worker's. */
  saveCheckpoint(checkpoint: TaskCheckpoint): Promise<boolean> {
    return this.#checkpoints.add(checkpoint);
  }

  async #send(updates: TaskUpdate[]): Promise<boolean[]> {
    const report: Report = { usage: Object.create(null) as Report["usage"], closings: [], handedBack: [] };
    for (const { paid, closing, handedBack, fellBack, pause, waiting } of updates) {
      if (paid) addUsage((report.usage[paid.role] ??= noUsage()), paid.usage);
      if (closing) report.closings.push(closing);
      if (handedBack) report.handedBack.push(handedBack);
      if (fellBack) (report.fellBack ??= []).push(fellBack);
      report.pause ??= pause;
      report.waiting ??= waiting;
    }
    const reporter = { worker: this.worker, uid: this.spec.uid, number: ++reportNumber };
    const { counted, ...standing } = await sendReport(this.run, reporter, report);
    for (const listener of this.listeners.values()) listener.onStanding(standing);
    let closings = 0;
    return updates.map(({ closing }) => closing !== undefined && counted[closings++]!);
  }
}
