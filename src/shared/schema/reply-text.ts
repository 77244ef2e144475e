import { messageOf } from "../errors.ts";
import type { Json } from "../json.ts";

/** How models mark the start and the end of their reasoning. */
const THINKING_MARKS = [
  ...["think", "thinking", "thought", "reasoning", "seed:think"].map(
    (tag) => [`<${tag}>`, `</${tag}>`] as const,
  ),
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|channel|>analysis", "<|channel|>final<|message|>"],
] as const;
const ANY_MARK = new RegExp(
  THINKING_MARKS.flat()
    .map((mark) => RegExp.escape(mark))
    .join("|"),
);
const THINKING_END = "</think>";
const MAX_EMBEDDED = 32;
export const SEVERAL_VALUES = "the reply holds more than one JSON value; give exactly one";
const FENCE = "```";
/** No line of JSON starts with a fence, because its strings can't hold a line break. */
const FENCE_LINE = /^ {0,8}```.*$/m;

type Parsed = { ok: true; json: Json } | { ok: false; problem: string };

/** Drops the reasoning that some models put first. Reasoning that never ends leaves no answer. */
export function stripThinking(text: string): string {
  if (!ANY_MARK.test(text)) return text;
  let rest = afterUnopenedThinking(text);
  for (;;) {
    const trimmed = rest.trimStart();
    const [, end] = THINKING_MARKS.find(([start]) => trimmed.startsWith(start)) ?? [];
    if (!end) return rest;
    const at = trimmed.indexOf(end);
    rest = at === -1 ? "" : trimmed.slice(at + end.length).trimStart();
  }
}

/** Some chat templates write the opening mark themselves, so that the reply has only the closing one. */
function afterUnopenedThinking(text: string): string {
  for (const [start, end] of THINKING_MARKS) {
    const at = text.indexOf(end);
    if (at === -1) continue;
    const [before, after] = [text.slice(0, at), text.slice(at + end.length)];
    const isOnLineEdge = before.endsWith("\n") || /^\r?\n/.test(after);
    const isQuoted = /[ `"']$/.test(before) || text.includes(FENCE) || parse(text).ok;
    if (!before.includes(start) && (isOnLineEdge || !isQuoted)) return after.trimStart();
  }
  return text;
}

/** The one JSON value in a reply: bare, in a code fence, or after the model's reasoning. */
export function extractJson(text: string): Parsed {
  const answer = stripThinking(text);
  const parsed = parse(answer);
  if (parsed.ok) return parsed;
  // A mark that looked quoted did end the reasoning, if all that follows it is JSON.
  const end = answer.indexOf(THINKING_END);
  const rest = end === -1 ? "" : answer.slice(end + THINKING_END.length);
  const late = [parse(rest), parseFenced(rest)].find((candidate) => candidate?.ok);
  return late ?? parseFenced(answer) ?? parsed;
}

/** The objects and lists that stand among a reply's sentences. A part of a broken one never counts. */
export function embeddedJson(text: string): Json[] {
  const answer = stripThinking(text);
  const values: Json[] = [];
  let [start, depth, found, inString] = [0, 0, 0, false];
  for (let at = 0; at < answer.length; at++) {
    const char = answer[at];
    if (inString) {
      if (char === "\\") at++;
      inString = char !== '"';
    } else if (char === "{" || char === "[") {
      if (depth++ === 0) start = at;
    } else if (depth > 0 && char === '"') inString = true;
    else if (depth > 0 && (char === "}" || char === "]") && --depth === 0) {
      // Brackets in the middle of a sentence are a footnote or a link.
      if (char === "]" && /[\p{L}\p{N}] ?$/u.test(answer.slice(Math.max(start - 2, 0), start))) continue;
      const parsed = parse(answer.slice(start, at + 1));
      if (parsed.ok) values.push(parsed.json);
      if (++found > MAX_EMBEDDED) return [];
    }
  }
  // What was left open may have been meant to replace the values before it.
  return depth === 0 ? values : [];
}

function parseFenced(text: string): Parsed | undefined {
  const start = text.indexOf(FENCE) + FENCE.length;
  const end = text.lastIndexOf(FENCE);
  if (end < start) return undefined;
  const blocks = text.split(FENCE_LINE, 32).filter((_, index) => index % 2 === 1);
  const [only, another] = blocks.map(parse).filter((block) => block.ok);
  if (another) return { ok: false, problem: SEVERAL_VALUES };
  return only ?? parse(text.slice(start, end).replace(/^json/i, ""));
}

function parse(text: string): Parsed {
  try {
    return { ok: true, json: JSON.parse(text.trim()) };
  } catch (error) {
    return { ok: false, problem: `the reply is not valid JSON: ${messageOf(error)}` };
  }
}
