import { getOrInsert } from "../get-or-insert.ts";
import { type Json, type JsonObject, wellFormedJson } from "../json.ts";
import { isObject } from "../schema/values.ts";
import type { Adapter, Options } from "./adapter.ts";
import { answerFormat, type AnswerFormat, answerTool, choiceWithAnswerTool } from "./answer-format.ts";
import { attachmentChars } from "./attachments.ts";
import type { ModelSettings, Omissions } from "./client.ts";
import { cacheRuleOf, type Dialect } from "./dialects.ts";
import type { Message, Request } from "./message.ts";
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
    const byTools = getOrInsert(heads, format, () => new WeakMap<object, Map<string, Head>>());
    const variants = getOrInsert(byTools, tools, () => new Map<string, Head>());
    const ofTools = withTools && JSON.stringify([request.toolChoice, extras?.tools]);
    return getOrInsert(variants, `${enforced} ${maxOutputTokens} ${ofTools}`, () => {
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
        options.tools.push({ ...answerTool(wire), strict: wire.strict });
        options.toolChoice = choiceWithAnswerTool(options.toolChoice);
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
    const conversation = adapter.conversation(messages, dialect, cache.markers);
    const added = Object.entries(cache.fields).filter(([name]) => settings.extraBody?.[name] === undefined);
    const rest = added.length > 0 ? { ...Object.fromEntries(added), ...conversation } : conversation;
    const text = `${head.json.slice(0, -1)},${wellFormedJson(rest).slice(1)}`;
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

/** Many chat templates take only one system message, so the leading ones become one. */
function withInstructions(messages: Message[], instructions: string): Message[] {
  let [text, count] = ["", 0];
  while (messages[count]?.role === "system") text = paragraphs(text, messages[count++]!.text);
  text = paragraphs(text, instructions);
  return text ? messages.toSpliced(0, count, { role: "system", text }) : messages.slice(count);
}

const paragraphs = (first: string, second: string): string =>
  first && second ? `${first}\n\n${second}` : first || second;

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
