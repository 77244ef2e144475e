import type { GatewayModel } from "../config/roles.ts";
import type { JsonObject } from "../json.ts";

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

/** What is said to a model, in its API's own shape and without the model's settings. */
export interface Conversation {
  tools?: unknown[];
  [key: string]: unknown;
}

/** The tool whose arguments are the answer, when `structuredOutput` is `tool`. */
export const ANSWER_TOOL = "final_answer";
export const ANSWER_TOOL_DESCRIPTION = "Gives your final answer.";

export interface WireSchema {
  via: "json_schema" | "tool";
  schema: JsonObject;
  strict: boolean;
}

export interface Tokens {
  input: number;
  cachedInput: number;
  output: number;
}

export interface Reply {
  /** The model's text, the arguments of its call to the answer tool, or its words of refusal. */
  text: string;
  /** The model wants other tools than the answer tool to run. */
  callsTools: boolean;
  finish: "stop" | "length" | "refused" | "error";
}

/** One of the two protocols that model services speak. */
export interface Api {
  name: "chat" | "responses";
  path: string;
  conversation(messages: Message[]): Conversation;
  body(conversation: Conversation, model: GatewayModel, host: string, schema?: WireSchema): object;
  /** `undefined` when the body is not a reply at all. May throw on a malformed one. */
  reply(body: object): Reply | undefined;
  tokens(body: object): Tokens | undefined;
}

const RESPONSES_ONLY = /^(codex-|computer-use|(gpt-[5-9]|o\d).*-(pro|codex|deep-research)\b)/;
const TOOLS_NEED_RESPONSES = /^gpt-(5\.[6-9]|[6-9])/;

/** Decided here rather than by @langchain/openai, which a role without tools never loads. */
export function apiNameFor(model: GatewayModel, hasTools: boolean): Api["name"] {
  if (model.api) return model.api;
  const sendsTools = hasTools || model.structuredOutput === "tool";
  const needed = RESPONSES_ONLY.test(model.name) || (sendsTools && TOOLS_NEED_RESPONSES.test(model.name));
  return needed ? "responses" : "chat";
}

export function replyOf(
  text: string,
  calls: { name?: string; arguments?: unknown }[],
  finish: Reply["finish"],
): Reply {
  const callsTools = calls.some((call) => call.name !== ANSWER_TOOL);
  const answer = (callsTools ? undefined : calls[0]?.arguments) ?? text;
  return { text: typeof answer === "string" ? answer : JSON.stringify(answer), callsTools, finish };
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** No real request has zero input tokens, so a server that reports that has not counted. */
export function tokensOf(input: unknown, cachedInput: unknown, output: unknown): Tokens | undefined {
  if (!isCount(input) || !isCount(output) || input === 0) return undefined;
  return { input, output, cachedInput: isCount(cachedInput) ? Math.min(cachedInput, input) : 0 };
}
