import { setTimeout as sleep } from "node:timers/promises";
import { Cluster, Redis } from "ioredis";
import { startRedis } from "./redis.ts";

const SLOTS = 16_384;

export async function until(condition: () => Promise<unknown>) {
  for (const deadline = Date.now() + 60_000; !(await condition()); await sleep(50))
    if (Date.now() > deadline) throw new Error(`Still false after a minute: ${String(condition)}`);
}

/** A server, and a connection through which a test administers it. */
export async function startNode(args: string[], password?: string) {
  const secured = password ? ["--requirepass", password, "--masterauth", password] : [];
  const server = await startRedis({ args: ["--repl-diskless-sync-delay", "0", ...secured, ...args] });
  const admin = new Redis(server.url, { password, maxRetriesPerRequest: null }).on("error", () => {});
  return {
    server,
    admin,
    host: `127.0.0.1:${server.port}`,
    inStep: async () => /master_link_status:up/.test(await admin.info("replication")),
    isMaster: async () => /role:master/.test(await admin.info("replication")),
    stop: () => (admin.disconnect(), server.stop()),
  };
}

export type RedisNode = Awaited<ReturnType<typeof startNode>>;

/** Three masters on loopback ports. `replicas[n]` follows `masters[n]`. */
export async function startCluster({ replicated = false, args = [] as string[], password = "" } = {}) {
  const settings = ["--cluster-enabled", "yes", "--cluster-replica-validity-factor", "0", ...args];
  const nodes = await Promise.all(
    Array.from({ length: replicated ? 6 : 3 }, () => startNode(settings, password)),
  );
  const [masters, replicas] = [nodes.slice(0, 3), nodes.slice(3)];
  const everyNode = (holds: (node: RedisNode) => Promise<boolean>, among = nodes) =>
    until(async () => (await Promise.all(among.map(holds))).every(Boolean));
  const firstSlot = (shard: number) => Math.ceil((shard * SLOTS) / 3);

  for (const [index, { admin }] of nodes.entries()) {
    await admin.cluster("SET-CONFIG-EPOCH", index + 1);
    if (index < 3) await admin.call("CLUSTER", "ADDSLOTSRANGE", firstSlot(index), firstSlot(index + 1) - 1);
    for (const { server } of nodes.slice(0, index)) await admin.cluster("MEET", "127.0.0.1", server.port);
  }
  const seenBy = async ({ admin }: RedisNode, pattern: RegExp) =>
    String(await admin.cluster("NODES")).match(pattern)?.length ?? 0;
  await everyNode(async (node) => (await seenBy(node, /\bmaster\b/g)) === nodes.length);
  for (const [index, { admin }] of replicas.entries())
    await admin.cluster("REPLICATE", await masters[index]!.admin.cluster("MYID"));
  await everyNode((node) => node.inStep(), replicas);
  await everyNode(async (node) => (await seenBy(node, /\bslave\b/g)) === replicas.length);
  await everyNode(async ({ admin }) => (await admin.cluster("INFO")).includes("cluster_state:ok"));

  const slotOf = (key: string) => nodes[0]!.admin.cluster("KEYSLOT", key);
  return {
    url: `redis://${masters.map(({ host }) => host).join(",")}`,
    masters,
    replicas,
    slotOf,
    /** Which of `masters` had the key at the start. */
    shardOf: async (key: string) => Math.floor(((await slotOf(key)) * 3) / SLOTS),
    async stop() {
      await Promise.all(nodes.map((node) => node.stop()));
    },
  };
}

/** A test's own connection. Where the URL lists a Cluster's nodes, `keys` and `del` reach all of it. */
export function testClient(url: string): Redis {
  if (!url.includes(",")) return new Redis(url).on("error", () => {});
  const cluster = new Cluster(url.replace("redis://", "").split(",")).on("error", () => {});
  return Object.assign(cluster, {
    async keys(pattern: string) {
      await cluster.ping();
      return (await Promise.all(cluster.nodes("master").map((master) => master.keys(pattern)))).flat();
    },
    del: (...keys: (string | string[])[]) => Promise.all(keys.flat().map((key) => cluster.unlink(key))),
  }) as unknown as Redis;
}
