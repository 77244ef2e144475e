import { ChatAnthropic } from "@langchain/anthropic";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, SystemMessage } from "@langchain/core/messages";
import { ChatOpenAI } from "@langchain/openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { addressOf, loadChatModel, secretsOf } from "../../src/shared/model/langchain/chat-models.ts";
import { langChainClient } from "../../src/shared/model/langchain/client.ts";
import { fromLangChain, GATEWAY_TAG } from "../../src/shared/model/langchain/messages.ts";
import { never } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";

const schema = JSON.stringify({
  type: "object",
  properties: { category: { enum: ["bug", "billing"] } },
  required: ["category"],
});
const BUG = { ok: true, value: '{"category":"bug"}' };
const ticket = { role: "user", text: "It crashes" };
const tools = [{ name: "lookup", description: "Finds.", parameters: { type: "object", properties: {} } }];
const error = (status, message, more = {}, headers = {}) => ({
  status,
  headers,
  body: { error: { message, ...more } },
});

function sender(model) {
  const client = langChainClient(model);
  return (request = {}, options = {}) =>
    client
      .prepare({ messages: [ticket], ...request })
      .send({ signal: new AbortController().signal, timeoutMs: 30_000, headers: {}, ...options });
}

async function serve(handler, modelAt) {
  const provider = await startProvider(handler);
  onTestFinished(provider.close);
  const model = modelAt(provider.baseUrl);
  return { ...provider, model, send: sender(model) };
}

const openAi = (handler, fields = {}) =>
  serve(
    handler,
    (baseURL) => new ChatOpenAI({ model: "gpt-4o-mini", apiKey: "k", configuration: { baseURL }, ...fields }),
  );

describe.each([false, true])("ChatOpenAI, with useResponsesApi %s,", (useResponsesApi) => {
  const start = (handler) => openAi(handler, { useResponsesApi });

  test("has the provider enforce the schema, and counts the usage", async () => {
    const usage = { inputTokens: 100, cachedInputTokens: 40, outputTokens: 10 };
    const { send, requests } = await start(() => ({ json: { category: "bug" }, usage }));
    expect(await send({ schema })).toMatchObject({
      reply: { answer: BUG },
      tokens: { input: 100, cachedInput: 40, output: 10 },
    });
    const { response_format: chat, text } = requests[0].body;
    expect(chat?.json_schema ?? text.format).toMatchObject({
      strict: true,
      schema: { required: ["category"] },
    });
    expect((chat ?? text.format).type).toBe("json_schema");
  });

  test.each([
    [{ text: "No idea" }, { reply: { answer: { ok: false } } }],
    [
      { text: '{"cat', finishReason: "length" },
      { failure: { code: "truncated" }, text: '{"cat' },
    ],
    [{ text: "", finishReason: "content_filter" }, { failure: { code: "refused" } }],
    [{ refusal: "I won't" }, { failure: { code: "refused", detail: "it refused: I won't" } }],
  ])("keeps the usage of the bad reply %o", async (reply, expected) => {
    const { send } = await start(() => reply);
    expect(await send({ schema })).toMatchObject({ ...expected, tokens: { input: 100, output: 10 } });
  });

  test.each(['{"id":7}', '{"id":'])(
    "goes on from a tool call with the arguments %s to an answer",
    async (args) => {
      const { send, requests } = await start(({ index }) =>
        index === 0 ? { toolCalls: [{ name: "lookup", args }] } : { json: { category: "bug" } },
      );
      const { message } = (await send({ schema, tools })).reply;
      expect(message.toolCalls).toEqual([{ id: "call_0_0", name: "lookup", args }]);
      const result = { role: "tool", callId: "call_0_0", name: "lookup", text: "late" };
      const { reply } = await send({ schema, tools, messages: [ticket, message, result] });
      expect(reply).toEqual({ message: { role: "assistant", text: BUG.value }, answer: BUG });
      // On the Responses API, LangChain passes on only a choice that names a tool.
      expect(requests[1].body.tool_choice).toBe(useResponsesApi ? undefined : "required");
      expect(requests[1].schema).toMatchObject({ required: ["category"] });
      expect(JSON.stringify(requests[1].body).match(/"call_0_0"/g)).toHaveLength(2);
    },
  );

  test("sends well-formed text, attachments, and what middleware adds", async () => {
    const { send, requests } = await start(() => "fine");
    const attachments = [
      { kind: "image", name: "a.png", mediaType: "image/png", base64: "AQID" },
      { kind: "pdf", name: "b.pdf", mediaType: "application/pdf", base64: "JVBE" },
    ];
    const messages = [{ role: "user", text: "fine 😀".slice(0, 6), attachments }];
    const extras = { tools: [], options: { parallel_tool_calls: false } };
    await send({ messages, tools, toolChoice: { name: "lookup" }, extras });
    const { body, user } = requests[0];
    expect(user).toBe("fine \uFFFD");
    expect(body.parallel_tool_calls).toBe(false);
    expect(JSON.stringify(body.tool_choice)).toContain("lookup");
    expect(JSON.stringify(body)).toMatch(/data:image\/png;base64,AQID.*data:application\/pdf;base64,JVBE/);
  });

  test("never drops a PDF that is given by its URL", async () => {
    const { send, requests } = await start(() => "fine");
    const attachments = [{ kind: "pdf", name: "b.pdf", url: "https://example.com/b.pdf" }];
    const { failure } = await send({ messages: [{ ...ticket, attachments }] });
    expect(failure?.detail ?? JSON.stringify(requests[0].body)).toContain("b.pdf");
    expect(requests).toHaveLength(useResponsesApi ? 1 : 0);
  });

  test.each([
    [error(429, "Slow down", {}, { "retry-after": "7" }), { scope: "quota", retryAfterMs: 7000 }],
    [error(429, "No credit", { code: "insufficient_quota" }), { scope: "billing" }],
    [error(401, "Bad key"), { scope: "config", setting: "apiKey" }],
    [error(400, "Long", { code: "context_length_exceeded" }), { scope: "task", code: "context_length" }],
    [error(500, "Oops in the tool parser"), { scope: "unknown", retry: true }],
  ])("sends once, and classifies the error %j", async (reply, failure) => {
    const { send, requests } = await start(() => reply);
    expect(await send({ schema, tools })).toMatchObject({
      delivery: "answered",
      status: reply.status,
      failure,
    });
    expect(requests).toHaveLength(1);
  });
});

test("a schema that the server refuses goes in the prompt, then and afterwards", async () => {
  const { send, requests } = await openAi((request) =>
    request.schema ? error(400, "response_format is not supported") : BUG.value,
  );
  expect((await send({ schema })).reply.answer).toEqual(BUG);
  expect((await send({ schema })).reply.answer).toEqual(BUG);
  expect(requests.map((request) => Boolean(request.schema))).toEqual([true, false, false]);
  expect(requests[2].system).toContain(schema);
});

test("a reply is on the service tier that the model asks for", async () => {
  const { send } = await openAi(() => "fine", { service_tier: "flex" });
  expect(await send()).toMatchObject({ serviceTier: "flex" });
});

test("a model shows the address that it was given", () => {
  const baseURL = "http://localhost:11434";
  const fields = { model: "qwen3", apiKey: "k" };
  for (const model of [
    new ChatOpenAI({ ...fields, configuration: { baseURL } }),
    new ChatAnthropic({ ...fields, anthropicApiUrl: baseURL }),
    new ChatAnthropic({ ...fields, clientOptions: { baseURL } }),
  ])
    expect(addressOf(model)).toEqual({ baseUrl: baseURL });
});

test("a request that is given up closes its connection", async () => {
  const stop = new AbortController();
  const { send, requests } = await openAi(() => (stop.abort(), never()));
  expect(await send({}, { signal: stop.signal })).toMatchObject({ delivery: "aborted" });
  await vi.waitFor(() => expect(requests[0].aborted).toBe(true), 10_000);
});

test("a server that is down is unreachable, and one that hangs up is not", async () => {
  const { send, close } = await openAi(() => (void close(), never()));
  expect(await send()).toMatchObject({ delivery: "reset", failure: { scope: "unknown", retry: true } });
  expect(await send()).toMatchObject({ delivery: "unreachable", failure: { scope: "unknown", retry: true } });
});

describe("ChatAnthropic, against a stand-in for the Messages API,", () => {
  const thinking = { type: "thinking", thinking: "Hmm.", signature: "sig" };
  const usage = {
    input_tokens: 10,
    cache_read_input_tokens: 60,
    cache_creation_input_tokens: 30,
    output_tokens: 5,
  };
  const said = (content, stop_reason = "end_turn") => ({
    status: 200,
    body: { id: "msg_1", type: "message", role: "assistant", content, stop_reason, usage },
  });
  const answer = said([{ type: "text", text: BUG.value }]);
  const start = (handler, fields = {}) =>
    serve(
      handler,
      (url) =>
        new ChatAnthropic({
          model: "claude-haiku-4-5",
          apiKey: "k",
          anthropicApiUrl: url,
          maxTokens: 2000,
          ...fields,
        }),
    );

  test("has the schema enforced, keeps cache marks, and counts cache writes", async () => {
    const { send, requests } = await start(() => answer);
    const marked = { type: "text", text: "Rules", cache_control: { type: "ephemeral" } };
    const attachments = [{ kind: "image", name: "a.png", mediaType: "image/png", base64: "AQID" }];
    const messages = [fromLangChain(new SystemMessage({ content: [marked] })), { ...ticket, attachments }];
    expect(await send({ schema, messages })).toMatchObject({
      reply: { answer: BUG },
      tokens: { input: 100, cachedInput: 60, cacheWrite: 30, output: 5 },
    });
    const { body } = requests[0];
    expect(body.output_config.format).toMatchObject({
      type: "json_schema",
      schema: { required: ["category"] },
    });
    expect(body.system[0]).toEqual(marked);
    expect(body.messages[0].content[1]).toMatchObject({ type: "image", source: { data: "AQID" } });
  });

  test("gets its signed thinking back, and is not forced to call a tool while it thinks", async () => {
    const call = { type: "tool_use", id: "toolu_1", name: "lookup", input: {} };
    const { send, requests } = await start(
      ({ index }) => (index ? answer : said([thinking, call], "tool_use")),
      {
        model: "claude-of-tomorrow",
        thinking: { type: "enabled", budget_tokens: 1024 },
      },
    );
    const { message } = (await send({ schema, tools })).reply;
    const result = { role: "tool", callId: "toolu_1", name: "lookup", text: "late" };
    const { reply } = await send({ schema, tools, messages: [ticket, message, result] });
    expect([message.text, reply.answer]).toEqual(["", BUG]);
    expect(requests[1].body.messages[1].content).toEqual([thinking, call]);
    expect(requests[1].body.tools.map(({ name }) => name)).toEqual(["lookup", "final_answer"]);
    expect(requests[1].body.tool_choice).toBeUndefined();
  });

  test.each([
    [said([{ type: "text", text: "Half" }], "max_tokens"), { code: "truncated" }],
    [error(429, "Slow", { type: "rate_limit_error" }, { "retry-after": "3" }), { retryAfterMs: 3000 }],
    [error(529, "Overloaded", { type: "overloaded_error" }), { scope: "unknown", retry: true }],
    [error(400, "prompt is too long: 300000 tokens"), { code: "context_length" }],
  ])("sends once, and classifies what went wrong (%#)", async (reply, failure) => {
    const { send, requests } = await start(() => reply);
    expect(await send()).toMatchObject({ failure });
    expect(requests).toHaveLength(1);
  });
});

describe("a model of the user's own making", () => {
  function modelOf(answer, callKeys = []) {
    return new (class extends BaseChatModel {
      _llmType() {
        return "own";
      }
      get callKeys() {
        return [...super.callKeys, ...callKeys];
      }
      async _generate(messages, options, run) {
        const text = await answer(messages, options, run);
        return { generations: [{ text, message: new AIMessage(text) }] };
      }
    })({ callbacks: [{}] });
  }

  test("is given the schema in the prompt if it has no tools, and loses its reasoning", async () => {
    const answer = vi.fn(() => `<think>Hmm.</think>${BUG.value}`);
    const result = await sender(modelOf(answer))({ schema });
    expect(result).toMatchObject({ reply: { answer: BUG }, tokens: undefined });
    const [messages, , run] = answer.mock.calls[0];
    expect(messages[0].text).toContain(schema);
    expect(run.tags).toContain(GATEWAY_TAG);
  });

  test("is given an output limit only if it takes one", async () => {
    const request = { messages: [ticket], maxOutputTokens: 16 };
    const model = modelOf((_, options) => String(options.maxTokens), ["maxTokens"]);
    expect((await sender(model)(request)).reply.message.text).toBe("16");
    expect(langChainClient(model).prepare(request).maxOutputTokens).toBe(16);
    expect(langChainClient(modelOf(never)).prepare(request).maxOutputTokens).toBeUndefined();
  });

  test("times out though it ignores the signal", async () => {
    const result = await sender(modelOf(never))({}, { timeoutMs: 10 });
    expect(result).toMatchObject({ delivery: "timeout", failure: { code: "timeout" } });
  });

  test.each([new Error("broken"), "broken"])("may throw anything", async (thrown) => {
    const { failure } = await sender(modelOf(() => Promise.reject(thrown)))();
    expect(failure).toMatchObject({ scope: "unknown", detail: "broken" });
  });
});

test("a model that is loaded by name shows its provider and its key", async () => {
  vi.stubEnv("ANTHROPIC_API_KEY", "secret");
  vi.stubEnv("ANTHROPIC_BASE_URL", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const model = await loadChatModel("anthropic:claude-haiku-4-5");
  expect(addressOf(model)).toEqual({ baseUrl: "", provider: "anthropic" });
  expect(secretsOf(model)).toContain("secret");
  await expect(loadChatModel("cohere:command-a")).rejects.toThrow("@langchain/cohere");
}, 30_000);
