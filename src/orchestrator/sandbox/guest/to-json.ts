import type { JsonText } from "../../../shared/json.ts";
import { LIMITS } from "../../../shared/limits.ts";
import { kindOf } from "./inspect.ts";
import { cut, quoted } from "./wording.ts";

const { stringify } = JSON;

/** Like `JSON.stringify`, but it converts faithfully or refuses, by kind and path, what that would lose in silence. */
export function toJson(root: unknown, rootName: string, maxChars: number = LIMITS.resultChars): JsonText {
  const ancestors: object[] = [];
  const path: (string | number)[] = [];
  let chars = 0;

  function refuse(what: string, advice: string): never {
    throw new TypeError(
      `${cut(rootName + path.map(step).join(""), 200)} is ${what}, which JSON can't hold. ${advice}`,
    );
  }

  function counted(text: string): string {
    chars += text.length;
    if (chars <= maxChars) return text;
    throw new RangeError(
      `${rootName} is longer than the limit of ${maxChars} characters as JSON. Make it smaller.`,
    );
  }

  function write(value: unknown): string {
    if (value === undefined || value === null) return counted("null");
    if (typeof value === "object") return writeObject(value);
    if (typeof value === "bigint") return counted(`"${value}"`);
    if (typeof value === "function") refuse("a function", "Call it, or leave it out.");
    if (typeof value === "symbol") refuse("a Symbol", "Use a string.");
    if (typeof value === "number" && !Number.isFinite(value)) refuse(String(value), "Use null or a string.");
    return counted(stringify(value));
  }

  function writeObject(value: object): string {
    if (ancestors.includes(value)) refuse("part of a cycle", "Leave out the reference back.");
    if (ancestors.length >= LIMITS.valueDepth) {
      throw new RangeError(
        `${rootName} is nested deeper than the limit of ${LIMITS.valueDepth} levels. Flatten it.`,
      );
    }
    ancestors.push(value);
    const plain = plainFormOf(value);
    let text = "";
    if (Array.isArray(plain)) {
      for (let index = 0; index < plain.length; index++)
        text += counted(text ? "," : "") + writeAt(index, plain[index]);
      text = counted("[") + text + counted("]");
    } else if (typeof plain === "object" && plain !== null) {
      for (const key of Object.keys(plain)) {
        const item = (plain as Record<string, unknown>)[key];
        if (item !== undefined) text += counted(`${text ? "," : ""}${stringify(key)}:`) + writeAt(key, item);
      }
      text = counted("{") + text + counted("}");
    } else text = write(plain);
    ancestors.pop();
    return text;
  }

  function writeAt(key: string | number, value: unknown): string {
    path.push(key);
    const text = write(value);
    path.pop();
    return text;
  }

  function plainFormOf(value: object): unknown {
    if (value instanceof Date && Number.isNaN(value.getTime()))
      refuse("an invalid Date", "Use null or a string.");
    const { toJSON } = value as { toJSON?: unknown };
    if (typeof toJSON === "function") return toJSON.call(value);
    if (Array.isArray(value)) return value;
    const kind = kindOf(value);
    if (kind === "Object") return value;
    if (value instanceof Set) return [...value];
    if (value instanceof Map) return [...value.keys()].every(isText) ? Object.fromEntries(value) : [...value];
    if (value instanceof Error) return { ...(value as object), name: value.name, message: value.message };
    return refuse(
      `a ${kind}`,
      kind === "Promise" ? "Await it first." : "Turn it into an array, object or string.",
    );
  }

  return write(root);
}

function isText(key: unknown): boolean {
  return typeof key === "string";
}

function step(key: string | number): string {
  if (typeof key === "number") return `[${key}]`;
  return /^[a-z_$][\w$]*$/i.test(key) ? `.${key}` : `[${quoted(key)}]`;
}
