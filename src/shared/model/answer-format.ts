import { getOrInsert } from "../get-or-insert.ts";
import type { JsonObject, JsonText } from "../json.ts";
import { stripThinking } from "../schema/reply-text.ts";
import { type Reading, type ResponseSchema, responseSchemaFor } from "../schema/response-schema.ts";
import type { Subset } from "../schema/strict.ts";
import type { ModelSettings } from "./client.ts";
import type { Request, ToolSpec } from "./message.ts";

/** The tool whose arguments are the answer, when `structuredOutput` is `tool`. */
export const ANSWER_TOOL = "final_answer";

export interface WireSchema {
  via: "json_schema" | "tool";
  schema: JsonObject;
  strict: boolean;
}

/** How an answer is asked for and read. */
export interface AnswerFormat {
  /** Follows the role's prompt. Some servers constrain the output without showing the model the schema. */
  instructions: string;
  /** In their place, where the server does show it. */
  reminder: string;
  wire?: WireSchema;
  read(text: string, check?: ResponseSchema["check"]): Reading;
}

export function answerTool({ schema }: WireSchema): ToolSpec {
  return { name: ANSWER_TOOL, description: "Gives your final answer.", parameters: schema };
}

/** Where the answer is a call too, every reply must make one. */
export function choiceWithAnswerTool(choice: Request["toolChoice"]): Request["toolChoice"] {
  return choice === "none" ? { name: ANSWER_TOOL } : (choice ?? "required");
}

type Mode = NonNullable<ModelSettings["structuredOutput"]>;

const TEXT_FORMAT: AnswerFormat = {
  instructions: "",
  reminder: "",
  read(text, check) {
    const answer = stripThinking(text);
    if (!answer.trim()) return { ok: false, problem: "it is empty" };
    return check?.(answer) ?? { ok: true, value: JSON.stringify(answer) };
  },
};

const formats = new WeakMap<ResponseSchema, Partial<Record<Mode, AnswerFormat>>>();

export function answerFormat(
  schemaText: JsonText | undefined,
  mode: Mode = "json_schema",
  subset?: Subset,
): AnswerFormat {
  if (schemaText === undefined) return TEXT_FORMAT;
  const schema = responseSchemaFor(schemaText, subset);
  const byMode = getOrInsert(formats, schema, () => ({}));
  const how =
    mode === "tool" ? `by calling ${ANSWER_TOOL} with arguments` : "as JSON alone, with no other text,";
  return (byMode[mode] ??= {
    instructions: `Give your final answer ${how} matching this JSON Schema:\n${mode === "prompt" ? schemaText : JSON.stringify(schema.wire)}`,
    reminder: mode === "tool" ? `Give your final answer by calling ${ANSWER_TOOL}.` : "",
    wire: mode === "prompt" ? undefined : { via: mode, schema: schema.wire, strict: schema.strict },
    read: (text, check) => schema.readReply(text, mode === "prompt" ? "original" : "wire", check),
  });
}
