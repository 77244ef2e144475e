import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { BaseMessage } from "@langchain/core/messages";
import { initChatModel } from "langchain";
import { messageOf } from "../errors.ts";
import type { Reply } from "../gateway/api.ts";
import { classifyError, type Trouble } from "../gateway/classify.ts";
import { providerErrorOf } from "../gateway/read-result.ts";
import { configPause, safeDetail } from "../gateway/wording.ts";

const FINISH_REASONS = new Map<string, Reply["finish"]>([
  ["length", "length"],
  ["max_tokens", "length"],
  ["incomplete", "length"],
  ["content_filter", "refused"],
  ["refusal", "refused"],
  ["safety", "refused"],
]);

/** A model named `provider:name`, from that provider's LangChain package. */
export async function loadOwnModel(name: string, secrets: string[]): Promise<BaseChatModel> {
  try {
    return await initChatModel(name, { maxRetries: 0 });
  } catch (error) {
    throw configPause(
      name,
      safeDetail(messageOf(error), secrets),
      "that its package is installed and its key is set",
    );
  }
}

/** The keys that a LangChain model would use: its own, or the environment's. */
export function ownSecrets(model: BaseChatModel | undefined): string[] {
  const inEnvironment = Object.keys(process.env).filter((name) => name.endsWith("_API_KEY"));
  const own = model && "apiKey" in model && typeof model.apiKey === "string" ? [model.apiKey] : [];
  return [...own, ...inEnvironment.map((name) => process.env[name] ?? "")];
}

/** Each provider has its own word for why a reply ended. */
export function replyOfMessage(message: BaseMessage): Reply {
  const metadata: Record<string, unknown> = message.response_metadata;
  const reason =
    metadata.finish_reason ??
    metadata.finishReason ??
    metadata.stop_reason ??
    metadata.done_reason ??
    metadata.status;
  const finish = typeof reason === "string" ? FINISH_REASONS.get(reason.toLowerCase()) : undefined;
  const callsTools =
    "tool_calls" in message && Array.isArray(message.tool_calls) && message.tool_calls.length > 0;
  return { text: message.text, callsTools, finish: finish ?? "stop" };
}

/** Providers' SDKs throw errors with the HTTP status and the body's error on them. */
export function troubleOfThrown(thrown: unknown): Trouble {
  const { status, error, cause } = Object(thrown) as { status?: unknown; error?: unknown; cause?: unknown };
  if (typeof status === "number") return classifyError(providerErrorOf(status, { error }, messageOf(thrown)));
  if (cause instanceof Error && "status" in cause) return troubleOfThrown(cause);
  return { whose: "unclear", code: "provider_error", retry: true, detail: messageOf(thrown) };
}
