import type { Json, JsonObject } from "../json.ts";
import { isObject } from "../schema/values.ts";
import type { Adapter, Options } from "./adapter.ts";
import { ANSWER_TOOL, ANSWER_TOOL_DESCRIPTION, type AnswerFormat, answerFormat } from "./answer-format.ts";
import type { ModelSettings, Omissions } from "./client.ts";
import { cacheRuleOf, type Dialect } from "./dialects.ts";
import type { Attachment, Message, Request } from "./message.ts";
import { type Cacheable, NO_CACHE, planCache } from "./prompt-cache.ts";

export interface RequestBody {
  text: string;
  format: AnswerFormat;
  /** The schema is in a field of the body, and not only in the prompt. */
  enforcesSchema: boolean;
  omitted: Omissions;
  inputChars: number;
  maxOutputTokens?: number;
  leastOutputLimit: number;
  cacheable?: Cacheable;
  /** It has a field or a marker for the provider's prompt cache. */
  asksCache: boolean;
}

/** The JSON of a body's constant fields, and of those that the model reads. */
type Head = { json: string; readJson: string; maxOutputTokens?: number; leastOutputLimit: number };

/** About 1,500 tokens for an image, and as many for each 50 kB of a PDF, which is a page or so. */
const ATTACHMENT_CHARS = 6000;
const PDF_PAGE_BASE64_CHARS = 67_000;
export const LIMIT_FIELDS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const NO_TOOLS: Options["tools"] = [];

/** Writes the bodies for one model on one API. `author` names both in the `opaque` of their replies; format 1 knew only the API. */
export function bodyWriter(settings: ModelSettings, adapter: Adapter, dialect: Dialect, author: string) {
  // Of a server that we don't know, the user who names the format knows more.
  const combines =
    dialect.combinesToolsAndFormat ??
    (dialect.hosting === "unknown" && settings.structuredOutput === "json_schema");
  const cacheRule = cacheRuleOf(dialect, settings.name);
  const lastStep = adapter.marksToolResults ? Infinity : 0;
  const heads = new WeakMap<object, WeakMap<object, Map<string, Head>>>();

  function headOf(request: Request, format: AnswerFormat, enforced: boolean, withTools: boolean): Head {
    const { tools = NO_TOOLS, extras, maxOutputTokens = settings.maxOutputTokens } = request;
    const byTools = entryOf(heads, format, () => new WeakMap<object, Map<string, Head>>());
    const variants = entryOf(byTools, tools, () => new Map<string, Head>());
    const variant = JSON.stringify([enforced, withTools, request.toolChoice, maxOutputTokens, extras?.tools]);
    return entryOf(variants, variant, () => {
      const wire = enforced ? format.wire : undefined;
      const options: Options = {
        ...settings,
        maxOutputTokens,
        tools: withTools
          ? tools.map(({ name, description, parameters }) => ({ name, description, parameters }))
          : [],
        providerTools: (withTools && extras?.tools) || [],
        toolChoice: withTools ? request.toolChoice : undefined,
        format: wire?.via === "json_schema" ? wire : undefined,
      };
      if (wire?.via === "tool") {
        const { schema: parameters, strict } = wire;
        options.tools.push({ name: ANSWER_TOOL, description: ANSWER_TOOL_DESCRIPTION, parameters, strict });
        options.toolChoice =
          options.toolChoice === "none" ? { name: ANSWER_TOOL } : (options.toolChoice ?? "required");
      }
      if (options.toolChoice !== "none" && dialect.refusesForcedTools?.test(settings.name))
        options.toolChoice = undefined;
      const fields = merge(adapter.options(options, dialect) as JsonObject, settings.extraBody ?? {});
      const cap = LIMIT_FIELDS.map((name) => Number(fields[name])).find((tokens) => tokens > 0);
      const isFixed = LIMIT_FIELDS.some((name) => settings.extraBody?.[name] !== undefined);
      const leastOutputLimit = isFixed ? Infinity : leastLimitFor(fields.thinking);
      const readJson = cacheRule
        ? JSON.stringify([options.tools, options.providerTools, options.format])
        : "";
      return { json: wellFormedJson(fields), readJson, maxOutputTokens: cap, leastOutputLimit };
    });
  }

  return (request: Request, omitted: Omissions): RequestBody => {
    const format = answerFormat(
      request.schema,
      omitted.schema ? "prompt" : settings.structuredOutput,
      dialect.subset,
    );
    const { wire } = format;
    const hasTools = Boolean(request.tools?.length || request.extras?.tools.length);
    const isFormat = wire?.via === "json_schema";
    // On most servers a response format forces JSON at once, so it waits until the model has tried to answer.
    const conflicts = isFormat && hasTools && !combines;
    const isRefused = isFormat && !wire.strict && dialect.subset?.strictOnly;
    const enforced = wire !== undefined && !isRefused && (!conflicts || request.repairsAnswer === true);
    const withTools = hasTools && !(conflicts && enforced);
    const isShown = enforced && !(settings.schemaInPrompt ?? (isFormat && !dialect.showsSchema));

    const history = request.messages.map((message) =>
      message.opaque && !`${author} `.startsWith(`${message.opaque.adapter} `)
        ? { ...message, opaque: undefined }
        : message,
    );
    const messages = withInstructions(history, isShown ? format.reminder : format.instructions);
    const head = headOf(request, format, enforced, withTools);
    const cache =
      cacheRule && !omitted.cache
        ? planCache(cacheRule, head.readJson, messages, withTools ? lastStep : undefined, request.cacheMarks)
        : NO_CACHE;
    const rest = adapter.conversation(messages, dialect, cache.markers);
    const added = Object.entries(cache.fields).filter(([name]) => settings.extraBody?.[name] === undefined);
    const text = `${head.json.slice(0, -1)},${wellFormedJson({ ...Object.fromEntries(added), ...rest }).slice(1)}`;
    return {
      text,
      format,
      enforcesSchema: enforced,
      omitted,
      inputChars: text.length + attachmentChars(messages),
      maxOutputTokens: head.maxOutputTokens,
      leastOutputLimit: head.leastOutputLimit,
      cacheable: cache.cacheable,
      asksCache: added.length + cache.markers.size > 0,
    };
  };
}

/** Anthropic's thinking budget must leave as much again for the answer. */
export function leastLimitFor(thinking: unknown): number {
  return 2 * ((thinking as { budget_tokens?: number } | undefined)?.budget_tokens ?? 0);
}

function entryOf<K, V>(
  cache: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = cache.get(key);
  if (value === undefined) cache.set(key, (value = make()));
  return value;
}

/** Many chat templates take only one system message, so the leading ones become one. */
function withInstructions(messages: Message[], instructions: string): Message[] {
  const first = messages.findIndex(({ role }) => role !== "system");
  const count = first === -1 ? messages.length : first;
  const text = [...messages.slice(0, count).map((message) => message.text), instructions]
    .filter(Boolean)
    .join("\n\n");
  return text ? [{ role: "system", text }, ...messages.slice(count)] : messages.slice(count);
}

export function attachmentsIn(messages: Message[]): Attachment[] {
  return messages.flatMap((message) => ("attachments" in message && message.attachments) || []);
}

/** What to add to a body's length, so that attachments count by their tokens and not by their bytes. */
export function attachmentChars(messages: Message[]): number {
  let chars = 0;
  for (const file of attachmentsIn(messages)) {
    const size = "base64" in file ? file.base64.length : 0;
    chars +=
      ATTACHMENT_CHARS * (file.kind === "pdf" ? Math.ceil(size / PDF_PAGE_BASE64_CHARS) || 1 : 1) - size;
  }
  return chars;
}

/** `JSON.stringify` writes half of a surrogate pair as an escape, which strict servers refuse. */
export function wellFormedJson(value: object): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud")
    ? json.replaceAll(/(\\\\)|\\ud[89a-f]../g, (_, slash?: string) => slash ?? "\uFFFD")
    : json;
}

/** Objects are merged, `null` removes a field, and anything else replaces it. */
function merge(base: JsonObject, patch: JsonObject): JsonObject {
  const merged = new Map<string, Json>(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) {
    const old = merged.get(key);
    if (value === null) merged.delete(key);
    else merged.set(key, isObject(old) && isObject(value) ? merge(old, value) : value);
  }
  return Object.fromEntries(merged);
}
