import { setTimeout as sleep } from "node:timers/promises";
import type { ReplyHeaders } from "./transport.ts";

/** A longer wait is explained to the user. */
export const NOTABLE_WAIT_MS = 5000;
/** A longer wait for quota holds a slot that another model could use. */
export const CROWDED_MS = 2000;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 10_000;
const MAX_RETRY_AFTER_MS = 15 * 60_000;

/** Doubles with each failure; `jitter`, from 0 to 1, spreads it over the upper half. */
export function backoffMs(failures: number, jitter: number): number {
  return (Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS) * (1 + jitter)) / 2;
}

export function retryAfterMs(headers: ReplyHeaders, nowMs: number): number | undefined {
  const after = String(headers["retry-after"]);
  const readings = [Number(headers["retry-after-ms"]), Number(after) * 1000, Date.parse(after) - nowMs];
  const ms = readings.find((reading) => !Number.isNaN(reading)) ?? 0;
  return ms > 0 ? Math.min(ms, MAX_RETRY_AFTER_MS) : undefined;
}

/** Rejects with the signal's own reason, where Node would wrap it. */
export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}

export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener("abort", onAbort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", onAbort));
  });
}
