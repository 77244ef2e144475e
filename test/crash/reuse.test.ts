import { expect, test } from "vitest";
import { createProject, ECHO_ROWS, resultsOf, role, roleOf, runScript, tickets } from "../support/project.ts";
import { RUN, ticketScene } from "./scene.ts";

test("fixing a typo in a script's last line costs nothing", async () => {
  const scene = await ticketScene(10, () => false);
  await scene.write("typo.js", `${ECHO_ROWS}\nconsol.log("done");`);
  const failed = await scene.cli("run", "typo.js", ...RUN.slice(2));
  expect([failed.code, failed.stderr]).toEqual([1, expect.stringContaining("taskyard retry night")]);

  const retry = scene.start(["retry", "night", "--script", "echo.js", "--out", "again.jsonl", "--json"]);
  await scene.expectOwnAnswers(retry, "again.jsonl");
  expect((await retry.exited).json()).toMatchObject({ tasks: { reused: 10 }, usage: { inputTokens: 0 } });
  expect(scene.provider.requests).toHaveLength(10);
});

test("retry pays only for the tasks that failed", async () => {
  const project = await createProject({
    model: ({ user, index }) => (user === "ticket 3" && index < 10 ? { refusal: "No." } : `re: ${user}`),
  });
  const yard = await project.open();
  const first = await runScript(yard, ECHO_ROWS, { rows: tickets(10) });
  expect(first.rows.failed).toBe(1);

  expect((await (await yard.retry(first.id)).wait()).tasks).toMatchObject({ succeeded: 10, reused: 9 });
  expect(project.provider.requests.slice(10).map(({ user }) => user)).toEqual(["ticket 3"]);
});

test("editing one role's prompt reruns that role and what depends on it", async () => {
  const project = await createProject({
    config: { subagents: ["before", "edited", "after", "apart"].map((name) => role(name)) },
    model: ({ system, user }) => `${system}(${user})`,
  });
  const script = `
    const ask = (subagentType, description) => task({ subagentType, description });
    await mapRows(async ({ text }) => [await ask("after", await ask("edited", await ask("before", text))), await ask("apart", text)]);`;
  const first = await runScript(await project.open(), script, { rows: tickets(3) });

  const config = structuredClone(project.config);
  config.subagents[1].systemPrompt = "edited. Now better.";
  const second = await (await project.open({ config })).retry(first.id);
  expect((await second.wait()).tasks).toMatchObject({ succeeded: 12, reused: 6 });
  expect(new Set(project.provider.requests.slice(12).map(roleOf))).toEqual(new Set(["edited", "after"]));
  expect((await resultsOf(second))[0][0]).toContain("Now better");
});

test("tonight's export, 90% the same as last night's and in another order, costs 10%", async () => {
  const project = await createProject();
  const yard = await project.open();
  const lastNight = await runScript(yard, ECHO_ROWS, { rows: tickets(300) });
  const rows = tickets(330).slice(30).toReversed();
  const tonight = await runScript(yard, ECHO_ROWS, { rows, reuse: "last" });

  expect(await resultsOf(tonight.run)).toEqual(rows.map(({ text }) => `re: ${text}`));
  expect(project.provider.requests).toHaveLength(330);
  expect(tonight.usage.costUsd! / lastNight.usage.costUsd!).toBeCloseTo(0.1, 6);
});

test("identical tasks each take a stored success of their own, in order, and the extra ones are paid for", async () => {
  const project = await createProject({ model: ({ index }) => `vote ${index}` });
  const yard = await project.open();
  const votes = (count) =>
    `await Promise.all(Array.from({ length: ${count} }, () => task({ description: "Vote", subagentType: "echo" })))`;
  const first = await runScript(yard, votes(3));
  const second = await runScript(yard, votes(5), { reuse: first.id });

  const results = second.result as string[];
  expect(results.slice(0, 3)).toEqual(first.result);
  expect(results.slice(3).toSorted()).toEqual(["vote 3", "vote 4"]);
});

test("a retry that fails early passes on the successes that it never took, also once their run is deleted", async () => {
  const project = await createProject();
  const yard = await project.open();
  const first = await runScript(yard, ECHO_ROWS, { rows: tickets(5) });
  const broken = await yard.retry(first.id, { script: `throw new Error("oops")` });
  expect((await broken.wait()).status).toBe("failed");
  await first.run.delete();

  const fixed = await yard.retry(broken.id, { script: ECHO_ROWS });
  expect((await fixed.wait()).tasks).toMatchObject({ succeeded: 5, reused: 5 });
});

test("a changed schema is a different task", async () => {
  const project = await createProject({ model: () => ({ json: { n: 1 } }) });
  const yard = await project.open();
  const script = (type) =>
    `await task({ description: "n", subagentType: "echo", responseSchema: { type: "object", properties: { n: { type: "${type}" } }, required: ["n"] } })`;
  const first = await runScript(yard, script("number"));
  const second = await runScript(yard, script("integer"), { reuse: first.id });
  expect(second.tasks).toMatchObject({ succeeded: 1, reused: 0 });
});
