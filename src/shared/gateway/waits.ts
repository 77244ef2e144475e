import { setTimeout as sleep } from "node:timers/promises";

/** A longer wait is explained to the user. */
export const NOTABLE_WAIT_MS = 5000;
/** A task spends a longer wait in its queue, which leaves its slot to other work. */
export const LONG_WAIT_MS = 2000;
/** However long a provider asks us to wait, we try again after this, in case its limit has been raised. */
const MAX_WAIT_MS = 15 * 60_000;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 10_000;

export function advisedWaitMs({ retryAfterMs = 0 }: { retryAfterMs?: number }): number {
  return Math.min(retryAfterMs, MAX_WAIT_MS);
}

/** Doubles with each failure, and is spread at random over the upper half. */
export function backoffMs(failures: number): number {
  return (Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS) * (1 + Math.random())) / 2;
}

/** The date of a `performance.now()`. */
export function epochMs(moment: number): number {
  return Math.round(Date.now() - (performance.now() - moment));
}

/** Ends early if the signal aborts. */
export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

/** Resolves to `undefined` if the signal aborts first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => resolve(undefined);
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    void promise.finally(() => signal.removeEventListener("abort", onAbort)).then(resolve, reject);
  });
}
