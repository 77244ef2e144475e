import { messageOf } from "../errors.ts";
import type { Json } from "../json.ts";

const THINKING = /^\s*<(think|thinking)>[^]*?(?:<\/\1>\s*|$)/;
const THINKING_END = "</think>";
const FENCE = "```";
/** No line of JSON starts with a fence, because its strings can't hold a line break. */
const FENCE_LINE = /^ {0,8}```.*$/m;

type Parsed = { ok: true; json: Json } | { ok: false; problem: string };

/** Drops the reasoning block that some models put first. One that never ends leaves no answer. */
export function stripThinking(text: string): string {
  return text.replace(THINKING, "");
}

/** The one JSON value in a reply: bare, in a code fence, or after the model's reasoning. */
export function extractJson(text: string): Parsed {
  const answer = stripThinking(text);
  const parsed = parse(answer);
  if (parsed.ok) return parsed;
  // Some chat templates write the opening tag themselves, so that the reply has only the closing one.
  const end = answer.indexOf(THINKING_END);
  const rest = end === -1 ? "" : answer.slice(end + THINKING_END.length);
  const late = [parse(rest), parseFenced(rest)].find((candidate) => candidate?.ok);
  return late ?? parseFenced(answer) ?? parsed;
}

function parseFenced(text: string): Parsed | undefined {
  const start = text.indexOf(FENCE) + FENCE.length;
  const end = text.lastIndexOf(FENCE);
  if (end < start) return undefined;
  const blocks = text.split(FENCE_LINE, 32).filter((_, index) => index % 2 === 1);
  const [only, another] = blocks.map(parse).filter((block) => block.ok);
  if (another) return { ok: false, problem: "the reply holds more than one JSON value; give exactly one" };
  return only ?? parse(text.slice(start, end).replace(/^json/i, ""));
}

function parse(text: string): Parsed {
  try {
    return { ok: true, json: JSON.parse(text.trim()) };
  } catch (error) {
    return { ok: false, problem: `the reply is not valid JSON: ${messageOf(error)}` };
  }
}
