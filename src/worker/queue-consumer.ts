import { setTimeout as sleep } from "node:timers/promises";
import type { Role } from "../shared/config/roles.ts";
import { type Job, JobSource } from "../shared/store/fleet/job-source.ts";
import { RoleConcurrency } from "../shared/store/fleet/role-concurrency.ts";
import type { Store } from "../shared/store/store.ts";
import { ArraySet } from "./array-set.ts";
import type { Throttle } from "./throttle.ts";
import type { Slots } from "./slots.ts";

const MAX_FETCH = 256;
const AFTER_ERROR_MS = 250;
/** Nothing announces that another consumer has given up some of the role's concurrency. */
const CONCURRENCY_POLL_MS = 50;

/** What becomes of a job: it is done with, or it returns to its queue, at the front or the back. */
export type JobEnd = "finished" | "requeued" | "requeuedAtBack";

export interface ConsumerOptions {
  store: Store;
  queueName: string;
  role: Role;
  slots: Slots;
  throttle: Throttle;
  /** Ends the fetching. Jobs already taken go on. */
  stop: AbortSignal;
  /** Is given one slot with the job, and gives it back. */
  handle: (job: Job) => Promise<JobEnd>;
  onError: (error: unknown) => void;
}

/** Feeds a worker from one queue. It takes a job only when a slot, the role's concurrency and the throttle allow one. */
export class QueueConsumer {
  readonly #options: ConsumerOptions;
  readonly #source: JobSource;
  readonly #concurrency?: RoleConcurrency;
  readonly #inFlight = new ArraySet<Promise<void>>();
  readonly #fetching: Promise<void>;
  readonly #retired = new AbortController();
  #listening = false;
  #wake = (): void => {};
  #jobEnded = false;

  constructor(options: ConsumerOptions) {
    this.#options = { ...options, stop: AbortSignal.any([options.stop, this.#retired.signal]) };
    const { store, queueName, role } = options;
    this.#source = new JobSource(store, queueName);
    if (role.concurrency !== undefined)
      this.#concurrency = new RoleConcurrency(store, role.pinned.name, queueName, role.concurrency);
    this.#options.stop.addEventListener("abort", () => this.#wake());
    this.#fetching = this.#fetchUntilStopped();
  }

  async renewLocks(): Promise<void> {
    await Promise.all([this.#source.renewLocks(), this.#concurrency?.renew()]);
  }

  /** Resolves once the consumer has stopped and its last job has ended. */
  async drained(): Promise<void> {
    await this.#fetching;
    await Promise.all(this.#inFlight.values());
  }

  get throttle(): Throttle {
    return this.#options.throttle;
  }

  get isIdle(): boolean {
    return this.#inFlight.size === 0;
  }

  /** Stops and closes this consumer alone, once its queue has been removed. */
  async retire(): Promise<void> {
    this.#retired.abort();
    await this.drained();
    await this.close();
  }

  close(): Promise<void> {
    return this.#source.close();
  }

  async #fetchUntilStopped(): Promise<void> {
    const { stop, onError } = this.#options;
    // Asking for more than there is holds slots and permits idle, so the number follows what the queue last gave.
    let wanted = 1;
    while (!stop.aborted) {
      try {
        this.#jobEnded = false;
        const { taken, lacking } = await this.#fetch(wanted);
        wanted = lacking ? Math.max(2, taken) : Math.min(MAX_FETCH, Math.max(wanted, taken * 4));
        if (stop.aborted || this.#jobEnded) continue;
        if (lacking === "jobs") await this.#untilWork();
        else if (lacking === "concurrency") await this.#untilConcurrency();
      } catch (error) {
        onError(error);
        await sleep(AFTER_ERROR_MS);
      }
    }
  }

  async #fetch(wanted: number): Promise<{ taken: number; lacking?: "jobs" | "concurrency" }> {
    const { slots, throttle, stop } = this.#options;
    const free = await slots.take(wanted);
    let allowed = 0;
    let taken = 0;
    let waitMs = 0;
    try {
      // A consumer with nothing to do must not keep the role's other queues waiting for their turn.
      const needed = this.#concurrency ? Math.min(free, await this.#source.countWaiting()) : free;
      if (stop.aborted || needed === 0) return { taken, lacking: "jobs" };
      allowed = this.#concurrency ? await this.#concurrency.take(needed) : needed;
      if (allowed === 0) return { taken, lacking: "concurrency" };
      const permits = await throttle.take(allowed, this.#inFlight.size);
      waitMs = permits.waitMs;
      const { jobs, exhausted } = await this.#source.take(permits.granted);
      taken = jobs.length;
      for (const job of jobs) this.#start(job);
      if (taken < permits.granted) await throttle.giveBack(permits.granted - taken);
      return { taken, lacking: exhausted ? "jobs" : undefined };
    } finally {
      slots.give(free - taken);
      if (this.#concurrency) await this.#concurrency.give(allowed - taken);
      if (waitMs > 0) await sleep(waitMs, undefined, { signal: stop }).catch(() => {});
    }
  }

  #untilConcurrency(): Promise<void> {
    const timer = setTimeout(() => this.#wake(), CONCURRENCY_POLL_MS);
    return new Promise<void>((resolve) => (this.#wake = resolve)).finally(() => clearTimeout(timer));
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
    if (end === "requeuedAtBack") await this.#source.moveToBack(job, role.pinned.name);
    else await (end === "finished" ? this.#source.finish(job) : this.#source.handBack(job));
    if (!this.#concurrency) return;
    await this.#concurrency.give(1).catch(onError);
    this.#jobEnded = true;
    this.#wake();
  }
}
