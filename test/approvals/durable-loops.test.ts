import { rm } from "node:fs/promises";
import { join } from "node:path";
import { AIMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import * as fc from "fast-check";
import { createMiddleware } from "langchain";
import { describe, expect, test } from "vitest";
import { countToSummarise, shownHistory } from "../../src/shared/agent/history.ts";
import { gate, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { clerk, commandDesk, finish, libraryDesk, task } from "./desk.ts";

const look = (order: number) => ({ toolCalls: [{ name: "look", args: { order } }] });
const isSummary = ({ system }) => system.startsWith("Summarise");
const charsOf = ({ messages }) => messages.reduce((sum, { content }) => sum + content.length, 0);
const FULL = { status: 400, body: { error: { message: "too long", code: "context_length_exceeded" } } };

test("after a worker is killed, another repeats only the tool call that was under way, with the same key", async () => {
  const model = (request) => {
    const done = toolResults(request).length;
    return done === 1
      ? { toolCalls: [look(2), look(3)].flatMap(({ toolCalls }) => toolCalls) }
      : clerk(request);
  };
  const desk = await commandDesk({ model, files: { "s.js": `await ${task("look:1")}`, "stall-3": "" } });
  const first = await desk.worker();
  const run = desk.start(["run", "s.js", "--id", "r", "--no-worker", "--json"]);
  const redis = desk.redis();
  await expect
    .poll(() => redis.hget(`${desk.config.namespace}:run:{r}:checkpoints`, "1").then(String))
    .toContain("look 2 done");
  await expect.poll(desk.calls).toHaveLength(3);
  await first.kill();
  await rm(join(desk.directory, "stall-3"));
  await desk.worker();

  expect((await run.exited).json().result).toBe("look 1 done | look 2 done | look 3 done");
  const calls = await desk.calls();
  expect(calls.map(({ order }) => order).toSorted((a, b) => a - b)).toEqual([1, 2, 3, 3]);
  expect(new Set(calls.map(({ order, idempotencyKey }) => `${order} ${idempotencyKey}`)).size).toBe(3);
  expect(new Set(calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
  expect(desk.provider.requests).toHaveLength(3);
});

describe.each([
  ["tools alone", []],
  ["middleware", [createMiddleware({ name: "idle", afterModel: () => {} })]],
])("a role with %s", (_, middleware) => {
  test("keeps its steps, its usage and its count towards maxSteps when it is handed back", async () => {
    const stalled = gate();
    const desk = await libraryDesk(async (request) => {
      if (request.index === 2) await new Promise(stalled.open);
      return look(toolResults(request).length);
    });
    const settings = { maxSteps: 4, middleware };
    const first = await desk.open(settings, { worker: false });
    const worker = await first.startWorker();
    const { id } = await first.start({ script: `await ${task("go")}.catch((error) => error.code)` });
    await stalled.opened;
    await worker.stop(0);
    await first.close();

    const second = await desk.open(settings);
    expect(await finish(second, id)).toMatchObject({ result: "step_limit" });
    expect(desk.calls).toEqual(["look:0", "look:1", "look:2", "look:3"]);
    expect(desk.provider.requests).toHaveLength(5);
    const [report]: any[] = await (await second.run(id)).tasks(1, 1);
    expect(JSON.stringify(report)).toMatch(/"inputTokens":400/);
    expect(JSON.stringify(report).match(/look \d done/g)).toHaveLength(4);
  });

  test("summarises before the context fills, and pays for the summary", async () => {
    let turns = 0;
    const desk = await libraryDesk((request) => {
      if (isSummary(request)) return "Looked at the first orders.";
      const usage = { inputTokens: 30_000 * toolResults(request).length + 100, outputTokens: 10 };
      return ++turns <= 6 ? { ...look(turns), usage } : { json: { done: true }, usage };
    });
    const schema = `{ type: "object", properties: { done: { type: "boolean" } }, required: ["done"] }`;
    const script = `await task({ description: "Check all orders", subagentType: "clerk", responseSchema: ${schema} })`;
    const { result, usage } = await runScript(await desk.open({ middleware }), script);
    const { requests } = desk.provider;
    expect(result).toEqual({ done: true });
    expect(requests.filter(isSummary)).toMatchObject([
      { schema: undefined, user: expect.stringContaining("look 4 done") },
    ]);
    expect(requests.at(-1)!.user).toMatch(/^Check all orders.*Looked at the first orders\.$/s);
    expect(toolResults(requests.at(-1)!)).toEqual(["look 5 done", "look 6 done"]);
    expect(usage.inputTokens).toBe(requests.reduce((sum, request) => sum + request.usage!.inputTokens, 0));
  });

  test("recovers when the provider says that the context is full, and runs no tool again", async () => {
    let turns = 0;
    const model = (request) => {
      if (charsOf(request) > 5000) return FULL;
      return isSummary(request) ? "So far so good." : ++turns <= 6 ? look(turns) : "all seen";
    };
    const desk = await libraryDesk(model, (_name, order) => "x".repeat(order === 5 ? 50_000 : 2000));
    expect(await runScript(await desk.open({ middleware }), `await ${task("go")}`)).toMatchObject({
      result: "all seen",
    });
    expect(desk.calls).toEqual([1, 2, 3, 4, 5, 6].map((order) => `look:${order}`));
  });
});

test("a runnable that is handed back goes on after its last finished node", async () => {
  const stalled = gate();
  const ran: string[] = [];
  const node = (name: string) => async () => {
    if (ran.push(name) === 2) await new Promise(stalled.open);
    return { messages: [new AIMessage(name)] };
  };
  const runnable = new StateGraph(MessagesAnnotation)
    .addSequence({ first: node("first"), second: node("second") })
    .addEdge(START, "first")
    .compile();
  const desk = await libraryDesk();
  const yard = await desk.open({ runnable }, { worker: false });
  const worker = await yard.startWorker();
  const run = await yard.start({ script: `await ${task("go")}` });
  await stalled.opened;
  await worker.stop(0);
  await yard.startWorker();
  expect(await run.wait()).toMatchObject({ result: "second" });
  expect(ran).toEqual(["first", "second", "second"]);
});

test("a worker that has lost its task stores no checkpoint, and runs no tool", async () => {
  const [asked, replied] = [gate(), gate()];
  const desk = await libraryDesk(async (request) => (asked.open(), await replied.opened, clerk(request)));
  const yard = await desk.open({});
  const run = await yard.start({ script: `await ${task("look:1")}` });
  await asked.opened;
  const redis = desk.redis();
  const key = (part: string) => `${desk.config.namespace}:run:{${run.id}}:${part}`;
  const claim = (await redis.hget(key("open"), "1"))!;
  // As when it is frozen past its lock. No new job is taken once the run has paused.
  await redis.hset(key("open"), "1", claim.replace(/\S+$/, "another"));
  await run.pause();
  await run.wait();
  replied.open();
  await yard.close();
  expect(await redis.hget(key("counts"), "clerk:replies")).toBe("1");
  expect(await redis.exists(key("checkpoints"))).toBe(0);
  expect(desk.calls).toEqual([]);
});

test("a description that alone is too long fails with context_length after one request", async () => {
  const desk = await libraryDesk(() => FULL);
  const { result } = await runScript(await desk.open({}), `await ${task("go")}.catch((error) => error.code)`);
  expect(result).toBe("context_length");
  expect(desk.provider.requests).toHaveLength(1);
});

test("a summary keeps the request, and never parts a tool's result from its call", async () => {
  const turns = fc.array(fc.array(fc.nat(300), { minLength: 1, maxLength: 3 }), {
    minLength: 1,
    maxLength: 6,
  });
  const keepsTurnsWhole = (sizes: number[][]) => {
    const messages: any[] = [
      { role: "user", id: "request", text: "the request" },
      ...sizes.flatMap((results, turn) => [
        { role: "assistant", id: `${turn}`, text: "" },
        ...results.map((size, at) => ({ role: "tool", id: `${turn}.${at}`, text: "x".repeat(size) })),
      ]),
    ];
    const throughId = messages[countToSummarise(messages) - 1].id;
    const shown = shownHistory(messages, { text: "summary", throughId, madeAtId: "" });
    expect(shown[0].text).toMatch(/^the request.*summary$/s);
    expect(shown[1]?.role ?? "assistant").toBe("assistant");
    expect(shown.length).toBeLessThan(messages.length);
  };
  await fc.assert(fc.property(turns, keepsTurnsWhole), { seed: 5 });
});
