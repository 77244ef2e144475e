import { clip } from "../../../shared/clip.ts";
import type { JsonText } from "../../../shared/json.ts";
import { LIMITS } from "../../../shared/limits.ts";
import { tagOf } from "./inspect.ts";
import { quoted } from "./wording.ts";

const { stringify } = JSON;

interface Ancestor {
  key: string;
  value: object;
  /** What is written in its place. */
  plain: object;
}

/** Like `JSON.stringify`, but it converts faithfully or refuses, by kind and path, what that would lose in silence. */
export function toJson(root: unknown, rootName: string, maxChars: number = LIMITS.resultChars): JsonText {
  const ancestors: Ancestor[] = [];
  let leastChars = 0;

  function refuse(key: string, what: string, advice: string): never {
    const path = ancestors.map(({ plain }, index) => step(plain, ancestors[index + 1]?.key ?? key)).join("");
    throw new TypeError(`${clip(rootName + path, 200)} is ${what}, which JSON can't hold. ${advice}`);
  }

  function requireRoom(chars: number): void {
    if (chars <= maxChars) return;
    throw new RangeError(
      `${rootName} is longer than the limit of ${maxChars} characters as JSON. Make it smaller.`,
    );
  }

  function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
    while (ancestors.length > 0 && ancestors.at(-1)!.plain !== this) ancestors.pop();
    // Counting as it goes stops a huge value before it is built.
    if (typeof value === "string") requireRoom((leastChars += value.length));
    if (typeof value === "bigint") return String(value);
    if (typeof value === "function") refuse(key, "a function", "Call it, or leave it out.");
    if (typeof value === "symbol") refuse(key, "a Symbol", "Use a string.");
    if (typeof value === "number" && !Number.isFinite(value))
      refuse(key, String(value), "Use null or a string.");
    if (value === null && this[key] instanceof Date) refuse(key, "an invalid Date", "Use null or a string.");
    return typeof value === "object" && value !== null ? enter(key, value) : value;
  }

  function enter(key: string, value: object): object {
    if (ancestors.some((ancestor) => ancestor.value === value)) {
      refuse(key, "part of a cycle", "Leave out the reference back.");
    }
    if (ancestors.length >= LIMITS.valueDepth) {
      throw new RangeError(
        `${rootName} is nested deeper than the limit of ${LIMITS.valueDepth} levels. Flatten it.`,
      );
    }
    const plain = plainFormOf(value);
    if (!plain) {
      const advice =
        value instanceof Promise ? "Await it first." : "Turn it into an array, object or string.";
      refuse(key, `a ${tagOf(value)}`, advice);
    }
    requireRoom((leastChars += Array.isArray(plain) ? 2 * plain.length : 2));
    ancestors.push({ key, value, plain });
    return plain;
  }

  const text = stringify(root, replace) ?? "null";
  requireRoom(text.length);
  return text;
}

function plainFormOf(value: object): object | undefined {
  if (Array.isArray(value) || tagOf(value) === "Object") return value;
  if (value instanceof Set) return [...value];
  if (value instanceof Map) {
    return [...value.keys()].every((key) => typeof key === "string") ? Object.fromEntries(value) : [...value];
  }
  return value instanceof Error
    ? { ...(value as object), name: value.name, message: value.message }
    : undefined;
}

function step(holder: object, key: string): string {
  if (Array.isArray(holder)) return `[${key}]`;
  return /^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${quoted(key)}]`;
}
