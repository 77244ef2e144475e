import { type BaseMessageLike, coerceMessageLikeToMessage, ToolMessage } from "@langchain/core/messages";
import { Command, isCommand } from "@langchain/langgraph";
import type { ToolResult } from "../../store/runs/calls/call-log.ts";

interface Extras extends Partial<Pick<ToolMessage, "content" | "artifact">> {
  /** What a command changes in the agent's state, besides its messages. */
  update?: object;
}

export const textOf = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/** What is recorded of a tool's output: a message, a command or a plain value. `undefined` if it reports an error. */
export function toResult(output: unknown): ToolResult | undefined {
  if (ToolMessage.isInstance(output)) return output.status === "error" ? undefined : resultOf(output);
  if (!isCommand(output)) return { text: textOf(output) };
  const { messages = [], ...update } = (output.update ?? {}) as { messages?: BaseMessageLike[] };
  const message = messages.map(coerceMessageLikeToMessage).find((each) => ToolMessage.isInstance(each));
  return message?.status === "error" ? undefined : resultOf(message, update);
}

function resultOf(message: ToolMessage | undefined, update?: object): ToolResult {
  const { text = "", content, artifact } = message ?? {};
  const extras: Extras = { content: typeof content === "string" ? undefined : content, artifact, update };
  try {
    const json = JSON.stringify(extras);
    return json === "{}" ? { text } : { text, extras: json };
  } catch {
    // An artifact may be any object, and the model never sees it.
    return { text };
  }
}

/** A recorded result, as the answer to another call. */
export function fromResult(
  { text, extras = "{}" }: ToolResult,
  name: string,
  id: string,
): ToolMessage | Command {
  const { content = text, artifact, update } = JSON.parse(extras) as Extras;
  const message = new ToolMessage({ name, tool_call_id: id, status: "success", content, artifact });
  return update ? new Command({ update: { ...update, messages: [message] } }) : message;
}
