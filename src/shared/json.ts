export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** JSON that stays serialised, so that it passes through Redis and between processes unparsed. */
export type JsonText = string;

/** `undefined` for a text that is no JSON. */
export function parseJson(text: string, reviver?: Parameters<typeof JSON.parse>[1]): unknown {
  try {
    return JSON.parse(text, reviver);
  } catch {
    return undefined;
  }
}

/** `JSON.stringify` writes half of a surrogate pair as an escape, which Redis's Lua and strict servers refuse. */
export function wellFormedJson(value: object): string {
  const json = JSON.stringify(value);
  return json.includes("\\ud")
    ? json.replaceAll(/(\\\\)|\\ud[89a-f]../g, (_, slash?: string) => slash ?? "\uFFFD")
    : json;
}
