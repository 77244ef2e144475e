import type { Json, JsonObject } from "../json.ts";
import { type Adapter, argsObject, argsText, callId, OPENAI_REASONING_MODEL, tokensOf } from "./adapter.ts";
import { attachmentUrl } from "./attachments.ts";
import type { Dialect } from "./dialects.ts";
import type { AssistantMessage, Attachment } from "./message.ts";
import { withMarker } from "./prompt-cache.ts";

type Content = string | { type?: string; text?: string }[] | null;

interface Completion {
  choices?: {
    finish_reason?: string | null;
    error?: object;
    message?: {
      content?: Content;
      refusal?: string | null;
      tool_calls?: { id?: string; function: { name: string; arguments: unknown } }[] | null;
    };
  }[];
  service_tier?: string;
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    total_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
    prompt_cache_hit_tokens?: number;
    cache_creation_input_tokens?: number;
  };
}

/** Where servers put the reasoning and signatures that they want back, on a message or on one of its calls. */
const ECHOED = ["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks", "extra_content"];

function echoed(from: object): JsonObject {
  const fields: JsonObject = {};
  for (const [key, value] of Object.entries(from) as [string, Json][])
    if (ECHOED.includes(key) && value !== null) fields[key] = value;
  return fields;
}

function textOf(content: Content | undefined): string {
  if (typeof content === "string") return content;
  // Reasoning may be one of the parts.
  const parts = (content ?? []).filter(({ type = "text" }) => /^(output_)?text$/.test(type));
  return parts.map((part) => part.text ?? "").join("");
}

function contentOf(text: string, attachments: Attachment[] | undefined, dialect: Dialect): string | object[] {
  if (!attachments?.length) return text;
  const parts = attachments.map((attachment) => {
    const url = attachmentUrl(attachment);
    if (attachment.kind === "image") return { type: "image_url", image_url: { url } };
    if (dialect.documentChunks) return { type: "document_url", document_url: url };
    return { type: "file", file: { filename: attachment.name, file_data: url } };
  });
  return text ? [{ type: "text", text }, ...parts] : parts;
}

function assistantTurn({ text, toolCalls, opaque }: AssistantMessage, dialect: Dialect): object {
  const own = opaque?.data as Dialect["foreignTurn"];
  if (!toolCalls?.length) return { role: "assistant", content: text, ...own?.message };
  const { message, calls } = own ?? dialect.foreignTurn ?? {};
  return {
    role: "assistant",
    content: text || null,
    ...message,
    tool_calls: toolCalls.map(({ id, name, args }, at) => ({
      id: callId(id, dialect),
      type: "function",
      function: { name, arguments: argsObject(args) ? args : "{}" },
      ...calls?.[at],
    })),
  };
}

/** OpenAI's Chat Completions, which nearly every server speaks. */
export const chat: Adapter = {
  path: "/chat/completions",

  options({ name, tools, providerTools, toolChoice, format, ...settings }, dialect) {
    // OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores its successor.
    const cap =
      OPENAI_REASONING_MODEL.test(name) && dialect.name !== "ollama"
        ? "max_completion_tokens"
        : dialect.outputCap;
    const allTools = [...tools.map((tool) => ({ type: "function", function: tool })), ...providerTools];
    const schema = format && { name: "answer", schema: format.schema, strict: format.strict };
    return {
      model: name,
      temperature: settings.temperature,
      reasoning_effort: settings.reasoningEffort,
      service_tier: settings.serviceTier,
      [cap ?? "max_tokens"]: settings.maxOutputTokens,
      tools: allTools.length > 0 ? allTools : undefined,
      tool_choice: typeof toolChoice === "object" ? { type: "function", function: toolChoice } : toolChoice,
      response_format:
        schema &&
        (dialect.jsonModeOnly ? { type: "json_object" } : { type: "json_schema", json_schema: schema }),
    };
  },

  conversation(history, dialect, markers) {
    const messages: object[] = [];
    let fromTools: Attachment[] = [];
    for (const [at, message] of history.entries()) {
      const { role, text } = message;
      const marker = markers.get(message);
      if (role === "user" && history[at - 1]?.role === "tool" && dialect.refusesUserAfterTool)
        messages.push({ role: "assistant", content: "OK." });
      if (role === "system") messages.push({ role, content: withMarker(text, marker) });
      else if (role === "assistant") messages.push(assistantTurn(message, dialect));
      else if (role === "user")
        messages.push({ role, content: withMarker(contentOf(text, message.attachments, dialect), marker) });
      else {
        const content = dialect.documentChunks ? contentOf(text, message.attachments, dialect) : text;
        messages.push({
          role,
          tool_call_id: callId(message.callId, dialect),
          content,
        });
        // Elsewhere a result holds only text, and nothing may come between the results of one turn.
        if (!dialect.documentChunks) fromTools.push(...(message.attachments ?? []));
        if (fromTools.length === 0 || history[at + 1]?.role === "tool") continue;
        const names = fromTools.map(({ name }) => name).join(", ");
        messages.push({
          role: "user",
          content: contentOf(`From the tools above: ${names}`, fromTools, dialect),
        });
        fromTools = [];
      }
    }
    return { messages };
  },

  reply({ choices }: Completion) {
    const choice = choices?.[0];
    if (!choice || choice.error) return undefined;
    const { content, refusal, tool_calls: toolCalls } = choice.message ?? {};
    const calls = toolCalls ?? [];
    const kept = { message: echoed(choice.message ?? {}), calls: calls.map(echoed) };
    return {
      text: textOf(content),
      calls: calls.map(({ id, function: call }) => ({
        id: id ?? "",
        name: call.name,
        args: argsText(call.arguments),
      })),
      finish: choice.finish_reason,
      refusal,
      opaque: [kept.message, ...kept.calls].some((fields) => Object.keys(fields).length > 0)
        ? kept
        : undefined,
    };
  },

  usage: ({ usage, service_tier: serviceTier }: Completion) => ({
    serviceTier,
    tokens: tokensOf({
      input: usage?.prompt_tokens,
      output: usage?.completion_tokens,
      total: usage?.total_tokens,
      cachedInput: usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens,
      cacheWrite: usage?.prompt_tokens_details?.cache_write_tokens ?? usage?.cache_creation_input_tokens,
    }),
  }),
};
