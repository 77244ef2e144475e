import type { Json } from "../shared/json.ts";

const MARK = "[simulated]";
const EXCERPT_CHARS = 60;

export function textAnswer(message: string): string {
  return `${MARK} A model's answer to "${excerpt(message)}" would be here.`;
}

/** Rewrites each string of `answer` as readable text marked as simulated, wherever it then stays valid. */
export function markStrings(answer: Json, message: string, isValid: (answer: Json) => boolean): Json {
  const root = { answer };
  const about = excerpt(message);

  function visit(holder: object, name: string, position: string): void {
    for (const [key, value] of Object.entries(holder)) {
      const [label, place] = Array.isArray(holder)
        ? [name, `${position} ${Number(key) + 1}`]
        : [key, position];
      if (value instanceof Object) visit(value, label, place);
      if (typeof value !== "string") continue;
      const short = `${MARK} ${label}${place}`;
      const full = place ? short : `${short} for "${about}"`;
      // The first that fits stays. The generated value has a length that is allowed, and is the last resort.
      for (const text of [full, short, MARK + place, full.padEnd(value.length, " ."), value]) {
        Reflect.set(holder, key, text);
        if (text === value || isValid(root.answer)) break;
      }
    }
  }

  visit(root, "answer", "");
  return root.answer;
}

function excerpt(message: string): string {
  const line = message.trim().replaceAll(/\s+/g, " ");
  return line.length > EXCERPT_CHARS ? `${line.slice(0, EXCERPT_CHARS).toWellFormed()}…` : line;
}
