import type { Config } from "../../shared/config/resolve.ts";
import { wait } from "../../shared/gateway/waits.ts";
import { BatchStore, type Standing } from "../../shared/store/runs/batches/batch-store.ts";
import { goesLive, readBatchedSeqs } from "../../shared/store/runs/batches/parked-tasks.ts";
import { cancelRun } from "../../shared/store/runs/control.ts";
import type { Lease } from "../../shared/store/runs/lease.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import type { TaskRef } from "../../shared/store/runs/tasks/open-tasks.ts";
import { PauseError } from "../pause-error.ts";
import { BatchSender } from "./batch-sender.ts";

/** Tasks are woken only so many at a time, so that another run's task never waits long in the queue. */
const MOST_AWAKE = 2000;
/** Slow tools in some tasks keep the others' requests from going out no longer than this. */
const MOST_GATHER_MS = 60_000;
/** The first look at an idle driver may have raced with a task that was parking. */
const IDLE_LOOKS = 2;
const STEP_MS = 50;
/** Someone is waiting for a cancel, so it doesn't outwait an outage. */
const MOST_FAILURES_TO_CANCEL = 4;
const CANCELLING = "Waiting for the provider to cancel the run's batches. What they have finished is kept.";

export interface BatchJob {
  lease: Lease;
  spec: RunSpec;
  config: Config;
}

/** How the script's side of the run stands. */
export interface Dispatch {
  /** It has nothing to open or release, and no tool at work. */
  isIdle: boolean;
  /** The tasks that it believes to be open. */
  openCount: number;
  /** It will pause for failures, once what is paid for is in. */
  isFailing: boolean;
}

/**
 * What a script's driver does differently in a batch run. The driver calls `advance` on each of its rounds, and the
 * calls to the provider, which can be slow, are made beside it.
 */
export class BatchDriver {
  readonly #job: BatchJob;
  readonly #store: BatchStore;
  readonly #sender: BatchSender;
  readonly #stop = new AbortController();
  #working: Promise<void> | undefined;
  #error: { cause: unknown } | undefined;
  #standing!: Standing;
  /** It is loading or sending batches, which the sender may not count yet. */
  #isAtWork = true;
  /** Just before `#standing` was read, so that it may lack their replies. */
  #hadBatches = true;
  #isFailing = false;
  #idleLooks = 0;
  #gatheringSince: number | undefined;
  #liveAreDone = false;
  /** `null` until an earlier owner's has been replaced. */
  #notice: string | null | undefined = null;

  constructor(job: BatchJob) {
    this.#job = job;
    this.#store = new BatchStore(job.lease);
    this.#sender = new BatchSender(job, this.#store, this.#signal);
  }

  /** Call it once the script has been replayed. */
  async start(hasScriptEnded: boolean): Promise<void> {
    await this.#store.setScriptEnded(hasScriptEnded);
    this.#standing = await this.#store.wake(0);
    this.#working = this.#work().catch((cause: unknown) => void (this.#error = { cause }));
  }

  get isCancelling(): boolean {
    return this.#standing.isCancelling;
  }

  /** Something that is paid for has yet to reach the journal. */
  get isBusy(): boolean {
    const { awake, replied } = this.#standing;
    return this.#hadBatches || this.#hasBatches || (replied > 0 && awake > 0);
  }

  /** Tasks are on the move, so the driver should look again soon. */
  get isGathering(): boolean {
    return this.#idleLooks < IDLE_LOOKS;
  }

  /** Until the tasks that go live have ended, no other is opened. */
  mayOpen(
    tasks: { backlogCount: number; some(test: typeof goesLive): boolean },
    heldCount: number,
  ): typeof goesLive | undefined {
    if (this.#liveAreDone || this.#standing.mode === "off") return undefined;
    if (heldCount === 0 && tasks.some(goesLive)) return goesLive;
    this.#liveAreDone = tasks.backlogCount > 0;
    return undefined;
  }

  /** False once the run has been told to finish live. */
  get isOn(): boolean {
    return this.#standing.mode !== "off";
  }

  get isAllParked(): boolean {
    return this.#standing.awake === 0;
  }

  parkedSeqs(): Promise<number[]> {
    return readBatchedSeqs(this.#job.lease.run);
  }

  /** Returns the tasks that have been woken, which need jobs. */
  async advance({ isIdle, openCount, isFailing }: Dispatch): Promise<TaskRef[]> {
    if (this.#error) throw this.#error.cause;
    const hadBatches = this.#hasBatches;
    const { woken, ...standing } = await this.#store.wake(MOST_AWAKE);
    this.#hadBatches = hadBatches;
    if (standing.mode !== this.#standing.mode) this.#sender.pollNow();
    const isStill =
      isIdle && standing.awake === 0 && (standing.mode === "stopping" || openCount === standing.open);
    this.#idleLooks = isStill ? this.#idleLooks + 1 : 0;
    this.#standing = standing;
    this.#isFailing = isFailing;
    return woken;
  }

  /** From now on batches are cancelled, and only what they have finished is read. */
  async windUp(): Promise<void> {
    await this.#store.setScriptEnded(true);
  }

  /** Call it once nothing is busy after `windUp`. */
  async cancelIfAsked(): Promise<void> {
    if (this.isCancelling) await cancelRun(this.#job.lease.run, this.#job.spec);
  }

  /** Batches that are out stay out, for the next owner. */
  async close(): Promise<void> {
    this.#stop.abort();
    await this.#working;
    await this.#sender.close();
  }

  get #hasBatches(): boolean {
    return this.#isAtWork || this.#sender.count > 0;
  }

  get #signal(): AbortSignal {
    return AbortSignal.any([this.#stop.signal, this.#job.lease.signal]);
  }

  async #work(): Promise<void> {
    const signal = this.#signal;
    try {
      await this.#sender.load();
      this.#isAtWork = false;
      while (!signal.aborted) {
        await this.#step();
        await wait(STEP_MS, signal);
      }
    } catch (error) {
      if (error instanceof PauseError) await this.#job.lease.write({ pause: error.pause });
      else if (!signal.aborted) throw error;
    }
  }

  async #step(): Promise<void> {
    const sender = this.#sender;
    if (await sender.poll(this.#standing.mode === "on")) this.#idleLooks = 0;
    if (this.isCancelling && sender.failures >= MOST_FAILURES_TO_CANCEL) {
      const message = `${sender.notice} Cancel the run again later, or delete it and leave its batches there.`;
      throw new PauseError({ reason: "config", message });
    }
    await this.#sendIfDue();
    const notice = this.isCancelling ? (sender.notice ?? CANCELLING) : sender.notice;
    if (notice !== this.#notice) await this.#job.lease.write({ fields: { batchWaiting: notice ?? "" } });
    this.#notice = notice;
  }

  async #sendIfDue(): Promise<void> {
    const sender = this.#sender;
    const { mode, parked } = this.#standing;
    const now = performance.now();
    if (mode === "stopping" || parked <= sender.requestsOut) return void (this.#gatheringSince = undefined);
    if (mode === "off") return sender.dismiss();
    const isDue = !this.isGathering || now - (this.#gatheringSince ??= now) > MOST_GATHER_MS;
    if (!isDue || this.#isFailing || now < sender.readyAt) return;
    this.#isAtWork = true;
    if (await sender.send().finally(() => (this.#isAtWork = false))) this.#gatheringSince = undefined;
  }
}
