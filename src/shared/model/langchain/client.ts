import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { LRUCache } from "lru-cache";
import type { JsonText } from "../../json.ts";
import type { ModelClient, Result, SendOptions } from "../client.ts";
import { dialectOf, onAnthropicApi } from "../dialects.ts";
import type { Request } from "../message.ts";
import { readReply } from "../reply.ts";
import { undelivered, unsendable } from "../undelivered.ts";
import { type Call, callOf, droppedAttachment } from "./call.ts";
import { addressOf } from "./chat-models.ts";
import { GATEWAY_TAG } from "./messages.ts";
import { rawReplyOf, resultOfThrown, usageOf } from "./results.ts";

const ABOUT_SCHEMA = /schema|grammar|format|union|\btool/i;

/** Any LangChain chat model, as one that the gateway can admit, retry and price. */
export function langChainClient(model: BaseChatModel): ModelClient {
  const dialect = onAnthropicApi(dialectOf(addressOf(model)), model._llmType() === "anthropic");
  const refusedSchemas = new LRUCache<JsonText, true>({ max: 100 });

  async function invoke(request: Request, call: Call, signal: AbortSignal): Promise<Result> {
    try {
      const { messages, tools, options, format } = call;
      const bound = (tools.length > 0 && call.model.bindTools?.(tools, options)) || call.model;
      const message = await bound.invoke(messages, {
        ...options,
        maxRetries: 0,
        tags: [GATEWAY_TAG],
        signal,
      });
      const usage = usageOf(message);
      // On Chat Completions, ChatOpenAI doesn't pass on the tier that a reply names.
      usage.serviceTier ??= (model as { service_tier?: string }).service_tier;
      const outcome = readReply({ ...rawReplyOf(message), tokens: usage.tokens }, request, format, dialect);
      return { delivery: "answered", status: 200, ...usage, ...outcome };
    } catch (error) {
      return resultOfThrown(error, dialect);
    }
  }

  /** A model that turns down the schema, or has no tools to enforce it with, is asked again in the prompt alone. */
  async function ask(request: Request, call: Call, signal: AbortSignal): Promise<Result> {
    const result = await invoke(request, call, signal);
    const { failure, status } = result;
    const isRefused = failure && "setting" in failure && failure.setting !== undefined && status !== 200;
    if (!isRefused || !call.format.wire || !ABOUT_SCHEMA.test(failure.detail) || signal.aborted)
      return result;
    const second = await invoke(request, callOf(model, dialect, request, true), signal);
    if (second.reply && request.schema) refusedSchemas.set(request.schema, true);
    return second;
  }

  return {
    prepare(request) {
      const call = callOf(model, dialect, request, refusedSchemas.has(request.schema ?? ""));
      const dropped = droppedAttachment(model, request);
      return {
        inputChars: call.inputChars,
        maxOutputTokens: call.maxOutputTokens,
        leastOutputLimit: call.leastOutputLimit,
        cacheable: call.cacheable,
        send: async (options) =>
          dropped ? noLinkedPdf(dropped) : withDeadline(options, (signal) => ask(request, call, signal)),
      };
    },
  };
}

function noLinkedPdf(name: string): Result {
  return unsendable(
    `it can't be given the PDF "${name}" by its URL; attach the file, or set useResponsesApi on the model`,
  );
}

/** Ends at the timeout or the signal, even if the model takes no notice of either. */
async function withDeadline(
  { signal, timeoutMs }: SendOptions,
  send: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const aborted = undelivered("aborted", "the request was given up");
  if (signal.aborted) return aborted;
  const controller = new AbortController();
  const givenUp = Promise.withResolvers<Result>();
  const giveUp = (result: Result): void => {
    givenUp.resolve(result);
    controller.abort();
  };
  const onAbort = (): void => giveUp(aborted);
  const deadline = setTimeout(() => giveUp(undelivered("timeout", `no reply in ${timeoutMs} ms`)), timeoutMs);
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([givenUp.promise, send(controller.signal)]);
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener("abort", onAbort);
  }
}
