import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import { clip } from "../clip.ts";

/** Fewer than in English prose, since code and JSON have fewer. */
export const CHARS_PER_TOKEN = 3;

/** The latest turn is kept word for word if it is at most this share of the history. */
const KEPT_SHARE = 1 / 3;

/** Stands for the start of a history. The messages themselves stay in the agent's state. */
export interface Summary {
  text: string;
  /** The last message that it covers. */
  throughId: string | undefined;
  /** The last message of the history when it was made. */
  madeAtId: string | undefined;
}

export function entryOf(message: BaseMessage): string {
  const calls = AIMessage.isInstance(message) ? (message.tool_calls ?? []) : [];
  const lines = [
    message.text,
    ...calls.map(({ name, args }) => `calls ${name} with ${JSON.stringify(args)}`),
  ];
  return `[${message.type}] ${lines.filter(Boolean).join("\n")}`;
}

export function charsOf(messages: BaseMessage[]): number {
  return messages.reduce((sum, message) => sum + entryOf(message).length, 0);
}

export function coveredCount(messages: BaseMessage[], summary: Summary | undefined): number {
  return summary ? messages.findLastIndex(({ id }) => id === summary.throughId) + 1 : 0;
}

/** What the model is shown: the latest request that the summary covers, word for word, the summary, and the rest. */
export function shownHistory(messages: BaseMessage[], summary: Summary | undefined): BaseMessage[] {
  const covered = coveredCount(messages, summary);
  if (covered === 0) return messages;
  const request = messages.slice(0, covered).findLast(({ type }) => type === "human")?.text ?? "";
  const opening = new HumanMessage(`${request}\n\nA summary of your work so far:\n${summary!.text}`);
  return [opening, ...messages.slice(covered)];
}

/** The provider's own count up to its latest reply, and an estimate for what has come since. */
export function estimatedTokens(shown: BaseMessage[]): number {
  const counted = shown.findLastIndex(
    (message) => AIMessage.isInstance(message) && message.usage_metadata?.input_tokens,
  );
  const usage = (shown[counted] as AIMessage | undefined)?.usage_metadata;
  const known = usage ? usage.input_tokens + usage.output_tokens : 0;
  return known + charsOf(shown.slice(counted + 1)) / CHARS_PER_TOKEN;
}

/** How many of these messages a new summary should cover: none if there is no turn among them. It splits no turn. */
export function countToSummarise(messages: BaseMessage[]): number {
  const lastTurn = messages.findLastIndex(({ type }) => type === "ai");
  if (lastTurn === -1) return 0;
  const isOnlyTurn = messages.findIndex(({ type }) => type === "ai") === lastTurn;
  const isSmall = charsOf(messages.slice(lastTurn)) <= charsOf(messages) * KEPT_SHARE;
  return isSmall && !isOnlyTurn ? lastTurn : messages.length;
}

/** The first entries that fit in `maxChars`. There is always one, cut if need be. */
export function firstEntries(entries: string[], maxChars: number): string[] {
  let chars = 0;
  const firstOver = entries.findIndex((entry) => (chars += entry.length) > maxChars);
  if (firstOver === -1) return entries;
  return firstOver === 0 ? [clip(entries[0]!, maxChars)] : entries.slice(0, firstOver);
}
