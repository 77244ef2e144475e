// A request's messages, for those who ask for them. They are what the model was sent and what it wrote, so `redact`
// has been applied. A tool's arguments and result are among them, and never on its own span, which has the real values.
import type { Attributes } from "@opentelemetry/api";
import { clip } from "../clip.ts";
import { argsObject } from "../model/adapter.ts";
import { attachmentsIn } from "../model/attachments.ts";
import type { Result } from "../model/client.ts";
import type { Message, Request } from "../model/message.ts";
import { finishReasonOf } from "./conventions.ts";

/** Spans wait in memory, and each step of a loop repeats all that came before. */
const TEXT_CHARS = 8000;
const MESSAGES_CHARS = 24_000;

function partsOf(message: Message): object[] {
  const text = clip(message.text, TEXT_CHARS);
  if (message.role === "tool") return [{ type: "tool_call_response", id: message.callId, response: text }];
  const calls = (message.role === "assistant" && message.toolCalls) || [];
  return [
    ...(text ? [{ type: "text", content: text }] : []),
    ...calls.map(({ id, name, args }) => ({
      type: "tool_call",
      id,
      name,
      arguments: (args.length <= TEXT_CHARS && argsObject(args)) || clip(args, TEXT_CHARS),
    })),
  ];
}

/** The latest that fit. Earlier ones are on the spans of earlier requests. */
function latestOf(messages: Message[]): string {
  const kept: string[] = [];
  for (let index = messages.length - 1, chars = 0; index >= 0 && chars < MESSAGES_CHARS; index--) {
    const message = messages[index]!;
    kept.unshift(JSON.stringify({ role: message.role, parts: partsOf(message) }));
    chars += kept[0]!.length;
  }
  return `[${kept.join()}]`;
}

export function contentOf({ messages }: Request, result: Result, isRedacted: boolean): Attributes {
  const message = result.reply?.message;
  // An attachment can't be redacted, and the reply may quote it.
  const isSafe = !isRedacted || attachmentsIn(messages).length === 0;
  const output = message && isSafe && { role: "assistant", parts: partsOf(message) };
  return {
    "gen_ai.input.messages": latestOf(messages),
    ...(output && {
      "gen_ai.output.messages": JSON.stringify([{ ...output, finish_reason: finishReasonOf(result) }]),
    }),
  };
}
