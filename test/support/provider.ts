import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { json as readJson } from "node:stream/consumers";
import { anthropicMessage, anthropicProblem, anthropicTurns } from "./anthropic-api.ts";
import { strictSubsetProblem } from "./strict-subset.ts";

export interface TokenCounts {
  inputTokens: number;
  outputTokens: number;
  cachedInputTokens?: number;
  /** Only Anthropic's API reports these. */
  cacheWriteTokens?: number;
}

export interface ProviderRequest {
  body: any;
  headers: IncomingHttpHeaders;
  path: string;
  system: string;
  /** The first user message's text. */
  user: string;
  /** The same shape on every API: a tool's result has the role `tool`, and content is always text. */
  messages: { role: string; content: string }[];
  /** The answer's schema as it is on the wire, in the response format or the answer tool. */
  schema: any;
  index: number;
  /** Aborts when the client closes the connection before the reply. */
  signal: AbortSignal;
  startedAt: number;
  endedAt?: number;
  status?: number;
  usage?: TokenCounts;
  aborted: boolean;
}

export interface ModelReply {
  text?: string;
  /** Sent as given, so it must follow `request.schema`. */
  json?: unknown;
  toolCalls?: { name: string; args: unknown }[];
  refusal?: string;
  /** `null` sends no usage. */
  usage?: TokenCounts | null;
  finishReason?: string;
  headers?: Record<string, string>;
}

interface RawReply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export type ProviderReply = string | ModelReply | RawReply;
export type ProviderHandler = (request: ProviderRequest) => ProviderReply | Promise<ProviderReply>;

/**
 * A scripted, simulated model over real HTTP, speaking Chat Completions, Responses and Anthropic's Messages.
 * After a failure the gateway may send a tiny request of its own, which reaches the handler like any other.
 */
export async function startProvider(handler: ProviderHandler, port = 0) {
  const requests: ProviderRequest[] = [];
  const server = createServer(async (incoming, outgoing) => {
    const body: any = await readJson(incoming).catch(() => undefined);
    if (!body) return void outgoing.writeHead(400).end();
    const hangUp = new AbortController();
    const messages = isAnthropic(incoming.url!) ? anthropicTurns(body) : messagesOf(body);
    const request: ProviderRequest = {
      body,
      messages,
      headers: incoming.headers,
      path: incoming.url!,
      system: messages.find(({ role }) => role === "system" || role === "developer")?.content ?? "",
      user: messages.find(({ role }) => role === "user")?.content ?? "",
      schema: formatOf(body)?.schema ?? answerToolOf(body)?.parameters ?? answerToolOf(body)?.input_schema,
      index: requests.length,
      signal: hangUp.signal,
      startedAt: Date.now(),
      aborted: false,
    };
    requests.push(request);
    outgoing.on("close", () => {
      if (request.endedAt) return;
      Object.assign(request, { aborted: true, endedAt: Date.now() });
      hangUp.abort();
    });
    const reply = await replyTo(request, handler).catch((error) => rejection(500, `Handler threw: ${error}`));
    if (request.aborted) return;
    Object.assign(request, { status: reply.status, endedAt: Date.now() });
    outgoing.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    outgoing.end(textOf(reply.body ?? ""));
  });
  server.keepAliveTimeout = 60_000;
  await once(server.listen({ port, host: "127.0.0.1", backlog: 4096 }), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    close: () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

export type Provider = Awaited<ReturnType<typeof startProvider>>;

export const toolResults = ({ messages }: ProviderRequest) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => content);

const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
const rejection = (status: number, message: string): RawReply => ({ status, body: { error: { message } } });
const formatOf = (body: any) =>
  body.response_format?.json_schema ?? body.text?.format ?? body.output_config?.format;
const isAnthropic = (path: string) => path.includes("/v1/messages");
const toolsOf = (body: any): any[] => (body.tools ?? []).map((tool: any) => tool.function ?? tool);
const answerToolOf = (body: any) => toolsOf(body).find(({ name }) => name === "final_answer");

function messagesOf(body: any): ProviderRequest["messages"] {
  const roles: Record<string, string> = { function_call: "assistant", function_call_output: "tool" };
  return (body.messages ?? body.input ?? []).map((item: any) => {
    const content = item.content ?? item.output ?? "";
    return {
      role: item.role ?? roles[item.type],
      content: Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content,
    };
  });
}

async function replyTo(request: ProviderRequest, handler: ProviderHandler): Promise<RawReply> {
  const { body } = request;
  const anthropic = isAnthropic(request.path);
  const message = anthropic && anthropicProblem(request);
  if (message)
    return { status: 400, body: { type: "error", error: { type: "invalid_request_error", message } } };
  for (const part of anthropic ? [] : [formatOf(body), ...toolsOf(body)]) {
    const problem = part?.strict && strictSubsetProblem(part.schema ?? part.parameters);
    if (problem) return rejection(400, `Invalid schema for '${part.name}': ${problem}`);
  }
  const scripted = await handler(request);
  if (typeof scripted !== "string" && "status" in scripted) return scripted;
  const reply: ModelReply = typeof scripted === "string" ? { text: scripted } : { ...scripted };
  if ("json" in reply) {
    if (answerToolOf(body)) reply.toolCalls = [{ name: "final_answer", args: JSON.stringify(reply.json) }];
    else reply.text = JSON.stringify(reply.json);
  }
  if (reply.usage !== null) request.usage = reply.usage ?? { inputTokens: 100, outputTokens: 10 };
  const calls = (reply.toolCalls ?? []).map(({ name, args }, at) => ({
    id: `call_${request.index}_${at}`,
    name,
    arguments: textOf(args),
  }));
  const render = anthropic ? anthropicMessage : request.path.includes("/responses") ? response : completion;
  return { status: 200, headers: reply.headers, body: render(request, reply, calls) };
}

export type Call = { id: string; name: string; arguments: string };

function completion({ index, body, usage }: ProviderRequest, reply: ModelReply, calls: Call[]) {
  const toolCalls = calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  const message = {
    role: "assistant",
    content: reply.text ?? null,
    refusal: reply.refusal ?? null,
    tool_calls: calls.length > 0 ? toolCalls : undefined,
  };
  const finishReason = reply.finishReason ?? (calls.length > 0 ? "tool_calls" : "stop");
  return {
    id: `simulated-${index}`,
    object: "chat.completion",
    model: body.model,
    choices: [{ index: 0, message, finish_reason: finishReason }],
    usage: usage && {
      prompt_tokens: usage.inputTokens,
      completion_tokens: usage.outputTokens,
      total_tokens: usage.inputTokens + usage.outputTokens,
      prompt_tokens_details: { cached_tokens: usage.cachedInputTokens ?? 0 },
    },
  };
}

function response({ index, body, usage }: ProviderRequest, reply: ModelReply, calls: Call[]) {
  const part = reply.refusal
    ? { type: "refusal", refusal: reply.refusal }
    : { type: "output_text", text: reply.text ?? "", annotations: [] };
  const output =
    calls.length > 0
      ? calls.map(({ id, ...call }) => ({ type: "function_call", id: `fc_${id}`, call_id: id, ...call }))
      : [{ type: "message", id: `msg_${index}`, role: "assistant", status: "completed", content: [part] }];
  const reason = { length: "max_output_tokens", content_filter: "content_filter" }[reply.finishReason ?? ""];
  return {
    id: `resp_simulated_${index}`,
    object: "response",
    model: body.model,
    status: reply.finishReason === "error" ? "failed" : reason ? "incomplete" : "completed",
    incomplete_details: reason ? { reason } : null,
    error: null,
    output,
    usage: usage && {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      total_tokens: usage.inputTokens + usage.outputTokens,
      input_tokens_details: { cached_tokens: usage.cachedInputTokens ?? 0 },
    },
  };
}
