import { afterAll, beforeAll, expect, test } from "vitest";
import { createProject, runScript } from "../support/project.ts";
import { startCluster } from "../support/redis-cluster.ts";

let cluster: Awaited<ReturnType<typeof startCluster>>;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.stop());

async function projectOnCluster() {
  const project = await createProject({ redisUrl: cluster.url });
  const redis = project.redis();
  const key = (name: string) => `${project.config.namespace}:${name}`;
  /** What a failover does, and the wait until the list is next checked. */
  const lose = (...names: string[]) => redis.del([...names, "runs-checked"].map(key));
  return { project, yard: await project.open(), redis, key, lose };
}

test("runs that a failover dropped from the list come back in their order, and deleted ones don't", async () => {
  const { project, yard, redis, key, lose } = await projectOnCluster();
  for (const id of ["c", "gone", "a", "b"]) await runScript(yard, "1", { id });
  expect((await project.cli("delete", "gone")).code).toBe(0);
  await redis.zrem(key("runs"), "a", "c");
  await lose();

  expect((await yard.runs()).map(({ summary }) => summary.id)).toEqual(["b", "a", "c"]);
  expect(await yard.countRuns()).toBe(3);
  expect(await redis.smembers(key("unfinished"))).toEqual([]);
});

test.each([[["runs", "unfinished"]], [["unfinished"]]])(
  "a server takes a detached run that is missing from %j",
  async (names) => {
    const { yard, lose } = await projectOnCluster();
    const run = await yard.start({ script: "42", detach: true });
    await lose(...names);
    await yard.serve();
    await expect.poll(async () => (await run.report()).summary.result).toBe(42);
  },
);

test("a run that was dropped from the list is still deleted when it is old", async () => {
  const { yard, lose } = await projectOnCluster();
  await runScript(yard, "1", { id: "old" });
  await lose("runs");
  await expect.poll(() => yard.deleteOlderThan("0s")).toEqual(["old"]);
});

test("so is a workflow's run, when the list of workflows was dropped too", async () => {
  const { yard, redis, key, lose } = await projectOnCluster();
  await runScript(yard, "1", { id: "old" });
  const spec = JSON.parse((await redis.hget(key("run:{old}:state"), "spec"))!);
  await redis.hset(key("run:{old}:state"), "spec", JSON.stringify({ ...spec, workflow: "inbox" }));
  await lose("runs", "workflows");
  await expect.poll(() => yard.deleteOlderThan("0s")).toEqual(["old"]);
});

test("the keys are not searched again for each listing", async () => {
  const { yard, redis, key, lose } = await projectOnCluster();
  await runScript(yard, "1");
  await lose("runs");
  await redis.set(key("runs-checked"), "");
  expect(await yard.runs()).toEqual([]);
});
