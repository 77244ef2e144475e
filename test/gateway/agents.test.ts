import { LLMock } from "@copilotkit/aimock";
import { END, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, createMiddleware, modelRetryMiddleware, tool } from "langchain";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { never } from "../support/project.ts";
import {
  API_KEY,
  CATEGORY,
  httpError,
  inTurn,
  isProbe,
  rig,
  rigAt,
  simulatedProvider,
} from "./subagent-rig.ts";

vi.setConfig({ testTimeout: 60_000 });

const lookup = tool(
  ({ id }) => {
    if (id === "broken") throw new Error("no such order");
    return `order ${id} is late`;
  },
  { name: "lookup", description: "Finds an order", schema: z.object({ id: z.string() }) },
);
const call = (args: unknown, name = "lookup") => ({ toolCalls: [{ name, args }] });
const role = { tools: [lookup] };
const BUG = { ok: true, value: '{"category":"bug"}' };

describe.each(["chat", "responses"])("a tool loop over %s", (api) => {
  test.each(["json_schema", "tool", "prompt"])("ends in a valid answer with %s", async (structuredOutput) => {
    const replies = inTurn(call({ id: "7" }), { json: { category: "bug" } });
    const { run, asked, seen } = await rig(replies, { role, model: { api, structuredOutput } });
    expect(await run("ticket", CATEGORY)).toEqual(BUG);
    expect(asked()[1].messages.at(-1)).toEqual({ role: "tool", content: "order 7 is late" });
    expect(seen.steps).toEqual([
      { type: "tool", name: "lookup", args: '{"id":"7"}', result: "order 7 is late" },
    ]);
    expect(seen.usage.replies).toBe(2);
  });

  test.each([
    [call({ id: "broken" }), /no such order/],
    [call({ id: 7 }), /expected string/],
    [call("{oops"), /not JSON/],
    [call({}, "missing"), /not a valid tool/],
  ])("tells the model what was wrong with %j", async (reply, told) => {
    const { run, asked } = await rig(inTurn(reply, "done"), { role, model: { api } });
    expect(await run()).toEqual({ ok: true, value: '"done"' });
    expect(asked()[1].messages.at(-1)?.content).toMatch(told);
  });

  test("stops after maxSteps model calls", async () => {
    const { run, asked } = await rig(() => call({ id: "7" }), {
      role,
      model: { api },
      pinned: { maxSteps: 15 },
    });
    expect(await run()).toMatchObject({ code: "step_limit" });
    expect(asked()).toHaveLength(15);
  });

  test("keeps concurrent tasks apart", async () => {
    const { run } = await rig(
      ({ user, messages }) => (messages.length > 2 ? messages.at(-1)!.content : call({ id: user })),
      { role, model: { api } },
    );
    const ids = Array.from({ length: 20 }, (_, at) => String(at));
    const steps: string[] = [];
    const outcomes = await Promise.all(
      ids.map((id) => run(id, undefined, { step: ({ result }: any) => (steps[Number(id)] = result) })),
    );
    expect(steps).toEqual(ids.map((id) => `order ${id} is late`));
    expect(outcomes).toEqual(steps.map((text) => ({ ok: true, value: JSON.stringify(text) })));
  });
});

test("middleware that turns errors into messages hides neither a failure nor a pause", async () => {
  const middleware = [modelRetryMiddleware({ maxRetries: 0, onFailure: "continue" })];
  const { run } = await rig(({ user }) => (Number(user) ? httpError(Number(user), "no") : "OK"), {
    role: { middleware },
  });
  expect(await run("400")).toMatchObject({ code: "provider_error" });
  expect(await run("402")).toMatchObject({ pause: { reason: "billing" } });
});

test("middleware that throws fails the task with agent_error", async () => {
  const middleware = [
    createMiddleware({ name: "broken", beforeModel: () => Promise.reject(new Error("boom")) }),
  ];
  const { run } = await rig(() => "fine", { role: { middleware } });
  expect(await run()).toMatchObject({ code: "agent_error", message: expect.stringContaining("boom") });
});

test("a tool that the run has and the worker lacks pauses", async () => {
  const { run } = await rig(() => "fine", { pinned: { tools: ["refund"] } });
  expect(await run()).toMatchObject({
    pause: { reason: "config", message: expect.stringContaining("refund") },
  });
});

describe.each(["chat model", "graph"])("a role's own %s", (kind) => {
  async function start(handler: any, pinned = {}) {
    const provider = await simulatedProvider(handler);
    const model = new ChatOpenAI({
      model: "gpt-4o-mini",
      apiKey: API_KEY,
      configuration: { baseURL: provider.baseUrl },
    });
    const own =
      kind === "graph"
        ? { runnable: createAgent({ model, tools: [lookup] }) }
        : { chatModel: model, ...role };
    const settings = { role: own, pinned: { model: { kind: "own", name: "own", digest: "d" }, ...pinned } };
    return { ...rigAt(provider.baseUrl, settings), provider };
  }

  test("runs tools, is asked for a repair, and has its usage counted", async () => {
    const { run, seen } = await start(
      inTurn(call({ id: "7" }), { json: { category: "spam" } }, { json: { category: "bug" } }),
    );
    expect(await run("ticket", CATEGORY)).toEqual(BUG);
    expect(seen.steps).toMatchObject([
      { name: "lookup", args: '{"id":"7"}', result: "order 7 is late" },
      { type: "failedRequest" },
    ]);
    expect(seen.usage).toMatchObject({ replies: 3, inputTokens: 300, unpricedReplies: 0 });
  });

  test("sends nothing for a task that is no longer wanted", async () => {
    const { run, provider } = await start(() => "fine");
    expect(await run("ticket", undefined, { maySend: () => false })).toEqual({ type: "requeue" });
    expect(await run()).toMatchObject({ ok: true });
    expect(provider.requests).toHaveLength(1);
  });

  test("pauses on a wrong key", async () => {
    const { run } = await start(() => httpError(401, "bad key"));
    expect(await run()).toMatchObject({ pause: { reason: "config" } });
  });

  test.each([
    ["step_limit", () => call({ id: "7" }), { maxSteps: 2 }],
    ["truncated", () => ({ text: "half", finishReason: "length" }), {}],
    ["context_length", () => httpError(400, "long", { code: "context_length_exceeded" }), {}],
    ["timeout", never, { timeoutMs: 200 }],
  ])("fails with %s", async (code, handler, pinned) => {
    expect(await (await start(handler, pinned)).run()).toMatchObject({ code });
  });

  if (kind === "graph") return;

  test("waits out a 429 and keeps other failures within the attempts", async () => {
    const { run, provider } = await start(inTurn(httpError(429, "slow"), httpError(500, `oops ${API_KEY}`)), {
      attempts: 2,
    });
    expect(await run()).toMatchObject({
      code: "provider_error",
      message: expect.stringContaining("oops [hidden]"),
    });
    expect(provider.requests.filter((request) => !isProbe(request))).toHaveLength(3);
  });
});

test("a graph's structuredResponse is checked, and its own input is never taken for an answer", async () => {
  const pinned = { model: { kind: "own", name: "own", digest: "runnable" } };
  const withGraph = async (runnable: unknown) =>
    (await rig(never, { pinned, role: { runnable } })).run("ticket", CATEGORY);
  const answering = (category: string) => ({ invoke: async () => ({ structuredResponse: { category } }) });
  const idle = new StateGraph(MessagesAnnotation)
    .addNode("idle", () => ({}))
    .addEdge(START, "idle")
    .addEdge("idle", END);
  expect(await withGraph(answering("bug"))).toEqual(BUG);
  expect(await withGraph(answering("spam"))).toMatchObject({ code: "invalid_output" });
  expect(await withGraph(idle.compile())).toMatchObject({ code: "agent_error" });
});

test("another provider's model pauses, naming the package to install", async () => {
  const { run } = await rig(never, {
    pinned: { model: { kind: "own", name: "cohere:command", digest: "d" } },
  });
  expect(await run()).toMatchObject({
    pause: { reason: "config", message: expect.stringContaining("@langchain/cohere") },
  });
});

test.each(["chat", "responses"])("the independent aimock server understands our %s requests", async (api) => {
  const mock = new LLMock({ port: 0 });
  mock.on({ toolCallId: "call_1" }, { content: '{"category":"bug"}' });
  mock.onMessage("with tools", { toolCalls: [{ id: "call_1", name: "lookup", arguments: '{"id":"7"}' }] });
  mock.onMessage("plain", { content: '{"category":"bug"}' });
  const baseUrl = `${await mock.start()}/v1`;
  onTestFinished(() => mock.stop());
  expect(await rigAt(baseUrl, { model: { api } }).run("plain", CATEGORY)).toEqual(BUG);
  const { run, seen } = rigAt(baseUrl, { role, model: { api } });
  expect(await run("with tools", CATEGORY)).toEqual(BUG);
  expect(seen.steps).toMatchObject([{ result: "order 7 is late" }]);
});
