import type { JsonObject } from "../json.ts";
import { type Adapter, argsObject, argsText, callId, OPENAI_REASONING_MODEL, tokensOf } from "./adapter.ts";
import { attachmentUrl } from "./attachments.ts";
import type { Dialect } from "./dialects.ts";
import type { Attachment, Message } from "./message.ts";
import { withMarker } from "./prompt-cache.ts";

type Item = {
  type: string;
  phase?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  encrypted_content?: string;
  content?: { type?: string; text?: string; refusal?: string }[];
};

interface Response {
  status?: string;
  incomplete_details?: { reason?: string } | null;
  output?: Item[];
  service_tier?: string;
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    total_tokens?: number;
    input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  };
}

function contentOf(text: string, attachments: Attachment[] | undefined): string | object[] {
  if (!attachments?.length) return text;
  const parts = attachments.map((attachment) => {
    const url = attachmentUrl(attachment);
    if (attachment.kind === "image") return { type: "input_image", image_url: url, detail: "auto" };
    return {
      type: "input_file",
      ...("url" in attachment ? { file_url: url } : { filename: attachment.name, file_data: url }),
    };
  });
  return text ? [{ type: "input_text", text }, ...parts] : parts;
}

function itemsOf(message: Message, dialect: Dialect, marker: object | undefined): object[] {
  const { role, text } = message;
  if (role !== "assistant") {
    const attachments = role === "system" ? undefined : message.attachments;
    const content = withMarker(contentOf(text, attachments), marker, "input_text");
    return role === "tool"
      ? [{ type: "function_call_output", call_id: callId(message.callId, dialect), output: content }]
      : [{ role, content }];
  }
  const calls = (message.toolCalls ?? []).map(({ id, name, args }) => ({
    type: "function_call",
    call_id: callId(id, dialect),
    name,
    arguments: argsObject(args) ? args : "{}",
  }));
  const reasoning = calls.length > 0 ? (message.opaque?.data as JsonObject[] | undefined) : undefined;
  return [...(reasoning ?? []), ...(text ? [{ type: "message", role, content: text }] : []), ...calls];
}

/** OpenAI's Responses API. */
export const responses: Adapter = {
  path: "/responses",
  marksToolResults: true,

  options({ name, tools, providerTools, toolChoice, format, reasoningEffort: effort, ...settings }) {
    // Left to itself, the server makes a tool strict, and so its optional arguments required.
    const allTools = [
      ...tools.map((tool) => ({ type: "function", strict: false, ...tool })),
      ...providerTools,
    ];
    const keepsReasoning = tools.length > 0 && (effort !== undefined || OPENAI_REASONING_MODEL.test(name));
    return {
      model: name,
      // Unlike Chat Completions, this API keeps every request at the provider unless told not to.
      store: false,
      include: keepsReasoning ? ["reasoning.encrypted_content"] : undefined,
      temperature: settings.temperature,
      reasoning: effort && { effort },
      service_tier: settings.serviceTier,
      max_output_tokens: settings.maxOutputTokens,
      tools: allTools.length > 0 ? allTools : undefined,
      tool_choice: typeof toolChoice === "object" ? { type: "function", ...toolChoice } : toolChoice,
      text: format && {
        format: { type: "json_schema", name: "answer", schema: format.schema, strict: format.strict },
      },
    };
  },

  conversation: (messages, dialect, markers) => ({
    input: messages.flatMap((message) => itemsOf(message, dialect, markers.get(message))),
  }),

  reply({ output, status, incomplete_details: details }: Response) {
    if (!output) return undefined;
    const ofType = (wanted: string): Item[] => output.filter(({ type }) => type === wanted);
    const messages = ofType("message").flatMap(({ phase, content }) =>
      phase === "commentary" ? [] : [content ?? []],
    );
    // One message is sometimes listed twice.
    const texts = new Set(
      messages.map((parts) =>
        parts.map(({ type, text }) => (type === "reasoning_text" ? "" : text)).join(""),
      ),
    );
    const calls = new Map(
      ofType("function_call").map((call) => [
        JSON.stringify([call.call_id, call.name, call.arguments]),
        call,
      ]),
    );
    // Nothing is stored, so an item that is only an id would not be found.
    const reasoning = ofType("reasoning").filter((item) => item.encrypted_content ?? item.content?.length);
    return {
      text: [...texts].join(""),
      calls: [...calls.values()].map((call) => ({
        id: call.call_id ?? "",
        name: call.name ?? "",
        args: argsText(call.arguments),
      })),
      finish: (status === "incomplete" && details?.reason) || status,
      refusal: messages.flat().find((part) => part.refusal)?.refusal,
      opaque: reasoning.length > 0 ? reasoning : undefined,
    };
  },

  usage: ({ usage, service_tier: serviceTier }: Response) => ({
    serviceTier,
    tokens: tokensOf({
      input: usage?.input_tokens,
      output: usage?.output_tokens,
      total: usage?.total_tokens,
      cachedInput: usage?.input_tokens_details?.cached_tokens,
      cacheWrite: usage?.input_tokens_details?.cache_write_tokens,
    }),
  }),
};
