import { expect, onTestFinished, test } from "vitest";
import { privateRedis } from "../crash/scene.ts";
import { createProject, runScript } from "../support/project.ts";
import { startCluster, startNode, until } from "../support/redis-cluster.ts";
import { runUnderWay } from "./mid-run.ts";

const ECHO = `await task({ description: "hello", subagentType: "echo" })`;

test("a Cluster is reached with its password past a dead seed, and every master is checked", async () => {
  const cluster = await startCluster({ password: "p@ss,word" });
  onTestFinished(() => cluster.stop());
  const dead = await privateRedis();
  await dead.kill();
  const [seed, , last] = cluster.masters;
  const redisUrl = `redis://:p%40ss%2Cword@127.0.0.1:${dead.port},${seed!.host}`;
  const project = await createProject({ redisUrl });
  expect(await runScript(await project.open(), ECHO)).toMatchObject({ result: "re: hello" });
  await expect(project.open({ redisUrl: `${redisUrl}/2` })).rejects.toThrow("set a namespace");

  await last!.admin.config("SET", "appendonly", "no");
  const { findings } = (await project.cli("doctor", "--json")).json();
  const ofRedis = findings.filter(({ subject }) => subject.startsWith("redis"));
  expect(new Set(ofRedis.map(({ subject }) => subject)).size).toBe(3);
  expect(ofRedis.filter(({ status }) => status !== "ok")).toMatchObject([{ subject: `redis ${last!.host}` }]);

  await last!.admin.config("SET", "maxmemory-policy", "allkeys-lru");
  await expect(project.open()).rejects.toThrow(`Redis at ${last!.host} evicts keys`);
  await last!.server.kill();
  await expect(project.open()).rejects.toThrow(`master ${last!.host} failed`);
});

test("a Cluster without slots, and several hosts that are no Cluster, are refused with what to do", async () => {
  const [lone, plain] = await Promise.all([privateRedis(["--cluster-enabled", "yes"]), privateRedis()]);
  const project = await createProject({ redisUrl: lone.url });
  await expect(project.open()).rejects.toThrow("the Cluster is down. Check it with");
  await expect(project.open({ redisUrl: `${plain.url},127.0.0.1:${plain.port}` })).rejects.toThrow(
    "no Cluster",
  );
});

test("the whole Cluster stops and starts again in mid-run, and nothing is asked for twice", async () => {
  const cluster = await startCluster({ args: ["--appendfsync", "no"] });
  onTestFinished(() => cluster.stop());
  const scene = await runUnderWay(cluster.url);
  await Promise.all(cluster.masters.map(({ server }) => server.kill()));
  await scene.run.said("Waiting for it to return");
  await Promise.all(cluster.masters.map(({ server }) => server.restart()));
  expect(await scene.finish()).toEqual([]);
});

test("a master that is a replica for a while keeps the run waiting, with nothing asked for twice", async () => {
  const [master, other] = await Promise.all([startNode([]), startNode([])]);
  for (const { stop } of [master, other]) onTestFinished(stop);
  const scene = await runUnderWay(master.server.url);
  await other.admin.replicaof("127.0.0.1", master.server.port);
  await until(other.inStep);

  await master.admin.call("FAILOVER");
  await until(other.isMaster);
  const finished = scene.finish();
  await scene.run.said("Redis refuses writes (READONLY)");
  await master.admin.replicaof("NO", "ONE");
  expect(await finished).toEqual([]);
});
