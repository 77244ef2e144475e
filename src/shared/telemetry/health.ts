import { setTimeout as sleep } from "node:timers/promises";
import type { Store } from "../store/store.ts";

const PING_MS = 2000;

export type Readiness = { ready: true } | { ready: false; reason: string };

/** Commands wait through an outage of any length, and a probe or a scrape must not. `undefined` if Redis fails it. */
export async function ifRedisAnswers<T>(
  store: Store,
  withinMs: number,
  ask: () => Promise<T>,
): Promise<T | undefined> {
  if (!store.reachable) return undefined;
  return Promise.race([ask().catch(() => undefined), sleep(withinMs, undefined, { ref: false })]);
}

export async function readinessOf(store: Store, stopping: boolean): Promise<Readiness> {
  if (stopping) return { ready: false, reason: "It is stopping." };
  const answer = await ifRedisAnswers(store, PING_MS, () => store.redis.ping());
  return answer ? { ready: true } : { ready: false, reason: "Redis is away." };
}
