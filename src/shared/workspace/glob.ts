import { RE2JS } from "re2js";
import { LIMITS } from "../limits.ts";

const TOKEN = /(?<=^|[/{,])\*\*(?:\/|$|(?=[,}]))|\*+|\[[!^]?[^\]/]+\]|\\?./gsu;

function translate(pattern: string): string {
  let openBraces = 0;
  return pattern.replace(TOKEN, (token, at: number) => {
    if (token === "**/") return "(?:[^/]+/)*";
    if (token === "**" && /^$|[/{,]/.test(pattern.charAt(at - 1))) return ".*";
    if (token.startsWith("*")) return "[^/]*";
    if (token === "?") return "[^/]";
    if (token === "{") return (openBraces++, "(?:");
    if (token === "}" && openBraces > 0) return (openBraces--, ")");
    if (token === "," && openBraces > 0) return "|";
    if (!/^\[.+\]$/.test(token)) return RE2JS.quote(token.replace(/^\\(?=.)/, ""));
    // Frameworks name folders like `[id]`, so brackets also match themselves.
    const set = token.slice(1, -1).replaceAll(/[\\[]/g, "\\$&");
    return `(?:${/^[!^]/.test(set) ? `[^${set.slice(1)}/]` : `[${set}]`}|${RE2JS.quote(token)})`;
  });
}

/** Matches relative paths in linear time, which libraries that compile to JavaScript's regular expressions don't. */
export function globMatcher(pattern: string): (path: string) => boolean {
  if (pattern.length > LIMITS.pathChars)
    throw new Error(`A pattern may have up to ${LIMITS.pathChars} characters.`);
  try {
    const compiled = RE2JS.compile(translate(pattern.replace(/^\.?\//, "")));
    return (path) => compiled.testExact(path);
  } catch {
    throw new Error(`${JSON.stringify(pattern)} is not a glob pattern. Check its braces and brackets.`);
  }
}
