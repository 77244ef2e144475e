import { expect, test } from "vitest";
import { deskModel, deskProject, deskTickets, scriptFor, ticketIn } from "../distill/desk.ts";
import { startEmbeddings } from "../embeddings/endpoint.ts";
import { PLACEHOLDER, sentBy } from "../redact/secrets.ts";
import { createProject, ECHO_ROWS, gate, role, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { lapseLease, lapseLocks, runKey } from "./scene.ts";

const RUN = ["run", "s.js", "--input", "rows.json", "--id", "night"];

async function takeOver(project) {
  await lapseLease(project);
  await lapseLocks(project);
  const yard = await project.open();
  return { yard, run: await yard.resume("night") };
}

test("a kill while indexRows embeds costs only what was in flight, and changes no neighbour", async () => {
  const rows = deskTickets(700);
  const killed = gate();
  const inFlight: string[] = [];
  let [requests, isKilled] = [0, false];
  const { model, embedded } = await startEmbeddings({
    async refuse(input) {
      if (++requests <= 6 || isKilled) return undefined;
      inFlight.push(...input);
      await killed.opened;
    },
  });
  const script = `const index = await indexRows({ columns: ["text"] });
    await Promise.all([0, 300, 699, "a refund"].map((query) => index.nearest(query, 5)))`;
  const project = await createProject({ files: { "s.js": script, "rows.json": JSON.stringify(rows) } });
  Object.assign(project.config, { embeddings: "embed" }).models.embed = model;
  await project.writeConfig("taskyard.config.mjs", project.config);
  const first = project.start(RUN);
  await expect.poll(() => inFlight.length).toBe(128);
  const stored = async () => (await project.redis().hvals(runKey(project, "night", "vectors"))).length;
  const replies = async () => (await (await watcher.run("night")).summary()).usage.inputTokens;
  const watcher = await project.open({ worker: false });
  await expect.poll(replies).toBe(embedded.join("").length);
  await expect.poll(stored).toBeGreaterThanOrEqual(embedded.length);
  await first.kill();
  isKilled = true;
  killed.open();

  const { yard, run } = await takeOver(project);
  const { result } = await run.wait();
  const twice = embedded.filter((text, at) => embedded.indexOf(text) !== at);
  expect(twice.toSorted()).toEqual(inFlight.toSorted());
  expect(result.flat()).toHaveLength(20);
  expect(result).toEqual((await runScript(yard, script, { rows })).result);
});

test("a run that is killed while it distils keeps its distilled answers, and distils on", async () => {
  const rows = deskTickets(2500);
  const killed = gate();
  const files = { "s.js": scriptFor(), "rows.json": JSON.stringify(rows) };
  const distilled = async () =>
    Number(await redis.hget(runKey(project, "night", "counts"), "sorter:distilled"));
  let held = 0;
  const project = await deskProject({
    files,
    async model(request) {
      if ((await distilled()) > 0 && ++held) await killed.opened;
      return deskModel(request);
    },
  });
  const redis = project.redis();
  const first = project.start(RUN);
  await expect.poll(() => held).toBeGreaterThan(0);
  await first.kill();
  const before = await distilled();
  const sentBefore = new Set(project.provider.requests.map(ticketIn));
  killed.open();

  const { run } = await takeOver(project);
  const { tasks } = await run.wait();
  expect(tasks).toMatchObject({ succeeded: 2500, failed: 0 });
  expect(tasks.distilled).toBeGreaterThan(Math.max(before, 1000));
  const asked = new Set(project.provider.requests.map(ticketIn));
  const results = await Array.fromAsync<any>(run.results());
  expect(results.map((row) => row.distilled ?? false)).toEqual(rows.map(({ text }) => !asked.has(text)));
  expect(project.provider.requests.length - asked.size).toBeLessThanOrEqual(Math.min(256, sentBefore.size));
});

test("a task whose worker is killed keeps its placeholders, and no value is sent", async () => {
  const killed = gate();
  const project = await createProject({
    config: { redact: ["email"], subagents: [role("echo")] },
    code: `import { appendFileSync } from "node:fs";
      import { tool } from "@langchain/core/tools";
      import { z } from "zod";
      const lookUp = ({ email }) => (appendFileSync("calls.txt", email), "Her manager is bo@example.com");
      config.subagents[0].tools = [tool(lookUp, { name: "look_up", schema: z.object({ email: z.string() }) })];`,
    files: { "s.js": ECHO_ROWS, "rows.json": JSON.stringify([{ text: "I am ann@example.com" }]) },
    async model(request) {
      const [found] = toolResults(request);
      const [own] = request.user.match(PLACEHOLDER);
      if (!found) return { toolCalls: [{ name: "look_up", args: { email: own } }] };
      await killed.opened;
      return `${own}: ${found}`;
    },
  });
  const first = await project.worker();
  const owner = project.start([...RUN, "--no-worker", "--out", "out.jsonl"]);
  await expect.poll(() => project.provider.requests.length).toBe(2);
  await first.kill();
  killed.open();
  await lapseLocks(project);
  await project.worker();

  expect(await owner.exited).toMatchObject({ code: 0 });
  expect(await project.readLines("out.jsonl")).toMatchObject([
    { result: "ann@example.com: Her manager is bo@example.com" },
  ]);
  const [, lost, again] = project.provider.requests;
  expect(again.body).toEqual(lost.body);
  expect(await project.read("calls.txt")).toBe("ann@example.com");
  expect(sentBy(project.provider)).not.toContain("@example");
});
