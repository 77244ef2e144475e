import type { ConnectionOptions } from "node:tls";
import type { Redis, RedisOptions } from "ioredis";
import { RetryingCluster } from "./retrying-cluster.ts";
import { type Host, type RedisUrl, tlsFor } from "./redis-url.ts";
import { CorkingRedis } from "./corking-redis.ts";

export type Connection = Redis | RetryingCluster;

export const RETRY_MS = 500;
/** A frozen master never closes its socket, so one that owes a reply for this long is left. No read blocks longer. */
const SILENCE_MS = 10_000;
/** For the question of who is master, which another node can answer as well. */
const LOOKUP_MS = 3000;
const WATCH_NODES_MS = 5000;

const retryStrategy = (attempt: number): number => Math.min(attempt * 50, RETRY_MS);

const SOCKET = { keepAlive: 10_000, disconnectTimeout: 0, maxRetriesPerRequest: null } satisfies RedisOptions;

/** Commands wait through an outage of any length. */
const OPTIONS = {
  ...SOCKET,
  lazyConnect: true,
  retryStrategy,
} satisfies RedisOptions;

const accessOf = ({ login, tls }: RedisUrl): RedisUrl["login"] & { tls?: ConnectionOptions } => ({
  ...login,
  tls: tls ? {} : undefined,
});
const isDemoted = ({ message }: Error): boolean => /\b(READONLY|UNBLOCKED)\b/.test(message);

export function socketClient(path: string): Redis {
  return new CorkingRedis({ ...OPTIONS, path });
}

/** After a managed service's failover the same name leads to the new master, so a demoted one is left. */
export function hostClient(url: RedisUrl, host: Host): Redis {
  return new CorkingRedis({
    ...OPTIONS,
    ...url.login,
    ...host,
    tls: url.tls ? tlsFor(host.host) : undefined,
    // Until `connect` has tried INFO itself: if an ACL refuses that, ioredis prints advice that misleads.
    enableReadyCheck: false,
    db: url.db,
    reconnectOnError: isDemoted,
  });
}

export function sentinelClient(url: RedisUrl, sentinel: NonNullable<RedisUrl["sentinel"]>): Redis {
  const access = accessOf(url);
  return new CorkingRedis({
    ...OPTIONS,
    ...access,
    db: url.db,
    socketTimeout: SILENCE_MS,
    // 2 also sends the command again. A blocked read is left to its caller, which has to check what it last read.
    reconnectOnError: (error) => (/\bREADONLY\b/.test(error.message) ? 2 : isDemoted(error)),
    sentinels: url.hosts,
    name: sentinel.master,
    sentinelUsername: sentinel.username,
    sentinelPassword: sentinel.password,
    sentinelTLS: access.tls,
    enableTLSForSentinelMode: url.tls,
    sentinelRetryStrategy: retryStrategy,
    sentinelReconnectStrategy: () => RETRY_MS,
    sentinelCommandTimeout: LOOKUP_MS,
    sentinelMaxConnections: 3,
    failoverDetector: true,
  });
}

export function clusterClient(url: RedisUrl): RetryingCluster {
  return new RetryingCluster(url.hosts, {
    clusterRetryStrategy: retryStrategy,
    slotsRefreshTimeout: LOOKUP_MS,
    redisOptions: { ...SOCKET, ...accessOf(url), socketTimeout: SILENCE_MS },
  });
}

/** Another connection to the same place, for a read that blocks or for a subscription. */
export function duplicate(redis: Connection, use: "reading" | "listening"): Connection {
  const copy =
    redis instanceof RetryingCluster
      ? // A listener sends nothing, so it has to look for itself whether its node is gone.
        (redis.duplicate([], {
          slotsRefreshInterval: use === "listening" ? WATCH_NODES_MS : undefined,
        }) as RetryingCluster)
      : redis.duplicate({ autoResubscribe: false });
  copy.on("error", () => {});
  return copy;
}

export function mastersOf(redis: Connection): Redis[] {
  return redis instanceof RetryingCluster ? redis.nodes("master") : [redis];
}

export function isReachable(redis: Connection): boolean {
  return redis.status === "ready" && !(redis instanceof RetryingCluster && redis.away);
}

/**
 * The keys to declare for a script. Ours reach other keys under the same hash tag, and while a Cluster moves that slot
 * they would fail half-way. Declaring a key that never exists makes the Cluster hold them back until it has moved.
 */
export function declaredKeys(redis: Connection, keys: string[]): string[] {
  const tag = redis instanceof RetryingCluster && /^[^{]*\{[^}]+\}/.exec(keys[0]!)?.[0];
  return tag ? [...keys, `${tag}:absent`] : keys;
}
