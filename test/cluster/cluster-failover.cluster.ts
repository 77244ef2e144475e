import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../support/redis-cluster.ts";
import { cutReplication, expectOnlyLostAnswersRepeated, runUnderWay, untilReplicated } from "./mid-run.ts";

/** The URL names one node only: the master that has the run. */
async function runOnCluster() {
  const cluster = await startCluster({ replicated: true, args: ["--cluster-node-timeout", "3000"] });
  onTestFinished(() => cluster.stop());
  const shard = await cluster.shardOf("{night}");
  const [master, replica] = [cluster.masters[shard]!, cluster.replicas[shard]!];
  return { cluster, master, replica, scene: await runUnderWay(master.server.url) };
}

test("the run's master dies with writes that its replica lacks: only those answers are asked for again", async () => {
  const { master, replica, scene } = await runOnCluster();
  await cutReplication(master, replica);
  await scene.advance();
  await master.server.kill();

  expectOnlyLostAnswersRepeated(await scene.finish());
  expect(await replica.isMaster()).toBe(true);
  expect(scene.run.output.stderr).toContain("Waiting for it to return");
});

test("the queue's master freezes with its sockets open, and the run goes on with its replica", async () => {
  const cluster = await startCluster({ replicated: true, args: ["--cluster-node-timeout", "3000"] });
  onTestFinished(() => cluster.stop());
  const scene = await runUnderWay(cluster.url);
  const queues = await Promise.all(cluster.masters.map(({ admin }) => admin.keys("*:queue:*:meta")));
  const shard = queues.findIndex((keys) => keys.length > 0);
  const [master, replica] = [cluster.masters[shard]!, cluster.replicas[shard]!];
  await untilReplicated(master, replica);
  process.kill(master.server.pid, "SIGSTOP");

  // Only the tasks that were in flight may be asked for again.
  expect((await scene.finish()).filter((text) => !/ (10\d|11[0-5])$/.test(text))).toEqual([]);
  expect(await replica.isMaster()).toBe(true);
});
