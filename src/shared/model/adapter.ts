import { hash } from "node:crypto";
import { type Json, type JsonObject, parseJson } from "../json.ts";
import type { WireSchema } from "./answer-format.ts";
import type { ModelSettings } from "./client.ts";
import type { Dialect } from "./dialects.ts";
import type { Message, Request, Tokens, ToolSpec } from "./message.ts";
import type { CachePlan } from "./prompt-cache.ts";
import type { RawReply } from "./reply.ts";

/** All of a request but its messages. The answer tool is among the tools, and an adapter knows no more of it. */
export interface Options extends ModelSettings {
  tools: (ToolSpec & { strict?: boolean })[];
  /** Already in the provider's own form. */
  providerTools: object[];
  toolChoice: Request["toolChoice"];
  format?: WireSchema;
}

/** One wire format. It turns a request into a body, and a body into a reply. */
export interface Adapter {
  path: string;
  headers?: Record<string, string>;
  /** A tool's result can take a cache marker. On Chat Completions, routers disagree on where it goes. */
  marksToolResults?: boolean;
  /** The fields of the body that are the same for many requests. */
  options(options: Options, dialect: Dialect): object;
  /** The rest. Any `opaque` in the messages is this adapter's own. */
  conversation(messages: Message[], dialect: Dialect, markers: CachePlan["markers"]): object;
  /** `undefined` when the body is no reply at all. May throw on a malformed one. */
  reply(body: object): (Omit<RawReply, "tokens" | "opaque"> & { opaque?: Json }) | undefined;
  usage(body: object): { tokens?: Tokens; serviceTier?: string };
}

export const OPENAI_REASONING_MODEL = /^(o\d|gpt-[5-9])/;

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;

/** No real request has zero input tokens, so a server that reports that has not counted. */
export function tokensOf(counts: Partial<Record<keyof Tokens | "total", unknown>>): Tokens | undefined {
  const { input, output, total, cachedInput, cacheWrite } = counts;
  if (!isCount(input) || input === 0 || !(isCount(output) || isCount(total))) return undefined;
  const tokens: Tokens = {
    input,
    cachedInput: isCount(cachedInput) ? Math.min(cachedInput, input) : 0,
    // Gemini and xAI count reasoning only in the total.
    output: Math.max(isCount(output) ? output : 0, isCount(total) ? total - input : 0),
  };
  if (isCount(cacheWrite) && cacheWrite > 0)
    tokens.cacheWrite = Math.min(cacheWrite, input - tokens.cachedInput);
  return tokens;
}

/** Some servers give a call's arguments as an object. */
export function argsText(args: unknown): string {
  return typeof args === "string" ? args : JSON.stringify(args ?? {});
}

const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  return /^-?\d{16,}$/.test(source) && String(value) !== source ? source : value;
}

/** Keeps as text an integer that a double would change, so that no tool is called with another order's number. */
export function parseExactly(text: string): unknown {
  return parseJson(text, LONG_INTEGER.test(text) ? keepDigits : undefined);
}

/** Servers parse the calls in a conversation's history, and refuse all of it if a model once wrote a broken one. */
export function argsObject(args: string): JsonObject | undefined {
  const parsed = parseExactly(args);
  return parsed instanceof Object && !Array.isArray(parsed) ? (parsed as JsonObject) : undefined;
}

/** A call that another model made may have an id that this provider refuses. */
export function callId(id: string, { callIds }: Dialect): string {
  return !callIds || callIds.test(id) ? id : hash("sha1", id).slice(0, 9);
}
