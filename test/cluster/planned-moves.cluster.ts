import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../support/redis-cluster.ts";
import { runUnderWay } from "./mid-run.ts";

test("every master hands over to its replica in mid-run, and nothing is asked for twice", async () => {
  const cluster = await startCluster({ replicated: true });
  onTestFinished(() => cluster.stop());
  const scene = await runUnderWay(cluster.url);

  const advancing = scene.advance();
  for (const replica of cluster.replicas) {
    // A handover lapses after five seconds, so on a slow machine it is asked for again.
    await expect
      .poll(async () => (await replica.isMaster()) || replica.admin.cluster("FAILOVER"), { interval: 2500 })
      .toBe(true);
  }
  await advancing;
  expect(await scene.finish()).toEqual([]);
});

test("the run's slot moves to another master key by key, and nothing is asked for twice", async () => {
  const cluster = await startCluster();
  onTestFinished(() => cluster.stop());
  const scene = await runUnderWay(cluster.url);
  const [slot, shard] = [await cluster.slotOf("{night}"), await cluster.shardOf("{night}")];
  const [from, to] = [cluster.masters[shard]!, cluster.masters[(shard + 1) % 3]!];
  const [fromId, toId] = [await from.admin.cluster("MYID"), await to.admin.cluster("MYID")];
  const move = (keys: string[]) =>
    from.admin.call("MIGRATE", "127.0.0.1", to.server.port, "", 0, 30_000, "KEYS", ...keys);
  const keysLeft = () => from.admin.cluster("GETKEYSINSLOT", slot, 1000);

  await to.admin.cluster("SETSLOT", slot, "IMPORTING", fromId);
  await from.admin.cluster("SETSLOT", slot, "MIGRATING", toId);
  await move((await keysLeft()).filter((key) => key.endsWith(":journal")));
  const finished = scene.finish();
  await expect.poll(() => from.admin.info("errorstats")).toMatch(/errorstat_TRYAGAIN:count=\d\d/);
  await move(await keysLeft());
  for (const { admin } of [to, from]) await admin.cluster("SETSLOT", slot, "NODE", toId);

  expect(await finished).toEqual([]);
  expect(await to.admin.exists(scene.stateKey)).toBe(1);
});
