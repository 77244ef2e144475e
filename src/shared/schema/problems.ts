import type { ErrorObject } from "ajv";
import { startOf } from "../clip.ts";

const MAX_PROBLEMS = 8;
const MAX_ERRORS_READ = 100;
const MAX_FOUND_CHARS = 80;
const MAX_PROBLEM_CHARS = 1000;

/** ajv's errors as one bounded line: for each, the place, the rule and what is allowed. */
export function describeErrors(errors: ErrorObject[]): string {
  const problems = [...new Set(errors.slice(0, MAX_ERRORS_READ).map(describeError))];
  const shown = problems.slice(0, MAX_PROBLEMS).join("; ");
  return problems.length > MAX_PROBLEMS ? `${shown}; and more` : shown;
}

function describeError(error: ErrorObject): string {
  const place = cut(error.instancePath, MAX_PROBLEM_CHARS / 4) || "the top level";
  const isScalar = typeof error.data !== "object" || error.data === null;
  const found = isScalar ? ` (found ${cut(JSON.stringify(error.data), MAX_FOUND_CHARS)})` : "";
  return cut(`${place} ${ruleOf(error)}`, MAX_PROBLEM_CHARS) + found;
}

function ruleOf({ keyword, schema, params, message }: ErrorObject): string {
  switch (keyword) {
    case "enum":
      return `must be one of ${JSON.stringify(schema)}`;
    case "const":
      return `must be ${JSON.stringify(schema)}`;
    case "multipleOf":
      return `must be a multiple of ${JSON.stringify(schema)}`;
    case "uniqueItems":
      return "must not repeat an item";
    case "additionalProperties":
    case "unevaluatedProperties":
      return `must not have the property ${JSON.stringify(params.additionalProperty ?? params.unevaluatedProperty)}`;
    case "false schema":
      return "is not allowed";
    default:
      return message ?? `breaks the rule "${keyword}"`;
  }
}

function cut(text: string, maxChars: number): string {
  return text.length > maxChars ? `${startOf(text, maxChars)}…` : text;
}
