import { hash } from "node:crypto";
import { z } from "zod";
import type { JsonObject } from "../shared/json.ts";
import { jsonAnswer } from "./json-answer.ts";
import { textAnswer } from "./wording.ts";

const CHARS_PER_TOKEN = 4;

const content = z
  .union([z.string(), z.array(z.object({ text: z.string().default("") }))])
  .nullish()
  .transform((parts) => (Array.isArray(parts) ? parts.map((part) => part.text).join("\n") : (parts ?? "")));

const schema = z.custom<JsonObject>((value) => value instanceof Object, "expected an object");

const chatRequest = z.object({
  messages: z.array(z.object({ role: z.string(), content })).min(1),
  response_format: z.object({ json_schema: z.object({ schema }).optional() }).optional(),
  stream: z.literal(false, "the simulator does not stream").nullish(),
});

/** The reply to a Chat Completions request. The same request always gets the same reply. */
export function complete(body: string): JsonObject {
  const request = chatRequest.safeParse(JSON.parse(body));
  if (!request.success) throw new Error(z.prettifyError(request.error));
  const { messages, response_format: format } = request.data;
  const digest = hash("sha256", JSON.stringify(request.data));
  // Later user messages are requests for a repair.
  const message = messages.find(({ role }) => role === "user")?.content ?? "";
  const answer = format?.json_schema
    ? jsonAnswer(format.json_schema.schema, message, Number.parseInt(digest.slice(0, 7), 16))
    : textAnswer(message);
  const inputTokens = tokensIn(JSON.stringify(request.data));
  const outputTokens = tokensIn(answer);
  return {
    id: `simulated-${digest.slice(0, 24)}`,
    object: "chat.completion",
    created: 0,
    model: "simulated",
    choices: [{ index: 0, message: { role: "assistant", content: answer }, finish_reason: "stop" }],
    usage: {
      prompt_tokens: inputTokens,
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    },
  };
}

function tokensIn(text: string): number {
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}
