import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, createMiddleware } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { batchProject, LIVE_ROWS } from "../batch/rig.ts";
import { createProject, ECHO_ROWS, role, runScript, tickets } from "../support/project.ts";
import { expectOneTrace, setEnv, startCollector } from "./collector.ts";

const CAPTURE = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" };
const TICKET = "zebra from ann@example.com";
const ONE_TASK = `await task({ description: "${TICKET}", subagentType: "echo" })`;

const lookUp = (find: (text: string) => string) =>
  tool(({ text }) => find(text), { name: "look_up", schema: z.object({ text: z.string() }) });
const callsOnce = ({ user, messages }) =>
  messages.at(-1).role === "tool"
    ? `Found ${messages.at(-1).content}`
    : { toolCalls: [{ name: "look_up", args: { text: user } }] };

async function tracedProject(options = {}, env = {}) {
  const collector = await startCollector();
  setEnv({ ...collector.env, ...env });
  return { collector, project: await createProject(options) };
}

/** In a process's life of its own, whose end sends the spans. */
async function runOnce(project, script: string, options = {}) {
  const yard = await project.open();
  const ended = await runScript(yard, script, options);
  await yard.close();
  return { ...ended, notices: yard.notices };
}

const WAYS = {
  "the loop": (tools) => ({ tools }),
  "a graph": (tools) => ({ tools, middleware: [createMiddleware({ name: "idle", beforeModel: () => {} })] }),
  "a runnable": (tools, baseURL) => {
    const model = new ChatOpenAI({ model: "test-model", apiKey: "k", configuration: { baseURL } });
    return { systemPrompt: undefined, runnable: createAgent({ model, tools }) };
  },
};

test.each(Object.keys(WAYS))("a task in %s is one trace, with none of its text", async (way) => {
  const { collector, project } = await tracedProject({ model: callsOnce });
  const tools = [lookUp((text) => `about ${text}`)];
  project.config.subagents = [role("echo", WAYS[way](tools, project.provider.baseUrl))];
  const { result } = await runOnce(project, ONE_TASK);

  expect(result).toBe(`Found about ${TICKET}`);
  expect(collector.names()).toEqual([
    "wait echo",
    "chat test-model",
    "execute_tool look_up",
    "chat test-model",
    "invoke_agent echo",
  ]);
  expectOneTrace(collector.spans);
  expect(JSON.stringify(collector.spans)).not.toMatch(/zebra|ann@/);
});

test("spans have the conventions' attributes, and the standard variables apply", async () => {
  const { collector, project } = await tracedProject(
    {
      model: () => ({ text: "ok", usage: { inputTokens: 100, outputTokens: 10 } }),
      main: { provider: "mistral" },
    },
    { OTEL_SERVICE_NAME: "triage", OTEL_EXPORTER_OTLP_HEADERS: "x-team=support" },
  );
  await runOnce(project, ECHO_ROWS, { id: "monday", rows: tickets(1) });

  const shared = {
    "gen_ai.provider.name": "mistral_ai",
    "taskyard.run": "monday",
    "taskyard.task": 1,
  };
  const [, chat, root] = collector.spans;
  expect(chat.attributes).toEqual({
    ...shared,
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "test-model",
    "gen_ai.response.finish_reasons": ["stop"],
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
    "gen_ai.usage.cache_read.input_tokens": 0,
    "taskyard.cost_usd": 0.00012,
    "server.address": "127.0.0.1",
    "server.port": Number(new URL(project.provider.baseUrl).port),
  });
  expect(root.attributes).toEqual({
    ...shared,
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "echo",
    "taskyard.row": 1,
  });
  expect(root).toMatchObject({
    path: "/v1/traces",
    headers: { "x-team": "support" },
    resource: { "service.name": "triage" },
  });
});

test("errors are told by their type, since their messages quote the ticket", async () => {
  const toolCalls = [
    { name: "look_up", args: { text: TICKET } },
    { name: "zebra", args: {} },
  ];
  const { collector, project } = await tracedProject({
    model: ({ index }) =>
      index === 0 ? { toolCalls } : { status: 413, body: { error: { message: `Too long: ${TICKET}` } } },
  });
  const failing = lookUp((text) => {
    throw new Error(`No ${text}`);
  });
  project.config.subagents = [role("echo", { tools: [failing] })];
  await runOnce(project, ONE_TASK);

  const failed = collector.spans.filter(({ status }) => status.code === 2);
  expect(Object.fromEntries(failed.map(({ name, attributes }) => [name, attributes["error.type"]]))).toEqual({
    "execute_tool look_up": "tool_error",
    "execute_tool unknown": "tool_error",
    "chat test-model": "413",
    "invoke_agent echo": "context_length",
  });
  expect(JSON.stringify(collector.spans)).not.toMatch(/zebra|ann@/);
});

test("messages that are asked for are redacted, a tool's arguments and result too", async () => {
  const { collector, project } = await tracedProject({ model: callsOnce }, CAPTURE);
  project.config.subagents = [role("echo", { tools: [lookUp(() => "bob@example.com")], redact: ["email"] })];
  expect((await runOnce(project, ONE_TASK)).result).toBe("Found bob@example.com");

  const { attributes } = collector.named("chat").at(-1);
  const text = "zebra from [EMAIL_1]";
  expect(JSON.parse(attributes["gen_ai.input.messages"])).toMatchObject([
    { role: "system" },
    { role: "user", parts: [{ type: "text", content: text }] },
    { role: "assistant", parts: [{ type: "tool_call", name: "look_up", arguments: { text } }] },
    { role: "tool", parts: [{ type: "tool_call_response", response: "[EMAIL_2]" }] },
  ]);
  expect(JSON.parse(attributes["gen_ai.output.messages"])).toEqual([
    { role: "assistant", parts: [{ type: "text", content: "Found [EMAIL_2]" }], finish_reason: "stop" },
  ]);
  expect(JSON.stringify(collector.spans)).not.toContain("@example");
});

test("under redact, a reply that may quote an attachment is left out", async () => {
  const config = { redact: ["email"], allowUnredacted: ["attachments"] };
  const { collector, project } = await tracedProject(
    { model: () => "It says ann@example.com", config },
    CAPTURE,
  );
  const attachments = `[{ url: "${project.provider.baseUrl}/a.png" }]`;
  await runOnce(
    project,
    `await task({ description: "Read", subagentType: "echo", attachments: ${attachments} })`,
  );

  expect(collector.named("chat")[0].attributes["gen_ai.input.messages"]).toContain("Read");
  expect(JSON.stringify(collector.spans)).not.toContain("@example");
});

test("a task that waits for approval and goes on at another worker is still one trace", async () => {
  const { collector, project } = await tracedProject({ model: callsOnce });
  project.config.subagents = [role("echo", { tools: [lookUp(() => "x")], interruptOn: { look_up: true } })];
  const { id, reason } = await runOnce(project, ONE_TASK);
  expect(reason).toBe("approval");

  const yard = await project.open();
  await yard.approve((await yard.approvals())[0].id);
  await (await yard.resume(id)).wait();
  await yard.close();

  expect(collector.names().join()).toBe(
    "wait echo,chat test-model,wait echo,execute_tool look_up,chat test-model,invoke_agent echo",
  );
  expectOneTrace(collector.spans);
});

test("replay and reuse emit nothing twice", async () => {
  const { collector, project } = await tracedProject();
  const { id } = await runOnce(project, ECHO_ROWS, { rows: tickets(5), budget: { maxTasks: 2 } });
  const yard = await project.open();
  await (await yard.resume(id, { budget: { maxTasks: 5 } })).wait();
  expect((await (await yard.retry(id)).wait()).tasks.reused).toBe(5);
  await yard.close();

  expect(collector.spans).toHaveLength(15);
  expect(new Set(collector.named("invoke_agent").map(({ traceId }) => traceId)).size).toBe(5);
});

test("a tool call that a retry takes from the call log has no second span", async () => {
  const { collector, project } = await tracedProject({
    model: (request) => (request.index === 1 ? { refusal: "No." } : callsOnce(request)),
  });
  project.config.subagents = [role("echo", { tools: [lookUp(() => "x")] })];
  const { id } = await runOnce(project, ONE_TASK);
  const yard = await project.open();
  expect((await (await yard.retry(id)).wait()).result).toBe("Found x");
  await yard.close();

  expect(collector.named("invoke_agent")).toHaveLength(2);
  expect(collector.named("execute_tool")).toHaveLength(1);
});

test("a reply from a batch has one span, though the task reads it again after its repair", async () => {
  const collector = await startCollector();
  setEnv(collector.env);
  const project = await batchProject("openai", {
    model: ({ messages }) => (messages.some(({ role }) => role === "assistant") ? { json: { n: 1 } } : "no"),
  });
  const schema = `{ type: "object", properties: { n: { type: "number" } }, required: ["n"] }`;
  const script = `await mapRows((row) => task({ description: row.text, subagentType: "echo", responseSchema: ${schema} }))`;
  await runOnce(project, script, { rows: tickets(LIVE_ROWS + 1), batch: true });

  const batched = collector.spans.filter(({ attributes }) => attributes["taskyard.batch"]);
  expect(batched.map(({ attributes }) => attributes["error.type"])).toEqual(["invalid_output", undefined]);
  expect(batched[0].traceId).toBe(batched[1].traceId);
});

test("a sampled trace is whole", async () => {
  const sampling = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.5" };
  const { collector, project } = await tracedProject({}, sampling);
  const { notices } = await runOnce(project, ECHO_ROWS, { rows: tickets(40) });

  const traces = [...Map.groupBy(collector.spans, ({ traceId }) => traceId).values()];
  expect(new Set(traces.map((spans) => spans.length))).toEqual(new Set([3]));
  expect(traces.length).toBeLessThan(40);
  expect(notices).toEqual([]);
});

test("more batches than the exporter takes at once all leave at the end", async () => {
  const held: any[] = [];
  let isHeld = true;
  const collector = await startCollector((response) => (isHeld ? held.push(response) : response.end("{}")));
  setEnv({ ...collector.env, OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1" });
  const yard = await (await createProject()).open();
  await runScript(yard, ECHO_ROWS, { rows: tickets(25) });
  const closing = yard.close();
  await expect.poll(() => held.length).toBeGreaterThan(1);
  isHeld = false;
  for (const response of held) response.end("{}");
  await closing;

  expect(collector.spans).toHaveLength(75);
});

test.each([
  ["refuses", (response) => response.writeHead(401).end()],
  ["never answers", () => {}],
])("a collector that %s harms no run", async (_, answer) => {
  setEnv((await startCollector(answer)).env);
  const { rows, notices } = await runOnce(await createProject(), ECHO_ROWS, { rows: tickets(2) });

  expect(rows.succeeded).toBe(2);
  expect(notices.at(-1)).toContain("may lack 6 spans");
});

test.each([
  [{ OTEL_SDK_DISABLED: "TRUE" }, []],
  [{ OTEL_TRACES_EXPORTER: "none" }, []],
  [{ OTEL_TRACES_EXPORTER: "zipkin" }, ["OTEL_TRACES_EXPORTER"]],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, ["OTEL_EXPORTER_OTLP_PROTOCOL"]],
  [{ OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "10%" }, ["OTEL_TRACES_SAMPLER_ARG"]],
])("with %o a run sends no traces, and names a wrong setting", async (env, named) => {
  const { collector, project } = await tracedProject({}, env);
  const { status, notices } = await runOnce(project, ONE_TASK);

  expect([status, collector.spans]).toEqual(["completed", []]);
  expect(notices).toEqual(named.map((name) => expect.stringContaining(name)));
});
