import { expect, test } from "vitest";
import { holdingModel, runKey } from "../crash/scene.ts";
import { createProject, logsOf } from "../support/project.ts";

const ASK = `const ask = (description) => task({ description, subagentType: "echo" });\n`;

/** Runs the script until the model holds a request for "held", and leaves the run without an owner. */
async function orphan(script: string) {
  const { model, holding, release } = holdingModel(({ user }) => user.startsWith("held"));
  const project = await createProject({ model });
  const yard = await project.open({ worker: false });
  await yard.startWorker();
  const first = await project.open({ worker: false });
  const logs: string[] = [];
  const logging = logsOf(await first.start({ script: ASK + script, id: "night" }), logs).catch(() => {});
  await holding(1);
  await first.close();
  await logging;
  const asked = () => project.provider.requests.map(({ user }) => user);
  return { project, yard, release, logs, asked };
}

test("a script with Promise.race, Date.now() and Math.random() makes the same choices when resumed", async () => {
  const { yard, release, logs, asked } = await orphan(`
    const winner = await Promise.race(["a", "b", "c"].map(ask));
    const choices = [winner, Date.now(), new Date().toISOString(), Math.random()].join(" ");
    console.log(choices);
    await ask("held " + choices);
    choices`);
  const run = await yard.resume("night");
  release();
  expect([(await run.wait()).result]).toEqual(logs);
  expect(asked().toSorted()).toEqual(["a", "b", "c", `held ${logs[0]}`]);
});

test("a timer outlives its orchestrator, and one that has fired doesn't fire again", async () => {
  const { project, yard, release } = await orphan(`
    const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    await wait(1);
    const startMs = Date.now();
    await Promise.all([wait(1000), ask("held")]);
    Date.now() - startMs`);
  release();
  expect((await (await yard.resume("night")).wait()).result).toBeGreaterThanOrEqual(999);
  const journal = await project.redis().xrange(runKey(project, "night", "journal"), "-", "+");
  expect(journal.filter(([, [, entry]]) => entry.startsWith("timer"))).toHaveLength(2);
});

// No script can see anything that differs on replay, so these change the stored script, as a new engine might change its meaning.
test.for([
  ["a finished task", `await Promise.all([ask("a"), ask("b")]);`, `await Promise.all([ask("b"), ask("a")]);`],
  ["an open task", `await ask("held 1");`, `await ask("held 2");`],
  ["a timer", `await new Promise((resolve) => setTimeout(resolve));`, `await ask("no timer");`],
])(
  "a replay that differs at %s stops the run, and hands no task another's answer",
  async ([, before, after]) => {
    const rest = `\nawait ask("held");`;
    const { project, yard, asked } = await orphan(before + rest);
    const state = runKey(project, "night", "state");
    const spec = JSON.parse((await project.redis().hget(state, "spec"))!);
    spec.script.code = ASK + after + rest;
    await project.redis().hset(state, "spec", JSON.stringify(spec));
    const askedBefore = asked();

    expect(await (await yard.resume("night")).wait()).toMatchObject({
      status: "failed",
      result: null,
      error: { name: "ReplayMismatchError", message: expect.stringContaining("A retry of night") },
    });
    expect(asked()).toEqual(askedBefore);
  },
);
