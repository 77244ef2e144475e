import { hash } from "node:crypto";
import type { CacheMarks, Message } from "./message.ts";

/** How a provider's prompt cache is asked for. One that needs no asking has no rule. */
export interface CacheRule {
  models: RegExp;
  /** Nothing shorter is cached. */
  minTokens: number;
  /** It keeps requests on one cache by their `prompt_cache_key`. */
  takesKey?: boolean;
  /** It caches only up to a block with these fields, and charges more for a write. */
  marker?: { fields: object; lifeMs: number };
  /** Fields of the body that keep it from placing a marker of its own. */
  options?: object;
}

/** What the gateway needs to know of a request, to choose its markers. */
export interface Cacheable {
  /** Stands for the constant prefix: the tools, the schema and the system prompt. */
  key: string;
  lifeMs: number;
  /** The prefix is long enough to be cached by itself. */
  hasPrefix: boolean;
  /** In a tool loop: how many replies came before this request. */
  step?: number;
}

export interface CachePlan {
  /** Unset where markers mean nothing. */
  cacheable?: Cacheable;
  /** To add to the body. */
  fields: object;
  /** To add to the last block of each of these messages. */
  markers: ReadonlyMap<Message, object>;
}

export const NO_CACHE: CachePlan = { fields: {}, markers: new Map() };

/** Fewer than in any real text: a marker under the minimum is ignored, but a missing one costs money. */
const BYTES_PER_TOKEN = 2;

/**
 * `head` is whatever the model reads before the messages. `lastStep` is the last that may be marked, in a tool loop.
 * Without `marks`, the constant prefix is marked.
 */
export function planCache(
  rule: CacheRule,
  head: string,
  messages: Message[],
  lastStep: number | undefined,
  marks: CacheMarks = { prefix: true, steps: [] },
): CachePlan {
  const system = messages[0]?.role === "system" ? messages[0] : undefined;
  const prompt = system?.text ?? "";
  const headBytes = Buffer.byteLength(head);
  const leastBytes = rule.minTokens * BYTES_PER_TOKEN;
  const hasPrefix = headBytes + Buffer.byteLength(prompt) >= leastBytes;
  const stepEnds = endsOfSteps(messages, headBytes, leastBytes);
  if (!hasPrefix && !stepEnds.at(-1)) return NO_CACHE;

  const key = hash("sha1", head + prompt, "base64url");
  const fields = { ...(rule.takesKey && { prompt_cache_key: key }), ...rule.options };
  if (!rule.marker) return { ...NO_CACHE, fields };
  const { fields: marker, lifeMs } = rule.marker;
  const marked = [
    marks.prefix && hasPrefix ? system : undefined,
    ...marks.steps.map((step) => stepEnds[step]),
  ];
  return {
    cacheable: {
      key,
      lifeMs,
      hasPrefix: hasPrefix && system !== undefined,
      step: lastStep === undefined ? undefined : Math.min(lastStep, stepEnds.length - 1),
    },
    fields,
    markers: new Map(marked.flatMap((message) => (message ? [[message, marker]] : []))),
  };
}

/** The last message of each request of the loop so far, or `undefined` for one that was too short to cache. */
function endsOfSteps(messages: Message[], headBytes: number, leastBytes: number): (Message | undefined)[] {
  const ends: (Message | undefined)[] = [];
  let bytes = headBytes;
  for (const [at, message] of messages.entries()) {
    const hasFiles = "attachments" in message && message.attachments?.length;
    bytes += hasFiles ? leastBytes : Buffer.byteLength(message.text);
    const isEnd = (messages[at + 1]?.role ?? "assistant") === "assistant";
    if (isEnd) ends.push(bytes >= leastBytes ? message : undefined);
  }
  return ends;
}

/** A marker goes on a part, so plain text becomes one, of the type `textType`. */
export function withMarker<Content extends string | object[]>(
  content: Content,
  marker: object | undefined,
  textType = "text",
): Content | object[] {
  if (!marker || content.length === 0) return content;
  const parts: object[] = typeof content === "string" ? [{ type: textType, text: content }] : content;
  return parts.with(-1, { ...parts.at(-1), ...marker });
}
