import { readFileSync } from "node:fs";

const INCLUDE = /^-- include (\S+)$/gm;

/** The source of `lua/NAME.lua`, with each `-- include OTHER` line replaced by that file. */
export function luaSource(name: string): string {
  const source = readFileSync(new URL(`lua/${name}.lua`, import.meta.url), "utf8");
  return source.replace(INCLUDE, (_, included: string) => luaSource(included));
}

/** JSON for a script to decode. Redis's decoder refuses half of a surrogate pair, as in a message cut short. */
export function luaJson(value: object): string {
  return JSON.stringify(value, (_, each: unknown) => (typeof each === "string" ? each.toWellFormed() : each));
}
