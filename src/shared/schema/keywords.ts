import type { FuncKeywordDefinition } from "ajv";
import type { Json } from "../json.ts";
import { canonicalText } from "./values.ts";

function oneOf(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(canonicalText));
  return (value) => texts.has(canonicalText(value));
}

function isMultiple(value: number, step: number): boolean {
  if (Number.isInteger(step)) return value % step === 0;
  const quotient = value / step;
  return Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * Math.abs(quotient);
}

/**
 * These replace ajv's own, which refuse an empty `enum`, misjudge the equality of objects with a
 * `constructor` key, and deny that 19.99 is a multiple of 0.01.
 */
export const EXACT_KEYWORDS: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: "enum", errors: false, compile: oneOf },
  { keyword: "const", errors: false, compile: (allowed: Json) => oneOf([allowed]) },
  {
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    validate: (unique: boolean, items: Json[]) =>
      !unique || new Set(items.map(canonicalText)).size === items.length,
  },
  {
    keyword: "multipleOf",
    type: "number",
    errors: false,
    validate: (step: number, value: number) => isMultiple(value, step),
  },
];
