import { MAIN_AGENT, replyFor, roleIn, TOOL } from "../roles.ts";
import { categoryIn, ticketIdIn } from "../tickets.ts";

export interface ChatRequest {
  model: string;
  messages: { role: string; content: string | { text?: string }[] | null }[];
  tools?: { function: { name: string } }[];
  response_format?: unknown;
}

export interface Answer {
  role: string;
  content: string | null;
  call?: { name: string; arguments: string };
}

/** A role's tool is called once, a schema gets the ticket's category, and anything else gets a line of text. */
export function answer(request: ChatRequest): Answer {
  const role = roleIn(textOf(request, "system") ?? textOf(request, "developer") ?? "");
  const description = textOf(request, "user") ?? "";
  const toolResult = textOf(request, "tool");
  const say = (content: string) => ({ role, content });
  const call = (name: string, args: object) => ({
    role,
    content: null,
    call: { name, arguments: JSON.stringify(args) },
  });

  if (role === MAIN_AGENT) {
    const latest = { ...request, messages: request.messages.slice(-1) };
    const result = textOf(latest, "tool");
    return result === undefined ? call("eval", { code: textOf(latest, "user") }) : say(result);
  }
  const ticketId = ticketIdIn(description);
  if (toolResult === undefined && request.tools?.some((tool) => tool.function.name === TOOL)) {
    return call(TOOL, { ticketId });
  }
  if (request.response_format) return say(JSON.stringify({ category: categoryIn(description) }));
  return say(replyFor(role, ticketId, toolResult));
}

function textOf({ messages }: ChatRequest, role: string): string | undefined {
  const content = messages.find((message) => message.role === role)?.content ?? undefined;
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content;
}
