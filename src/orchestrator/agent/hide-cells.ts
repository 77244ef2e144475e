import type { Json } from "../../shared/json.ts";
import { inputPages } from "../../shared/store/runs/script/rows.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { InputSpec } from "../../shared/store/runs/run-spec.ts";

const HIDDEN = "[hidden]";
/** A shorter cell, such as "a" or "no", is in most messages by chance. */
const MIN_CELL_CHARS = 3;
/** `JSON.parse` quotes a piece of its text, and escapes nothing. */
const JSON_PIECE = /(?:Unexpected token .*|".*") is not valid JSON/s;
/** A message that was shortened may end before its closing quote. */
const QUOTED = /"((?:[^"\\]|\\.)*)(?:"|\\?$)|(?<!\w)'([^']*)'/g;
/** What `clip` puts at the end. */
const CLIPPED = /\uFFFD?… \(\d+ more characters\)$/;
/** Enough of a cell's start to know it by. */
const START_CHARS = 20;

function textsIn(value: Json): string[] {
  if (value === null || typeof value === "boolean") return [];
  return typeof value === "object" ? Object.values(value).flatMap(textsIn) : [String(value)];
}

/** The start of the cell, if the message was shortened in the middle of it. */
function startAtEndOf(message: string, cell: string): string | undefined {
  const start = cell.slice(0, START_CHARS);
  for (let at = message.indexOf(start); at !== -1; at = message.indexOf(start, at + 1))
    if (cell.startsWith(message.slice(at))) return message.slice(at);
  return undefined;
}

/**
 * Errors quote the values that caused them, which may be cells. This takes out of each message every cell, and
 * whatever is in quotes, unless it is part of `known`: the text that the model has seen or written itself.
 */
export async function hideCells(
  messages: string[],
  known: string,
  run: RunKeys,
  input: InputSpec,
): Promise<string[]> {
  if (messages.length === 0) return [];
  const all = messages.join("\n");
  const unmarked = messages.map((message) => message.replace(CLIPPED, ""));
  const found = new Set<string>();
  for await (const page of inputPages(run, input)) {
    for (const cell of page.flatMap((row) => textsIn(JSON.parse(row) as Json))) {
      if (cell.length < MIN_CELL_CHARS || !all.includes(cell.slice(0, START_CHARS))) continue;
      for (const piece of [cell, ...unmarked.flatMap((message) => startAtEndOf(message, cell) ?? [])])
        if (all.includes(piece) && !known.includes(piece)) found.add(piece);
    }
  }
  const longestFirst = [...found].toSorted((a, b) => b.length - a.length);
  return messages.map((message) =>
    longestFirst
      .reduce((text, cell) => text.replaceAll(cell, HIDDEN), message)
      .replace(JSON_PIECE, `${HIDDEN} is not valid JSON`)
      .replace(QUOTED, (whole, double?: string, single?: string) =>
        known.includes(double ?? single!) ? whole : HIDDEN,
      ),
  );
}
