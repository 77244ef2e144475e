import { getEventListeners } from "node:events";
import { tool } from "@langchain/core/tools";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { never } from "../support/project.ts";
import { CATEGORY, httpError, inTurn, rig } from "./subagent-rig.ts";

vi.setConfig({ testTimeout: 60_000 });

const unused = tool(() => "", { name: "unused", description: "Never called", schema: z.object({}) });
const BUG = { ok: true, value: '{"category":"bug"}' };

describe.each([
  ["chat", "one step"],
  ["responses", "one step"],
  ["chat", "an agent"],
  ["responses", "an agent"],
])("over %s, as %s", (api, path) => {
  const start = (handler: any, { model, pinned, endpoint }: any = {}) =>
    rig(handler, {
      model: { api, ...model },
      pinned,
      endpoint,
      role: { tools: path === "an agent" ? [unused] : [] },
    });

  test("a text answer is a JSON string, and the description is sent unchanged after the prompt", async () => {
    const { run, asked } = await start(() => 'Say "hi"');
    expect(await run(" a {ticket}\n")).toEqual({ ok: true, value: JSON.stringify('Say "hi"') });
    expect(asked()[0].messages.map(({ content }) => content)).toEqual([
      "You triage tickets.",
      " a {ticket}\n",
    ]);
    expect(asked()[0].body).not.toHaveProperty("temperature");
  });

  test.each([undefined, "json_schema", "tool", "prompt"])(
    "with structuredOutput %s, a wrong value gets one repair that quotes the error",
    async (structuredOutput) => {
      const replies = inTurn({ json: { category: "spam" } }, { json: { category: "bug" } });
      const { run, asked, seen } = await start(replies, { model: { structuredOutput } });
      expect(await run("ticket", CATEGORY)).toEqual(BUG);
      expect(asked()).toHaveLength(2);
      // A tool shows the model its schema. An unknown server may call no tool if it is given a response format.
      const shown = structuredOutput === "tool" ? "final_answer" : '"enum"';
      expect(asked()[0].system).toMatch(new RegExp(`^You triage tickets\\.\n\n.*${shown}`, "s"));
      const enforcedLate = structuredOutput === undefined && path === "an agent";
      expect(asked()[0].schema === undefined).toBe(structuredOutput === "prompt" || enforcedLate);
      expect(asked()[1].schema === undefined).toBe(structuredOutput === "prompt");
      expect(asked()[1].messages.at(-1)?.content).toMatch(/category.*question/s);
      expect(seen.usage).toMatchObject({ replies: 2, inputTokens: 200, outputTokens: 20 });
    },
  );

  test("errors and wrong values share the attempts, and the last reply is kept", async () => {
    const { run, asked } = await start(inTurn(httpError(500, "oops"), { json: { category: "spam" } }));
    expect(await run("ticket", CATEGORY)).toMatchObject({
      code: "invalid_output",
      lastReply: '{"category":"spam"}',
    });
    expect(asked()).toHaveLength(3);
  });

  test.each(['```json\n{"category":"bug"}\n```', '<think>{"a":1}</think>\n{"category":"bug"}'])(
    "%j is accepted at once",
    async (text) => {
      const { run, asked } = await start(() => text);
      expect(await run("ticket", CATEGORY)).toEqual(BUG);
      expect(asked()).toHaveLength(1);
    },
  );

  test.each([
    { status: 200, body: { error: { message: "upstream failed" } } },
    { status: 200, body: { choices: [], output: [] } },
    { status: 200, body: { choices: [{ message: { content: 7, tool_calls: 1 } }], output: 1 } },
    { status: 200, body: "<html>Bad gateway</html>" },
    { text: "partial", finishReason: "error" },
    { text: " " },
  ])("%j is retried and is never the answer", async (bad) => {
    const { run } = await start(inTurn(bad, "fine"));
    expect(await run()).toEqual({ ok: true, value: '"fine"' });
  });

  test.each([
    ["truncated", { json: { category: "bug" }, finishReason: "length" }],
    ["refused", { refusal: "No." }],
    ["refused", { text: "", finishReason: "content_filter" }],
    ["context_length", httpError(400, "too long", { code: "context_length_exceeded" })],
  ])("the task fails with %s, unretried, on %j", async (code, reply) => {
    const { run, provider } = await start(() => reply);
    expect(await run("ticket", CATEGORY)).toMatchObject({ ok: false, code });
    expect(provider.requests).toHaveLength(1);
  });

  test("a 400 for one ticket fails it with provider_error, unretried", async () => {
    const { run, asked } = await start(inTurn(httpError(400, "bad ticket")));
    expect(await run("ticket", CATEGORY)).toMatchObject({ ok: false, code: "provider_error" });
    expect(asked()).toHaveLength(1);
  });

  test("schemas outside the strict subset work against a provider that enforces it", async () => {
    const cases: [object, unknown, unknown][] = [
      [{ type: "array", items: { type: "integer" } }, [1, 2], [1, 2]],
      [{ type: "string", format: "email", "x-note": 1 }, "a@example.com", "a@example.com"],
      [
        { type: "object", properties: { a: { $ref: "#/$defs/a" } }, $defs: { a: { type: "string" } } },
        { a: null },
        {},
      ],
    ];
    const { run, asked } = await start(
      ({ user, schema }: any) => {
        const [key] = Object.keys(schema.properties);
        const sent = cases[Number(user)][1];
        return { json: key === "a" ? sent : { [key]: sent } };
      },
      { endpoint: { provider: "openai" } },
    );
    for (const [at, [schema, , value]] of cases.entries()) {
      expect(await run(String(at), schema)).toEqual({ ok: true, value: JSON.stringify(value) });
    }
    expect(asked()).toHaveLength(3);
  });

  test("a provider that never answers gives timeout, and its connections are closed", async () => {
    const { run, provider, seen } = await start(never, { pinned: { timeoutMs: 200, attempts: 2 } });
    expect(await run()).toMatchObject({ ok: false, code: "timeout" });
    expect(seen.outcomes).toEqual(["error", "error"]);
    await expect
      .poll(() => provider.requests.every(({ aborted }) => aborted), { timeout: 30_000 })
      .toBe(true);
  });

  test("a task that is aborted or no longer wanted is requeued, and no listener is left", async () => {
    const stop = new AbortController();
    const { run, provider } = await start(({ user }: any) =>
      user === "hang" ? (stop.abort(), never()) : "fine",
    );
    await run("ticket", undefined, { signal: stop.signal });
    expect(getEventListeners(stop.signal, "abort")).toEqual([]);
    expect(await run("hang", undefined, { signal: stop.signal })).toEqual({ type: "requeue" });
    expect(await run("ticket", undefined, { maySend: () => false })).toEqual({ type: "requeue" });
    expect(provider.requests).toHaveLength(2);
  });

  test("a wrong key pauses, naming the setting", async () => {
    const { run } = await start(() => httpError(401, "bad key"));
    expect(await run()).toMatchObject({
      pause: { reason: "config", message: expect.stringContaining("models.main.apiKey") },
    });
  });
});

test.each([400, 500])("one ticket of 1,000 that always gets a %i fails alone", async (status) => {
  const { run, asked } = await rig(({ user }) =>
    user === "500" ? httpError(status, "bad ticket") : `re ${user}`,
  );
  const outcomes = await Promise.all(Array.from({ length: 1000 }, (_, at) => run(String(at))));
  expect(outcomes[500]).toMatchObject({
    code: "provider_error",
    message: expect.stringContaining("bad ticket"),
  });
  expect(outcomes.filter((outcome, at) => outcome.ok && outcome.value === `"re ${at}"`)).toHaveLength(999);
  expect(asked()).toHaveLength(status === 400 ? 1000 : 1002);
});
