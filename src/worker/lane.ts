import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "bullmq";
import type { Role } from "../shared/config/roles.ts";
import { JobSource } from "../shared/store/job-source.ts";
import type { Store } from "../shared/store/store.ts";
import type { LaneGate } from "./lane-gate.ts";
import type { Slots } from "./slots.ts";

const MAX_FETCH = 256;
const AFTER_ERROR_MS = 250;

/** What becomes of a job: it is done with, or another worker should have it. */
export type JobEnd = "finished" | "handed back";

export interface LaneOptions {
  store: Store;
  queueName: string;
  role: Role;
  slots: Slots;
  gate: LaneGate;
  /** Ends the fetching. Jobs already taken go on. */
  stop: AbortSignal;
  /** Is given one slot with the job, and gives it back. */
  handle: (job: Job) => Promise<JobEnd>;
  onError: (error: unknown) => void;
}

/** Feeds a worker from one queue. It takes a job only when there is a free slot, and its gate allows one. */
export class Lane {
  readonly #options: LaneOptions;
  readonly #source: JobSource;
  readonly #inFlight = new Set<Promise<void>>();
  readonly #fetching: Promise<void>;
  #listening = false;
  #wake = (): void => {};
  #jobEnded = false;

  constructor(options: LaneOptions) {
    this.#options = options;
    this.#source = new JobSource(options.store, options.queueName);
    options.stop.addEventListener("abort", () => this.#wake());
    this.#fetching = this.#fetchUntilStopped();
  }

  async tend(): Promise<void> {
    await Promise.all([this.#source.tend(), this.#source.limitConcurrency(this.#options.role.concurrency)]);
  }

  /** Resolves once the lane has stopped and its last job has ended. */
  async drained(): Promise<void> {
    await this.#fetching;
    await Promise.all(this.#inFlight);
  }

  close(): Promise<void> {
    return this.#source.close();
  }

  async #fetchUntilStopped(): Promise<void> {
    const { stop, role, onError } = this.#options;
    await this.#source.limitConcurrency(role.concurrency).catch(onError);
    // Asking for more than there is costs a call each, so the number follows what the queue last gave.
    let wanted = 1;
    while (!stop.aborted) {
      try {
        this.#jobEnded = false;
        const { taken, exhausted } = await this.#fetch(wanted);
        wanted = exhausted ? Math.max(2, taken) : Math.min(MAX_FETCH, Math.max(wanted, taken * 4));
        if (exhausted && !this.#jobEnded && !stop.aborted) await this.#untilWork();
      } catch (error) {
        onError(error);
        await sleep(AFTER_ERROR_MS);
      }
    }
  }

  async #fetch(wanted: number): Promise<{ taken: number; exhausted: boolean }> {
    const { slots, gate, stop } = this.#options;
    const free = await slots.take(wanted);
    let taken = 0;
    let waitMs = 0;
    try {
      if (stop.aborted) return { taken, exhausted: true };
      const permits = await gate.take(free);
      waitMs = permits.waitMs;
      const { jobs, exhausted } = await this.#source.take(permits.granted);
      taken = jobs.length;
      for (const job of jobs) this.#start(job);
      if (taken < permits.granted) await gate.giveBack(permits.granted - taken);
      return { taken, exhausted };
    } finally {
      slots.give(free - taken);
      if (waitMs > 0) await sleep(waitMs, undefined, { signal: stop }).catch(() => {});
    }
  }

  /** A wait on the queue can't be called off, so one that is left over from an earlier call serves this one too. */
  #untilWork(): Promise<void> {
    if (!this.#listening) void this.#listen();
    return new Promise((resolve) => (this.#wake = resolve));
  }

  async #listen(): Promise<void> {
    this.#listening = true;
    await this.#source.untilWork().catch(() => sleep(AFTER_ERROR_MS, undefined, { ref: false }));
    this.#listening = false;
    this.#wake();
  }

  #start(job: Job): void {
    const work = this.#work(job).finally(() => this.#inFlight.delete(work));
    this.#inFlight.add(work);
  }

  async #work(job: Job): Promise<void> {
    const { handle, onError, role } = this.#options;
    const end = await handle(job).catch((error: unknown): JobEnd => {
      // Its task is still open, so its run gives it another job shortly.
      onError(error);
      return "finished";
    });
    await (end === "finished" ? this.#source.finish(job) : this.#source.handBack(job));
    if (role.concurrency === undefined) return;
    // BullMQ doesn't announce that a queue at its concurrency limit has room again.
    this.#jobEnded = true;
    this.#wake();
  }
}
