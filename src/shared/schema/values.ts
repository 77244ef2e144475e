import type { Json, JsonObject } from "../json.ts";

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Copies by definition rather than assignment, so that `__proto__` stays an ordinary key. */
export function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Why parsed JSON can't be passed on as it was written. Safe to call before anything that recurses. */
export function shapeProblem(value: Json, maxDepth: number, depth = 0): string | undefined {
  if (value === Infinity || value === -Infinity) return "holds a number too large to represent";
  if (typeof value !== "object" || value === null) return undefined;
  if (depth === maxDepth) return `is nested more than ${maxDepth} levels deep`;
  for (const child of Object.values(value)) {
    const problem = shapeProblem(child, maxDepth, depth + 1);
    if (problem) return problem;
  }
  return undefined;
}

/** The same text for any two values that JSON Schema calls equal. */
export function canonicalText(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonicalText).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(
    ([key, child]) => `${JSON.stringify(key)}:${canonicalText(child)}`,
  );
  return `{${members.toSorted().join()}}`;
}
