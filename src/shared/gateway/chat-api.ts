import { ANSWER_TOOL, ANSWER_TOOL_DESCRIPTION, type Api, type Reply, replyOf, tokensOf } from "./api.ts";

interface Completion {
  choices?: {
    finish_reason?: string;
    message?: {
      content?: string | { text?: string }[] | null;
      refusal?: string | null;
      tool_calls?: { function: { name: string; arguments: unknown } }[] | null;
    };
  }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number };
  };
}

const FINISH_REASONS = new Map<unknown, Reply["finish"]>([
  ["length", "length"],
  ["content_filter", "refused"],
  ["error", "error"],
]);

/** OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores its successor. */
function outputCapName(modelName: string, host: string): string {
  const isOpenAi = /^(o\d|gpt-[5-9])/.test(modelName) || /\.openai\.(azure\.)?com$/.test(host);
  return isOpenAi ? "max_completion_tokens" : "max_tokens";
}

export const chatApi: Api = {
  name: "chat",
  path: "/chat/completions",

  conversation: (messages) => ({ messages }),

  body(conversation, model, host, wire) {
    const body: Record<string, unknown> = { ...conversation, model: model.name };
    body.temperature = model.temperature;
    body.reasoning_effort = model.reasoningEffort;
    if (model.maxOutputTokens) body[outputCapName(model.name, host)] = model.maxOutputTokens;
    if (!wire) return body;
    const { schema, strict } = wire;
    if (wire.via === "json_schema") {
      body.response_format = { type: "json_schema", json_schema: { name: "answer", schema, strict } };
    } else {
      const answer = { name: ANSWER_TOOL, description: ANSWER_TOOL_DESCRIPTION, parameters: schema, strict };
      body.tools = [...(conversation.tools ?? []), { type: "function", function: answer }];
      body.tool_choice ??= "required";
    }
    return body;
  },

  reply({ choices }: Completion) {
    const choice = choices?.[0];
    if (!choice) return undefined;
    const { content, refusal, tool_calls: calls } = choice.message ?? {};
    if (refusal) return replyOf(refusal, [], "refused");
    return replyOf(
      Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? ""),
      calls?.map((call) => call.function) ?? [],
      FINISH_REASONS.get(choice.finish_reason) ?? "stop",
    );
  },

  tokens: ({ usage }: Completion) =>
    tokensOf(usage?.prompt_tokens, usage?.prompt_tokens_details?.cached_tokens, usage?.completion_tokens),
};
