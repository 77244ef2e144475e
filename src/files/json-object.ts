import { messageOf } from "../shared/errors.ts";
import type { Json, JsonObject } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { ContentError } from "./file-errors.ts";

/** Where an object's text ends, and what `JSON.parse` would hide about it. */
export interface ObjectExtent {
  end: number;
  keys: number;
  mayLoseDigits: boolean;
}

/** A double holds any number of up to this many digits. */
const SAFE_DIGITS = 15;

/** Finds the end of the object that opens at `start`, if the text reaches that far. */
export function measureObject(text: string, start: number, line: number): ObjectExtent | undefined {
  let [depth, keys, digits, mayLoseDigits] = [0, 0, 0, false];
  for (let at = start; at < text.length; at++) {
    const char = text.charAt(at);
    if ((char >= "0" && char <= "9") || char === ".") {
      if (++digits > SAFE_DIGITS) mayLoseDigits = true;
      continue;
    }
    if (char === '"') at = closingQuote(text, at);
    else if (char === ":") keys++;
    else if (char === "{" || char === "[") depth++;
    else if (char === "}" || char === "]") depth--;
    else if (digits > 0 && (char === "e" || char === "E")) mayLoseDigits = true;
    digits = 0;
    if (depth === 0) return { end: at + 1, keys, mayLoseDigits };
    if (depth > LIMITS.valueDepth) {
      throw new ContentError(
        `the object is nested deeper than the limit of ${LIMITS.valueDepth} levels, or a bracket in it is not closed. Fix it.`,
        line,
      );
    }
  }
  return undefined;
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

export function parseObject(text: string, extent: ObjectExtent, line: number): JsonObject {
  let row: JsonObject;
  try {
    row = JSON.parse(text, extent.mayLoseDigits ? keepDigits : undefined);
  } catch (error) {
    const cause = messageOf(error)
      .replace(/\p{Cc}+/gu, " ")
      .replace(/ \(line \d+ column \d+\)/, "");
    throw new ContentError(`the object is not valid JSON (${cause}). Fix it.`, line);
  }
  if (countKeys(row) !== extent.keys) {
    throw new ContentError("an object has the same key twice, so one value would be lost. Rename one.", line);
  }
  return row;
}

/** Keeps as text a number that a double would change. */
export function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source;
  if (typeof value !== "number" || source === undefined) return value;
  if (/^-?\d+$/.test(source)) return Number.isSafeInteger(value) ? value : source;
  const digits = significantDigits(source);
  const printed = [String(value), value.toPrecision(Math.min(Math.max(digits.length, 1), 100))];
  return printed.some((form) => significantDigits(form) === digits) ? value : source;
}

function significantDigits(number: string): string {
  return /[1-9](\d*[1-9])?/.exec(number.replace(/e.*|\./gi, ""))?.[0] ?? "";
}

function countKeys(value: Json): number {
  if (typeof value !== "object" || value === null) return 0;
  const children = Object.values(value);
  let count = Array.isArray(value) ? 0 : children.length;
  for (const child of children) count += countKeys(child);
  return count;
}
