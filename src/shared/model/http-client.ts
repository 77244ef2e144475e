import { LRUCache } from "lru-cache";
import { isDeepStrictEqual } from "node:util";
import type { JsonText } from "../json.ts";
import { type Adapter, parseExactly } from "./adapter.ts";
import { anthropic } from "./anthropic.ts";
import { attachmentsIn, isLinkedPdf } from "./attachments.ts";
import { chat } from "./chat.ts";
import type { Address, Api, ModelClient, ModelSettings, Omissions, Result, SendOptions } from "./client.ts";
import { type Dialect, dialectOf, LOCAL_SERVER_HEADERS, onAnthropicApi } from "./dialects.ts";
import { failureOfError } from "./errors.ts";
import type { Failure } from "./failure.ts";
import { httpEndpoint, unanswered } from "./http-endpoint.ts";
import type { Request, Tokens } from "./message.ts";
import { blindnessCheck } from "./ollama-vision.ts";
import { statedLimits } from "./rate-limits.ts";
import { readReply } from "./reply.ts";
import { bodyWriter, type RequestBody } from "./request-body.ts";
import { responses } from "./responses.ts";
import type { Transport } from "./transport.ts";
import { unsendable } from "./undelivered.ts";

export const ADAPTERS: Record<Api, Adapter> = { chat, responses, anthropic };
const RESPONSES_ONLY = /^(codex-|computer-use|(gpt-[5-9]|o\d).*-(pro|codex|deep-research)\b)/;
const TOOLS_NEED_RESPONSES = /^gpt-(5\.[6-9]|[6-9])/;
const ABOUT_SCHEMA =
  /schema|grammar|response.?(format|mime)|(text|output_config)\.format|output format|tool_choice/i;
const ABOUT_SIGNATURE = /signature|encrypted.content|thinking.{0,40}block/i;
const ABOUT_CACHE = /cache.?control|prompt.?cach|cache.?point/i;

/** One model at one address, over the API that each request needs. */
export function httpClient(settings: ModelSettings, address: Address, transport: Transport): ModelClient {
  const dialect = dialectOf(address);
  const clients: Partial<Record<Api, ModelClient>> = {};
  return {
    prepare(request) {
      const api = settings.api ?? dialect.api ?? openAiApiFor(settings, dialect, request);
      return (clients[api] ??= apiClient(api, settings, address, transport)).prepare(request);
    },
  };
}

function openAiApiFor(
  { name, structuredOutput }: ModelSettings,
  dialect: Dialect,
  { tools, messages }: Request,
): Api {
  const sendsTools = Boolean(tools?.length) || structuredOutput === "tool";
  // OpenAI's Chat Completions takes a PDF only as bytes.
  const linksPdf = dialect.name === "openai" && attachmentsIn(messages).some(isLinkedPdf);
  return linksPdf || RESPONSES_ONLY.test(name) || (sendsTools && TOOLS_NEED_RESPONSES.test(name))
    ? "responses"
    : "chat";
}

function apiClient(api: Api, settings: ModelSettings, address: Address, transport: Transport): ModelClient {
  const adapter = ADAPTERS[api];
  const dialect = onAnthropicApi(dialectOf(address), api === "anthropic");
  const author = `${api} ${dialect.name} ${settings.name}`;
  const writeBody = bodyWriter(settings, adapter, dialect, author);
  const endpoint = httpEndpoint(address, adapter, dialect, transport);
  const dropsPdfs = api === "anthropic" && dialect.hosting === "local";
  const isBlind = dialect.name === "ollama" && blindnessCheck(address.baseUrl, settings.name, transport);
  const refusedSchemas = new LRUCache<JsonText, true>({ max: 100 });
  let refusesCache = false;
  let hasCached = false;
  let hasReplied = false;
  const write = (request: Request, omitted?: Partial<Omissions>): RequestBody =>
    writeBody(request, { schema: refusedSchemas.has(request.schema ?? ""), cache: refusesCache, ...omitted });

  async function post(request: Request, body: RequestBody, options: SendOptions): Promise<Result> {
    if (endpoint.problem) return endpoint.problem;
    const dropped = dropsPdfs && attachmentsIn(request.messages).find(({ kind }) => kind === "pdf");
    if (dropped) return unsendable(`${dialect.name} would ignore the PDF "${dropped.name}"`);
    const image = isBlind && attachmentsIn(request.messages).find(({ kind }) => kind === "image");
    if (image && (await isBlind(endpoint.headersWith(options.headers), options)))
      return unsendable(`this model can't see images, and ollama would ignore "${image.name}"`);
    const http =
      options.batch?.post({ api, body: body.text, omitted: body.omitted }) ??
      (await endpoint.post(body.text, options));
    if (http.kind !== "answered") return unanswered(http);

    const { status, text } = http;
    const json = parseExactly(text);
    const delivery = status === 200 && !json && text.trimStart().startsWith("<") ? "page" : "answered";
    const { tokens, serviceTier } = json instanceof Object ? adapter.usage(json) : {};
    const outcome = status < 300 ? replyIn(json, request, body, tokens) : undefined;
    hasReplied ||= outcome !== undefined;
    hasCached ||= outcome !== undefined && body.asksCache;
    return {
      delivery,
      status,
      tokens,
      serviceTier,
      limits: statedLimits(http.headers, dialect),
      isLocal: LOCAL_SERVER_HEADERS.has(http.headers.server),
      ...(outcome ?? { failure: namingApi(failureOfError({ ...http, body: json }, dialect), status) }),
    };
  }

  function replyIn(
    json: unknown,
    request: Request,
    { format, maxOutputTokens = Infinity }: RequestBody,
    tokens: Tokens | undefined,
  ) {
    if (!(json instanceof Object) || ("error" in json && json.error)) return undefined;
    try {
      const raw = adapter.reply(json);
      if (!raw) return undefined;
      const { text, calls, refusal } = raw;
      // Only a tool loop needs its reasoning back.
      const opaque = raw.opaque && request.tools?.length ? { adapter: author, data: raw.opaque } : undefined;
      // On their newer APIs, llama.cpp and Ollama call a reply complete even when the cap cut it off.
      const isCut =
        api !== "chat" && dialect.hosting !== "hosted" && (tokens?.output ?? 0) >= maxOutputTokens;
      const finish = isCut ? "length" : raw.finish;
      return readReply({ text, calls, finish, refusal, tokens, opaque }, request, format, dialect);
    } catch {
      return undefined;
    }
  }

  /** Many servers have only Chat Completions, and say no more than "not found" of another API. */
  function namingApi(failure: Failure, status: number): Failure {
    const isPath =
      (status === 404 || status === 405) && "setting" in failure && failure.setting === "baseUrl";
    if (!isPath || api === (dialect.api ?? "chat") || hasReplied) return failure;
    const detail = `${failure.detail} (if the address is right, the server has no ${adapter.path}: set api to "chat")`;
    return { scope: "config", setting: "api", detail };
  }

  /** A server that turns down a part which the request can do without is asked again without it. That is free. */
  async function send(request: Request, body: RequestBody, options: SendOptions): Promise<Result> {
    const omitted = options.batch?.omitted;
    if (omitted && !isDeepStrictEqual(omitted, body.omitted)) body = write(request, omitted);
    const result = await post(request, body, options);
    const { failure, status = 0 } = result;
    if (!failure || status < 400 || (failure.scope !== "unknown" && failure.scope !== "config"))
      return result;
    if (ABOUT_SIGNATURE.test(failure.detail) && request.messages.some(({ opaque }) => opaque)) {
      const bare = {
        ...request,
        messages: request.messages.map((message) => ({ ...message, opaque: undefined })),
      };
      return send(bare, write(bare), options);
    }
    // A server that we don't know may refuse a field, or text in parts, without saying which.
    const isUnexplained = dialect.hosting === "unknown" && (status === 400 || status === 422);
    if (body.asksCache && (ABOUT_CACHE.test(failure.detail) || (isUnexplained && !hasCached))) {
      const second = await post(request, write(request, { cache: true }), options);
      refusesCache ||= second.reply !== undefined;
      if (second.status !== status) return second;
    }
    const wasChosen = failure.scope === "config" && settings.structuredOutput !== undefined;
    if (!body.enforcesSchema || wasChosen || !ABOUT_SCHEMA.test(failure.detail)) return result;
    const second = await post(request, write(request, { schema: true }), options);
    if (second.reply) refusedSchemas.set(request.schema!, true);
    return second;
  }

  return {
    prepare(request) {
      const body = write(request);
      const { inputChars, maxOutputTokens, leastOutputLimit, cacheable } = body;
      return {
        inputChars,
        maxOutputTokens,
        leastOutputLimit,
        cacheable,
        send: (options) => send(request, body, options),
      };
    },
  };
}
