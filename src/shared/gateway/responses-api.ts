import { ANSWER_TOOL, ANSWER_TOOL_DESCRIPTION, type Api, type Reply, replyOf, tokensOf } from "./api.ts";

interface Response {
  status?: string;
  incomplete_details?: { reason?: string } | null;
  output?: {
    type: string;
    phase?: string;
    name?: string;
    arguments?: unknown;
    content?: { text?: string; refusal?: string }[];
  }[];
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    input_tokens_details?: { cached_tokens?: number };
  };
}

function finishOf({ status, incomplete_details: details }: Response): Reply["finish"] {
  if (status === "incomplete") return details?.reason === "content_filter" ? "refused" : "length";
  return status === undefined || status === "completed" ? "stop" : "error";
}

export const responsesApi: Api = {
  name: "responses",
  path: "/responses",

  conversation: (messages) => ({ input: messages }),

  body(conversation, model, _host, wire) {
    // Unlike Chat Completions, this API keeps every request at the provider unless told not to.
    const body: Record<string, unknown> = { ...conversation, model: model.name, store: false };
    body.temperature = model.temperature;
    body.max_output_tokens = model.maxOutputTokens;
    if (model.reasoningEffort) body.reasoning = { effort: model.reasoningEffort };
    if (!wire) return body;
    const { schema, strict } = wire;
    if (wire.via === "json_schema") {
      body.text = { format: { type: "json_schema", name: "answer", schema, strict } };
    } else {
      const answer = { name: ANSWER_TOOL, description: ANSWER_TOOL_DESCRIPTION, parameters: schema, strict };
      body.tools = [...(conversation.tools ?? []), { type: "function", ...answer }];
      body.tool_choice ??= "required";
    }
    return body;
  },

  reply(response: Response) {
    const { output } = response;
    if (!output) return undefined;
    const parts = output
      .filter((item) => item.type === "message" && item.phase !== "commentary")
      .flatMap((item) => item.content ?? []);
    const refusal = parts.find((part) => part.refusal)?.refusal;
    if (refusal) return replyOf(refusal, [], "refused");
    const calls = output.filter((item) => item.type === "function_call");
    return replyOf(parts.map((part) => part.text ?? "").join(""), calls, finishOf(response));
  },

  tokens: ({ usage }: Response) =>
    tokensOf(usage?.input_tokens, usage?.input_tokens_details?.cached_tokens, usage?.output_tokens),
};
