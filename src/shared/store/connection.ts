import { setTimeout as sleep } from "node:timers/promises";
import type { Redis, RedisOptions } from "ioredis";
import { messageOf, UsageError } from "../errors.ts";
import { ResendingRedis } from "./resending-redis.ts";

/** `password` serves where the URL has none, and needs no escaping. */
export type RedisAddress = { url: string; password?: string } | { socketPath: string };
export type Notify = (message: string) => void;

const RETRY_MS = 500;

/** Replies that mean "not now". A command that got one has changed nothing. */
const PASSING_REFUSAL = /\b(OOM|LOADING|BUSY|READONLY|MISCONF|NOREPLICAS|MASTERDOWN|CLUSTERDOWN|TRYAGAIN)\b/;

const OPTIONS = {
  lazyConnect: true,
  enableAutoPipelining: true,
  // Commands wait through an outage of any length.
  maxRetriesPerRequest: null,
  retryStrategy: (attempt: number): number => Math.min(attempt * 50, RETRY_MS),
  keepAlive: 10_000,
  disconnectTimeout: 0,
} satisfies RedisOptions;

/** The address without its password. */
function describe(address: RedisAddress): string {
  if ("socketPath" in address) return "the embedded Redis";
  const url = URL.parse(address.url);
  if (!url || !/^rediss?:$/.test(url.protocol)) {
    throw new UsageError(
      "TASKYARD_REDIS_URL is not a Redis URL. Write it as redis://[:password@]host:port or rediss://...",
    );
  }
  return `Redis at ${url.host}`;
}

function withPassword(text: string, password = ""): string {
  const url = new URL(text);
  url.password ||= encodeURIComponent(password);
  return url.href;
}

function fixFor(cause: string): string {
  if (/NOAUTH|WRONGPASS/.test(cause))
    return "Correct the password, in TASKYARD_REDIS_PASSWORD or in the URL.";
  if (/altnames/.test(cause)) return "Use the certificate's host name in TASKYARD_REDIS_URL.";
  if (/certificate/.test(cause)) return "For a private CA, name its certificate in NODE_EXTRA_CA_CERTS.";
  return "Start it, or correct TASKYARD_REDIS_URL, which begins with rediss:// for TLS.";
}

export async function connect(address: RedisAddress, notify: Notify): Promise<Redis> {
  const name = describe(address);
  const redis =
    "url" in address
      ? new ResendingRedis(withPassword(address.url, address.password), OPTIONS)
      : new ResendingRedis({ ...OPTIONS, path: address.socketPath });
  try {
    await new Promise((resolve, reject) => {
      redis.on("error", reject).once("ready", resolve);
      redis.connect().catch(reject);
    });
    await refuseEviction(redis, name);
  } catch (error) {
    redis.disconnect();
    if (error instanceof UsageError) throw error;
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new UsageError(`Can't use ${name}: ${cause}. ${fixFor(cause)}`);
  }
  announceOutages(redis, name, notify);
  if ("url" in address) redis.on("ready", () => void rewriteAfterRestart(redis).catch(() => {}));
  return redis;
}

async function refuseEviction(redis: Redis, name: string): Promise<void> {
  const policy = /^maxmemory_policy:(\S+)/m.exec(await redis.info("memory"))?.[1] ?? "noeviction";
  if (policy === "noeviction") return;
  throw new UsageError(
    `${name} evicts keys (maxmemory-policy is ${policy}), which would lose answers. Set maxmemory-policy to noeviction.`,
  );
}

/**
 * A Redis that starts from a file cut short leaves half a transaction in it, and applies that at its next start.
 * Rewriting the file removes it. A hosted Redis may forbid this, and then looks after its own files.
 */
async function rewriteAfterRestart(redis: Redis): Promise<void> {
  if (/^aof_enabled:1.*^aof_rewrites:0/ms.test(await redis.info("persistence"))) await redis.bgrewriteaof();
}

function announceOutages(redis: Redis, name: string, notify: Notify): void {
  let away = false;
  redis.on("reconnecting", () => {
    if (!away) notify(`Lost the connection to ${name}. Waiting for it to return.`);
    away = true;
  });
  redis.on("ready", () => {
    if (away) notify(`Connected to ${name} again.`);
    away = false;
  });
}

/** Repeats a write for as long as Redis refuses it for a reason that passes, such as being full. */
export async function persistently<T>(write: () => Promise<T>, notify: Notify): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      const refusal = PASSING_REFUSAL.exec(messageOf(error))?.[1];
      if (!refusal) throw error;
      notify(
        refusal === "OOM"
          ? "Redis is full. Waiting, with nothing lost: raise its maxmemory, or delete old runs."
          : `Redis refuses writes (${refusal}). Waiting, with nothing lost.`,
      );
      await sleep(RETRY_MS);
    }
  }
}

/** Redis's flat reply of alternating fields and values, as pairs. */
export function pairsOf(flat: string[]): [string, string][] {
  return Array.from({ length: flat.length / 2 }, (_, pair) => [flat[pair * 2]!, flat[pair * 2 + 1]!]);
}
