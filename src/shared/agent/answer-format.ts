import { LRUCache } from "lru-cache";
import { clip } from "../clip.ts";
import type { GatewayModel } from "../config/roles.ts";
import { ANSWER_TOOL, type Message, type Reply, type WireSchema } from "../gateway/api.ts";
import type { Attempts } from "../gateway/attempts.ts";
import type { JsonText } from "../json.ts";
import { type Reading, responseSchemaFor, stripThinking } from "../schema/response-schema.ts";
import type { TaskFailure } from "../tasks/outcome.ts";

/** How an answer is asked for and read. */
export interface AnswerFormat {
  /** Follows the role's prompt. Some servers constrain the output without showing the model the schema. */
  instructions: string;
  wire?: WireSchema;
  read(text: string): Reading;
}

type Mode = NonNullable<GatewayModel["structuredOutput"]>;

const PROBLEM_CHARS = 2000;

const TEXT_FORMAT: AnswerFormat = {
  instructions: "",
  read(text) {
    const answer = stripThinking(text);
    return answer.trim()
      ? { ok: true, value: JSON.stringify(answer) }
      : { ok: false, problem: "it is empty" };
  },
};

function schemaFormat(schemaText: JsonText, mode: Mode): AnswerFormat {
  const schema = responseSchemaFor(schemaText);
  const form = mode === "prompt" ? "original" : "wire";
  const how =
    mode === "tool" ? `by calling ${ANSWER_TOOL} with arguments` : "as JSON alone, with no other text,";
  const shown = mode === "prompt" ? schemaText : JSON.stringify(schema.wire);
  return {
    instructions: `Give your final answer ${how} matching this JSON Schema:\n${shown}`,
    wire: mode === "prompt" ? undefined : { via: mode, schema: schema.wire, strict: schema.strict },
    read: (text) => schema.readReply(text, form),
  };
}

const formats = new LRUCache<JsonText, Partial<Record<Mode, AnswerFormat>>>({ max: 100 });

export function answerFormat(schemaText: JsonText | undefined, mode: Mode = "json_schema"): AnswerFormat {
  if (schemaText === undefined) return TEXT_FORMAT;
  let byMode = formats.get(schemaText);
  if (!byMode) formats.set(schemaText, (byMode = {}));
  return (byMode[mode] ??= schemaFormat(schemaText, mode));
}

export function systemText(systemPrompt: string, { instructions }: AnswerFormat): string {
  return systemPrompt && instructions ? `${systemPrompt}\n\n${instructions}` : systemPrompt || instructions;
}

export function invalidAnswer(problem: string, lastReply: string): TaskFailure {
  return {
    code: "invalid_output",
    message: `The answer is not valid: ${clip(problem, PROBLEM_CHARS)}`,
    lastReply,
  };
}

/**
 * One step: asks until `judge` accepts a reply. `ask` adds `repair` to the end of its conversation, which shows
 * the model its last reply and what was wrong with it.
 */
export async function askUntilValid<R extends Pick<Reply, "text">>(
  ask: (repair: Message[]) => Promise<R>,
  judge: (reply: R) => Reading,
  attempts: Attempts,
): Promise<{ reply: R; value: JsonText }> {
  let repair: Message[] = [];
  for (;;) {
    const reply = await ask(repair);
    const reading = judge(reply);
    if (reading.ok) return { reply, value: reading.value };
    const failure = invalidAnswer(reading.problem, reply.text);
    attempts.spend(failure);
    repair = [
      { role: "assistant", content: reply.text || "(no answer)" },
      { role: "user", content: `${failure.message}\nGive the whole answer again, corrected.` },
    ];
  }
}
