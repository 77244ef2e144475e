import type { Caller } from "./caller.ts";
import { backoffMs, unlessAborted, wait } from "./waits.ts";
import { ModelPause } from "./wording.ts";

/** Sends a tiny request. Resolves to what to tell the waiters if the model is down, or throws a pause. */
export type Probe = () => Promise<string | undefined>;

/**
 * Whether one model works, as far as this process has seen. Times are `performance.now()`.
 *
 * - A failure is the task's own only once a request sent after it has succeeded.
 * - Without such a request, one waiter probes and the rest wait for it. At most one probe is in flight.
 * - A failed probe starts an outage, and any success ends it.
 * - A probe is its waiter's request, gated and paid for like any other. If that waiter leaves, the next probes.
 */
export class ModelHealth {
  /** Some HTTP reply has come from the endpoint. */
  hasAnswered = false;
  /** When the latest successful request was sent. */
  #provenAt = -Infinity;
  #lastDownAt = -Infinity;
  #outage: { message: string; failedProbes: number } | undefined;
  #probing: Promise<void> | undefined;

  get isDown(): boolean {
    return this.#outage !== undefined;
  }

  get hasSucceeded(): boolean {
    return this.#provenAt > -Infinity;
  }

  wasDownSince(time: number): boolean {
    return this.#lastDownAt >= time;
  }

  succeeded(sentAt: number): void {
    this.#provenAt = Math.max(this.#provenAt, sentAt);
    this.#outage = undefined;
  }

  /** Resolves once a request sent after `time` has succeeded. */
  async provenSince(time: number, caller: Caller, probe: Probe): Promise<void> {
    let told = false;
    while (this.#provenAt < time) {
      if (this.#outage && !told) {
        told = true;
        caller.waiting(this.#outage.message);
      }
      await (this.#probing ? unlessAborted(this.#probing, caller.signal) : this.#lead(caller, probe));
    }
  }

  async #lead(caller: Caller, probe: Probe): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#probing = promise;
    promise.catch(() => {});
    try {
      if (this.#outage) await wait(backoffMs(this.#outage.failedProbes + 1, Math.random()), caller.signal);
      const sentAt = performance.now();
      const message = await probe();
      if (message === undefined) return this.succeeded(sentAt);
      this.#lastDownAt = performance.now();
      this.#outage = { message, failedProbes: (this.#outage?.failedProbes ?? 0) + 1 };
    } catch (error) {
      if (error instanceof ModelPause) reject(error);
      throw error;
    } finally {
      this.#probing = undefined;
      resolve();
    }
  }
}
