import { createRequire } from "node:module";
import { AIMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent } from "langchain";
import { describe, expect, test } from "vitest";
import { runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { CALLERS, sender, shop } from "./shop.ts";

const rowsOf = (...all: string[]) => all.map((to) => ({ to }));
const retried = async (yard, id: string, options = {}) => {
  const run = await yard.retry(id, options);
  return { run, ...(await run.wait()) };
};

describe.each(CALLERS)("the tool calls of %s", (_, settings, call) => {
  const script = `const all = []; await mapRows(async ({ to }, row) => (all[row] = await ${call})); all`;
  /** With another prompt, no answer is reused, so every task makes its calls again. */
  const changed = (version: number) => ({ ...settings, systemPrompt: `Version ${version}.` });

  test("get their own rows' results through a chain of retries, whose earlier runs are deleted", async () => {
    const { open, sent, redis, config } = await shop();
    const first = await runScript(await open(settings), script, { rows: rowsOf("ann", "ann", "bob") });
    expect(new Set(first.result as string[]).size).toBe(3);
    let last = first.run;
    for (const version of [2, 3]) {
      const next = await retried(await open(changed(version)), last.id);
      expect(next.result).toEqual(first.result);
      await last.delete();
      last = next.run;
    }
    expect(sent).toHaveLength(3);
    await last.delete();
    expect(await redis().keys(`${config.namespace}:calls:*`)).toEqual([]);
  });

  // The rest is the same code with middleware as without.
  if ("middleware" in settings) return;

  test("are made again, with new keys, by repeatTools and by a run that only reuses", async () => {
    const { open, sent } = await shop();
    const rows = rowsOf("ann");
    const { run } = await runScript(await open(settings), script, { rows });
    await retried(await open(changed(2)), run.id, { repeatTools: true });
    await runScript(await open(changed(3)), script, { rows, reuse: run.id });
    expect(new Set(sent.map(({ key }) => key)).size).toBe(3);
  });

  test("keep their key where the outcome is unknown, and two retries of one run make them once", async () => {
    let hangs = true;
    const { open, sent } = await shop({ act: () => (hangs ? new Promise(() => {}) : undefined) });
    const hasty = await open({ ...settings, toolTimeoutMs: 200 }, { toolTimeoutMs: 200 });
    const { run } = await runScript(hasty, script, { rows: rowsOf("ann") });
    hangs = false;
    const yard = await open(changed(2));
    for (const _ of [1, 2]) expect((await retried(yard, run.id)).result).toEqual(["message 2"]);
    expect(sent).toEqual([sent[0], sent[0]]);
  });

  test("aren't held for approval again once they have succeeded", async () => {
    const { open, sent } = await shop();
    const { run } = await runScript(await open(settings), script, { rows: rowsOf("ann") });
    const guarded = await open(changed(2), {}, { interruptOn: { send: true } });
    expect(await retried(guarded, run.id)).toMatchObject({ status: "completed", result: ["message 1"] });
    expect(sent).toHaveLength(1);
  });
});

test.each([{ readOnly: true }, { annotations: { readOnlyHint: true } }])(
  "a tool with the metadata %j always runs",
  async (metadata) => {
    const yard = await (await shop({ metadata })).open();
    const { run } = await runScript(yard, `await tools.send({ to: "ann" })`);
    expect((await retried(yard, run.id)).result).toBe("message 2");
  },
);

test("a runnable's calls aren't made again, whether a node or its agent makes them", async () => {
  const { open, send, sent, provider } = await shop({ act: (to) => (to === "ann" ? { id: 7 } : undefined) });
  const configuration = { baseURL: provider.baseUrl };
  const model = new ChatOpenAI({ model: "m", apiKey: "k", configuration, useResponsesApi: false });
  const agent = createAgent({ model, tools: [send] });
  const runnable = new StateGraph(MessagesAnnotation)
    .addNode("work", async (state) => {
      const { id }: any = await send.invoke({ to: "ann" });
      const { messages } = await agent.invoke(state);
      return { messages: [new AIMessage(`${id}: ${messages.at(-1)!.text}`)] };
    })
    .addEdge(START, "work")
    .compile();
  const role = (version: string) => open({ runnable, tools: undefined, version });
  const first = await runScript(
    await role("1"),
    `await task({ description: "bob bob", subagentType: "clerk" })`,
  );
  expect(first.result).toBe("7: message 2 | message 3");
  const second = await retried(await role("2"), first.id);
  expect(second).toMatchObject({ result: first.result, tasks: { reused: 0 } });
  expect(new Set(sent.map(({ key }) => key)).size).toBe(3);
  expect(sent).toHaveLength(3);
});

test("a runnable's calls aren't made again when their tool is from another copy of @langchain/core", async () => {
  const { open, send, provider } = await shop();
  const sent: string[] = [];
  // The CommonJS build is a copy of its own.
  const { tool } = createRequire(import.meta.url)("@langchain/core/tools");
  const foreign = tool(({ to }) => `message ${sent.push(to)}`, { name: "send", schema: send.schema });
  const script = `await task({ description: "bob", subagentType: "clerk" })`;
  const role = (runnable, version: string) => open({ runnable, tools: undefined, version });

  const hidden = new StateGraph(MessagesAnnotation)
    .addNode("work", async () => ({ messages: [new AIMessage(await foreign.invoke({ to: "ann" }))] }))
    .addEdge(START, "work")
    .compile();
  const first = await runScript(await role(hidden, "1"), script);
  expect(first.result).toBe("message 1");
  const refused = await retried(await role(hidden, "2"), first.id);
  expect(refused.error.message).toMatch(/send has succeeded before.*another copy of @langchain\/core/);

  // An agent lists its tools, which leads to their copy.
  const configuration = { baseURL: provider.baseUrl };
  const model = new ChatOpenAI({ model: "m", apiKey: "k", configuration, useResponsesApi: false });
  const agent = createAgent({ model, tools: [foreign] });
  const second = await runScript(await role(agent, "3"), script);
  expect((await retried(await role(agent, "4"), second.id)).result).toBe("message 2");
  expect((await retried(await role(hidden, "5"), first.id)).result).toBe("message 1");
  expect(sent).toEqual(["ann", "bob"]);
});

test("a failed task's finished calls aren't made again, and its other calls are", async () => {
  let refuses = true;
  const model = (request) =>
    refuses && toolResults(request).length === 1 ? { refusal: "No." } : sender(request);
  const { open, recipients } = await shop({ model });
  const yard = await open();
  const { run, status } = await runScript(
    yard,
    `await task({ description: "ann bob", subagentType: "clerk" })`,
  );
  expect(status).toBe("failed");
  refuses = false;
  expect((await retried(yard, run.id)).result).toBe("message 1 | message 2");
  expect(recipients()).toEqual(["ann", "bob"]);
});

test("a task doesn't take the result of a call that belongs to a reused answer", async () => {
  let refuses = true;
  const model = (request) => (refuses && request.user === "ann bob" ? { refusal: "No." } : sender(request));
  const { open, recipients } = await shop({ model });
  const yard = await open();
  const script = `for (const description of ["ann", "ann bob"]) await task({ description, subagentType: "clerk" })`;
  const { run } = await runScript(yard, script);
  refuses = false;
  await retried(yard, run.id);
  expect(recipients()).toEqual(["ann", "ann", "bob"]);
});

test("identical calls take the recorded results in order, each once, whatever the order of their arguments", async () => {
  const yard = await (await shop()).open();
  const times = (count: number, args: string) =>
    `const all = []; for (let n = 0; n < ${count}; n++) all.push(await tools.send(${args})); all`;
  const { run } = await runScript(yard, times(2, `{ to: "ann", cc: "bob" }`));
  const { result } = await retried(yard, run.id, { script: times(3, `{ cc: "bob", to: "ann" }`) });
  expect(result).toEqual(["message 1", "message 2", "message 3"]);
});

test("a call that failed and then succeeded isn't made again", async () => {
  const { open, sent } = await shop({ act: () => (sent.length === 1 ? Promise.reject("busy") : undefined) });
  const yard = await open();
  const { run } = await runScript(
    yard,
    `const send = () => tools.send({ to: "ann" }); await send().catch(send)`,
  );
  expect((await retried(yard, run.id)).result).toBe("message 2");
  expect(sent).toHaveLength(2);
});

const IN_ROWS = `await mapRows(({ to }) => tools.send({ to }))`;
const IN_A_LOOP = `for (const { to } of await readRows()) await tools.send({ to })`;

test.each([
  ["into", IN_A_LOOP, IN_ROWS],
  ["out of", IN_ROWS, IN_A_LOOP],
])("calls that a corrected script moves %s mapRows aren't made again", async (_, before, script) => {
  const { open, recipients } = await shop();
  const yard = await open();
  const { run } = await runScript(yard, before, { rows: rowsOf("ann", "ann", "bob") });
  expect((await retried(yard, run.id, { script })).status).toBe("completed");
  expect(recipients()).toEqual(["ann", "ann", "bob"]);
});

test("a retry of a random sample, whose rows have other indexes, makes no call again", async () => {
  const { open, sent } = await shop();
  const yard = await open();
  const { run } = await runScript(yard, IN_ROWS, { rows: rowsOf(..."abcdefghijklmnop".split("")) });
  expect((await retried(yard, run.id, { limit: 3, random: true })).result).toMatchObject({ succeeded: 3 });
  expect(sent).toHaveLength(16);
});

test("the calls of a run in format 1, which are only in its journal, aren't made again", async () => {
  const { open, recipients, redis, config } = await shop();
  const yard = await open();
  const { run } = await runScript(yard, IN_ROWS, { rows: rowsOf("ann", "ann", "bob") });
  const client = redis();
  const state = `${config.namespace}:run:{${run.id}}:state`;
  const { callLog, ...spec } = JSON.parse((await client.hget(state, "spec"))!);
  await client.hset(state, { format: 1, spec: JSON.stringify(spec) });
  const log = `${config.namespace}:calls:{${callLog}}`;
  expect(await client.del(log, `${log}:${callLog}`, `${log}:runs`)).toBe(3);

  await retried(yard, run.id);
  await retried(yard, run.id, { script: `${IN_ROWS}; await tools.send({ to: "bob" })` });
  expect(recipients()).toEqual(["ann", "ann", "bob", "bob"]);
});
