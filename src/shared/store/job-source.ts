import { randomUUID } from "node:crypto";
import { type Job, Worker } from "bullmq";
import type { Store } from "./store.ts";

/** A dead worker's jobs are back in their queue within the lock's length and two checks. */
const LOCK_MS = 7000;
export const TEND_MS = 1500;
/** After this long without any worker, those that are alive get as long again to take back their locks. */
const OUTAGE_GRACE_MS = 4000;
const BLOCK_SECONDS = 1;

/** One worker's end of one queue. Jobs are fetched by hand, since BullMQ's own loop can't share slots among queues. */
export class JobSource {
  readonly #store: Store;
  readonly #name: string;
  readonly #worker: Worker;
  readonly #token = randomUUID();
  readonly #held = new Set<string>();

  constructor(store: Store, name: string) {
    this.#store = store;
    this.#name = name;
    this.#worker = new Worker(name, null, {
      ...store.queues.optionsFor(name),
      autorun: false,
      lockDuration: LOCK_MS,
      stalledInterval: TEND_MS - 100,
      // The run's own keys decide when a task has killed too many workers.
      maxStalledCount: 2 ** 31,
    }).on("error", () => {});
  }

  /** Holds across every worker on the queue. */
  async limitConcurrency(concurrency: number | undefined): Promise<void> {
    const queue = this.#store.queues.queue(this.#name);
    await this.#store.write(() =>
      concurrency === undefined ? queue.removeGlobalConcurrency() : queue.setGlobalConcurrency(concurrency),
    );
  }

  /** Resolves when there may be a job, and after a second at the latest. */
  async untilWork(): Promise<void> {
    await this.#worker.backend.waitForJob(BLOCK_SECONDS);
  }

  /** Up to `count` jobs. `exhausted`: the queue had no more to give. */
  async take(count: number): Promise<{ jobs: Job[]; exhausted: boolean }> {
    const fetches = Array.from({ length: count }, () =>
      this.#store.write(() => this.#worker.getNextJob(this.#token, { block: false })),
    );
    const fetched = (await Promise.all(fetches)).filter((job) => job !== undefined);
    // A job whose lock lapsed can come back to the worker that is still running it.
    const jobs = fetched.filter((job) => !this.#held.has(job.id!) && this.#held.add(job.id!));
    return { jobs, exhausted: fetched.length < count };
  }

  finish(job: Job): Promise<void> {
    return this.#letGo(job, () => job.moveToCompleted(null, this.#token, false));
  }

  handBack(job: Job): Promise<void> {
    return this.#letGo(job, () => job.moveToWait(this.#token));
  }

  /** If the move fails, the lock lapses and the job is delivered again, which is harmless. */
  async #letGo(job: Job, move: () => Promise<unknown>): Promise<void> {
    this.#held.delete(job.id!);
    await move().catch(() => {});
  }

  /** Renews this worker's locks, and returns dead workers' jobs to the queue. Call it every `TEND_MS`. */
  async tend(): Promise<void> {
    const keys = ["", "tended", "stalled-check"].map((part) => this.#worker.toKey(part));
    await this.#store.script("hold-jobs", keys, [this.#token, LOCK_MS, OUTAGE_GRACE_MS, ...this.#held]);
    await this.#store.write(() => this.#worker.backend.moveStalledJobsToWait());
  }

  async close(): Promise<void> {
    await this.#worker.close(true);
  }
}
