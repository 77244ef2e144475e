import { LRUCache } from "lru-cache";
import { getOrInsert } from "../get-or-insert.ts";
import type { Result } from "../model/client.ts";
import type { CacheMarks } from "../model/message.ts";
import type { Cacheable } from "../model/prompt-cache.ts";
import type { Caller } from "./caller.ts";
import { unlessAborted } from "./waits.ts";

/** A write costs a quarter more and a read saves nine tenths, so a marker pays if it is read this often. */
const BREAK_EVEN = 0.25 / 0.9;
/** How long others wait for the request that writes the prefix. */
const WRITE_WAIT_MS = 10_000;
/** Later steps of a loop are counted as this one. */
const LAST_STEP = 8;
/** Each reply counts this much less than the next, so that the odds follow a change. */
const KEPT = 0.95;

interface Prefix {
  askedAt: number;
  /** When the latest marked request that got a reply was sent. */
  cachedAt: number;
  /** Resolves when the request that writes it has ended, or has taken too long. */
  writing?: Promise<void>;
  /** For each step of a loop: its replies, and those that led to another step. */
  steps: { replies: number; wentOn: number }[];
}

export interface CacheTicket {
  /** `undefined` for the usual ones: the prefix alone. */
  marks: CacheMarks | undefined;
  isMarked: boolean;
  /** Call it once, also if the request was never sent. */
  settle(result?: Result, sentAt?: number): void;
}

/**
 * Chooses each request's cache markers, for a provider that charges for writes. It knows only this process's requests.
 *
 * - A prefix is first marked by its second request within the cache's life, so a lone request pays for no write.
 * - A write can be read only once its reply has begun. So one request writes, and a burst behind it waits.
 * - A loop's own messages are marked at the steps that have mostly been followed by another.
 */
export class CachePlanner {
  readonly #prefixes = new LRUCache<string, Prefix>({ max: 1000 });

  async admit({ key, lifeMs, hasPrefix, step }: Cacheable, caller: Caller): Promise<CacheTicket> {
    const prefix = getOrInsert(this.#prefixes, key, () => ({
      askedAt: -Infinity,
      cachedAt: -Infinity,
      steps: [],
    }));
    const isRecent = (time: number): boolean => performance.now() - time < lifeMs;
    const isRepeated = isRecent(prefix.askedAt);
    prefix.askedAt = performance.now();
    const isCold = (): boolean => hasPrefix && !isRecent(prefix.cachedAt);
    if (isCold() && prefix.writing) {
      caller.waiting();
      await unlessAborted(prefix.writing, caller.signal);
    }

    // Any marker writes all that comes before it, the prefix too.
    const mayMark = !(isCold() && prefix.writing);
    const steps = mayMark ? stepsToMark(prefix, step) : [];
    const marksPrefix = mayMark && hasPrefix && (isRepeated || steps.length > 0);
    const endWrite = marksPrefix && isCold() ? beginWrite(prefix) : undefined;
    return {
      marks: marksPrefix === hasPrefix && steps.length === 0 ? undefined : { prefix: marksPrefix, steps },
      isMarked: marksPrefix || steps.length > 0,
      settle(result, sentAt = -Infinity) {
        const wasRead = result?.reply ?? result?.text !== undefined;
        if (wasRead && marksPrefix) prefix.cachedAt = Math.max(prefix.cachedAt, sentAt);
        if (result?.reply && step !== undefined) countReply(prefix, step, !result.reply.answer);
        endWrite?.();
      },
    };
  }
}

function beginWrite(prefix: Prefix): () => void {
  const { promise, resolve } = Promise.withResolvers<void>();
  const tooLong = setTimeout(resolve, WRITE_WAIT_MS);
  prefix.writing = promise;
  return () => {
    clearTimeout(tooLong);
    prefix.writing = undefined;
    resolve();
  };
}

/** The latest two that are worth it: one to read, and one to write. */
function stepsToMark({ steps }: Prefix, step = -1): number[] {
  const isWorthIt = (at: number): boolean => {
    const { replies = 0, wentOn = 0 } = steps[Math.min(at, LAST_STEP)] ?? {};
    return (wentOn + 1) / (replies + 2) > BREAK_EVEN;
  };
  return Array.from({ length: step + 1 }, (_, at) => at)
    .filter(isWorthIt)
    .slice(-2);
}

function countReply({ steps }: Prefix, step: number, wentOn: boolean): void {
  const counts = (steps[Math.min(step, LAST_STEP)] ??= { replies: 0, wentOn: 0 });
  counts.replies = counts.replies * KEPT + 1;
  counts.wentOn = counts.wentOn * KEPT + Number(wentOn);
}
