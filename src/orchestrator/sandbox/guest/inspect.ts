import { clip } from "../../../shared/clip.ts";

const DEPTH = 6;
const ITEMS = 100;
const CHARS = 10_000;
/** Taken before `watchConversions` replaces it. */
const objectToString = Reflect.get(Object.prototype, "toString") as (this: unknown) => string;

/** "Object", "Promise", "RegExp" and so on. */
export function tagOf(value: unknown): string {
  const tag = objectToString.call(value);
  return tag === "[object Object]" ? "Object" : tag.slice("[object ".length, -1);
}

/** Any value on one line, for a reader. A string stays as it is. */
export function inspect(root: unknown): string {
  let chars = 0;

  function show(value: unknown, ancestors: object[]): string {
    if (typeof value === "object" && value !== null) return showObject(value, ancestors);
    const text = showScalar(value);
    chars += text.length;
    return text;
  }

  function showObject(value: object, ancestors: object[]): string {
    const kind = tagOf(value);
    chars += kind.length;
    if (ancestors.includes(value)) return "[Circular]";
    if (ancestors.length >= DEPTH) return `[${kind}]`;
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (value instanceof RegExp) return String(value);
    const inner = (item: unknown) => show(item, [...ancestors, value]);
    if (Array.isArray(value)) return `[${list(value, inner)}]`;
    if (value instanceof Set) return `Set {${list([...value], inner)}}`;
    if (value instanceof Map)
      return `Map {${list([...value], ([key, item]) => `${inner(key)} => ${inner(item)}`)}}`;
    const fields = list(Object.entries(value), ([key, item]) => `${showKey(key)}: ${inner(item)}`);
    if (value instanceof Error) return fields ? `${String(value)} {${fields}}` : String(value);
    return kind === "Object" ? `{${fields}}` : `${kind} {${fields}}`;
  }

  function list<Item>(items: Item[], showItem: (item: Item) => string): string {
    const shown: string[] = [];
    while (shown.length < Math.min(items.length, ITEMS) && chars < CHARS)
      shown.push(showItem(items[shown.length]!));
    if (shown.length < items.length) shown.push(`… ${items.length - shown.length} more`);
    return shown.length > 0 ? ` ${shown.join(", ")} ` : "";
  }

  return typeof root === "string" ? root : show(root, []);
}

function showScalar(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(clip(value, CHARS));
  if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
  return typeof value === "bigint" ? `${value}n` : String(value);
}

function showKey(key: string): string {
  return /^[\w$]+$/.test(key) ? key : JSON.stringify(key);
}
