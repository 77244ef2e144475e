import { expect, test } from "vitest";
import { RunKeys } from "../../src/shared/store/runs/run-keys.ts";
import { readQuestions, saveQuestions } from "../../src/shared/store/runs/script/questions.ts";
import { createProject, ECHO_ROWS, runScript, tickets } from "../support/project.ts";
import { keysOf, numberOf, runKey, ticketScene } from "./scene.ts";

/** The keys that have `text` in their name or their content. */
async function keysMentioning(project, text: string) {
  const redis = project.redis();
  const read = {
    string: (key) => redis.get(key),
    hash: (key) => redis.hgetall(key),
    list: (key) => redis.lrange(key, 0, -1),
    set: (key) => redis.smembers(key),
    zset: (key) => redis.zrange(key, "0", "-1"),
    stream: (key) => redis.xrange(key, "-", "+"),
    none: () => "",
  };
  const keys = await keysOf(project);
  const contents = await Promise.all(keys.map(async (key) => [key, await read[await redis.type(key)](key)]));
  return keys.filter((_, index) => JSON.stringify(contents[index]).includes(text));
}

const idsOf = async (yard) => (await yard.runs()).map(({ summary }) => summary.id).toSorted();

test("delete leaves no trace of a run, not even the jobs that a dead worker held, and spares other runs", async () => {
  const scene = await ticketScene(0, (request) => numberOf(request) >= 5);
  const worker = await scene.worker("--concurrency", "4");
  const yard = await scene.open({ worker: false });
  const kept = await runScript(yard, ECHO_ROWS, { rows: tickets(2), id: "kept" });
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(30), id: "doomed", reuse: "kept" });
  await scene.holding(4);
  await worker.kill();

  const refusal = await scene.cli("delete", "doomed");
  expect([refusal.code, refusal.stderr]).toEqual([2, expect.stringContaining("taskyard cancel doomed")]);
  await run.cancel();
  await run.wait();
  expect(await keysMentioning(scene, "doomed")).toContainEqual(expect.stringMatching(/:events$/));

  expect((await scene.cli("delete", "doomed")).code).toBe(0);
  expect(await keysMentioning(scene, "doomed")).toEqual([]);
  expect((await kept.run.summary()).rows.succeeded).toBe(2);
});

test("a reply that arrives after its run was deleted neither revives it nor answers a new run of that id", async () => {
  const late = Promise.withResolvers<string>();
  const project = await createProject({ model: ({ index }) => (index === 0 ? late.promise : "new") });
  const frozen = await project.worker();
  const yard = await project.open({ worker: false });
  const options = { script: `await task({ description: "same", subagentType: "echo" })`, id: "night" };
  const first = await yard.start(options);
  await expect.poll(() => project.provider.requests.length).toBe(1);
  frozen.child.kill("SIGSTOP");
  late.resolve("old");
  await first.cancel();
  await first.wait();
  await first.delete();

  const second = await yard.start(options);
  await expect.poll(async () => (await second.summary()).tasks.total).toBe(1);
  frozen.child.kill("SIGCONT");
  expect(await second.wait()).toMatchObject({ result: "new", usage: { inputTokens: 100 } });
});

async function age(project, id: string, days: number) {
  const thenMs = Date.now() - days * 86_400_000;
  const redis = project.redis();
  const state = runKey(project, id, "state");
  await redis.zadd(`${project.config.namespace}:runs`, thenMs, id);
  await redis.hset(state, "createdAt", thenMs);
  if (await redis.hexists(state, "finishedAt")) await redis.hset(state, "finishedAt", thenMs);
}

async function projectWithOldRuns() {
  const project = await createProject();
  const yard = await project.open();
  await runScript(yard, "1", { id: "old-completed" });
  await runScript(yard, ECHO_ROWS, { id: "old-paused", rows: tickets(2), budget: { maxTasks: 1 } });
  await yard.start({ script: "1", id: "old-queued", detach: true });
  for (const id of await idsOf(yard)) await age(project, id, 40);
  await runScript(yard, "1", { id: "new" });
  return { project, yard };
}

test("delete --older-than takes the old runs that aren't active, and nothing else deletes one", async () => {
  const { project, yard } = await projectWithOldRuns();
  expect(await idsOf(yard)).toHaveLength(4);
  const redis = project.redis();
  const lives = await Promise.all((await keysOf(project, "run:*")).map((key) => redis.ttl(key)));
  expect(new Set(lives)).toEqual(new Set([-1]));

  expect((await project.cli("delete", "--older-than", "30d")).stderr).toContain("Deleted 2 runs.");
  expect(await idsOf(yard)).toEqual(["new", "old-queued"]);
});

test("retention deletes only the runs that finished long enough ago", async () => {
  const { project } = await projectWithOldRuns();
  const yard = await project.open({ config: { ...project.config, retention: "30d" } });
  await runScript(yard, "1", { id: "newest" });
  expect(await idsOf(yard)).toEqual(["new", "newest", "old-paused", "old-queued"]);
});

test("a question that is put to an agent just after its run was deleted doesn't bring the run back", async () => {
  const project = await createProject();
  const yard = await project.open();
  const { run: handle } = await runScript(yard, "1");
  const run = new RunKeys(yard.project.store, handle.id);
  await saveQuestions(run, { count: 1, last: "May I?" });
  expect(await readQuestions(run)).toEqual({ count: 1, last: "May I?" });

  await handle.delete();
  await saveQuestions(run, { count: 2, last: "And now?" });
  expect(await keysOf(project, "run:*")).toEqual([]);
});

test("reading the rows of a run that is deleted meanwhile ends in an error, and not early", async () => {
  const project = await createProject();
  const { run } = await runScript(await project.open(), "await mapRows(() => 1)", { rows: tickets(3500) });
  const rows = run.results()[Symbol.asyncIterator]();
  expect((await rows.next()).value).toMatchObject({ row: 1, result: 1 });

  await run.delete();
  await expect(Array.fromAsync({ [Symbol.asyncIterator]: () => rows })).rejects.toThrow(/was deleted while/);
});
