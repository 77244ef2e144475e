import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { messageOf } from "../../errors.ts";
import { tokensOf } from "../adapter.ts";
import { ANSWER_TOOL } from "../answer-format.ts";
import type { Result } from "../client.ts";
import type { Dialect } from "../dialects.ts";
import { failureOfError } from "../errors.ts";
import type { Failure } from "../failure.ts";
import type { AssistantMessage } from "../message.ts";
import type { RawReply } from "../reply.ts";
import { undelivered } from "../undelivered.ts";
import { fromLangChain } from "./messages.ts";

/** Each provider's package has its own field for why a reply ended. */
interface Metadata {
  incomplete_details?: { reason?: string } | null;
  finish_reason?: string;
  finishReason?: string;
  stop_reason?: string;
  stopReason?: string;
  done_reason?: string;
  status?: string;
  service_tier?: string;
  usage?: { service_tier?: string };
}

/** What providers' SDKs put on their errors. */
interface Thrown {
  name?: string;
  code?: unknown;
  cause?: unknown;
  status?: unknown;
  statusCode?: unknown;
  status_code?: unknown;
  response?: { status?: unknown; headers?: Thrown["headers"] };
  $metadata?: { httpStatusCode?: unknown };
  headers?: Headers | Record<string, string>;
  error?: unknown;
}

const MAX_CAUSES = 5;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const CONNECTION_LOST = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_)/;

export function usageOf(message: BaseMessage): Pick<Result, "tokens" | "serviceTier"> {
  const usage = AIMessage.isInstance(message) ? message.usage_metadata : undefined;
  const metadata = message.response_metadata as Metadata;
  const tokens = tokensOf({
    input: usage?.input_tokens,
    output: usage?.output_tokens,
    total: usage?.total_tokens,
    cachedInput: usage?.input_token_details?.cache_read,
    cacheWrite: usage?.input_token_details?.cache_creation,
  });
  return { tokens, serviceTier: metadata.service_tier ?? metadata.usage?.service_tier };
}

export function rawReplyOf(message: BaseMessage): RawReply {
  const { text, toolCalls: calls = [], opaque } = fromLangChain(message) as AssistantMessage;
  const metadata = message.response_metadata as Metadata;
  const { refusal } = message.additional_kwargs;
  return {
    text,
    calls,
    finish:
      metadata.incomplete_details?.reason ??
      metadata.finish_reason ??
      metadata.finishReason ??
      metadata.stop_reason ??
      metadata.stopReason ??
      metadata.done_reason ??
      metadata.status,
    refusal: typeof refusal === "string" ? refusal : undefined,
    // A call to the answer tool gets no result, so it must not be sent back.
    opaque: calls.some(({ name }) => name === ANSWER_TOOL) ? undefined : opaque,
  };
}

/** What a LangChain model's error says of its request. LangChain may have wrapped the SDK's error in its own. */
export function resultOfThrown(thrown: unknown, dialect?: Dialect): Result & { failure: Failure } {
  const detail = messageOf(thrown);
  let error = Object(thrown) as Thrown;
  const { name } = error;
  for (let depth = 0; depth < MAX_CAUSES; depth++, error = Object(error.cause) as Thrown) {
    const { response, $metadata, code } = error;
    const statuses = [
      error.status,
      error.statusCode,
      error.status_code,
      response?.status,
      $metadata?.httpStatusCode,
    ];
    const status = statuses.find((value) => typeof value === "number");
    if (status) {
      const given = error.headers ?? response?.headers;
      const headers = given instanceof Headers ? Object.fromEntries(given) : (given ?? undefined);
      const failure = failureOfError({ status, headers, body: error.error, text: detail }, dialect);
      return { delivery: "answered", status, failure };
    }
    if (NEVER_CONNECTED.test(String(code))) return undelivered("unreachable", messageOf(error) || detail);
    if (CONNECTION_LOST.test(String(code))) return undelivered("reset", messageOf(error) || detail);
  }
  if (name === "TimeoutError") return undelivered("timeout", detail);
  // Any other error is one task's, unless every request meets it, as when the key is missing.
  const failure: Failure =
    name === "ContextOverflowError"
      ? { scope: "task", code: "context_length", retry: false, detail }
      : { scope: "unknown", code: "provider_error", retry: true, setting: "", detail };
  return { delivery: "answered", failure };
}
