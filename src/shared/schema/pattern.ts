import { createRequire } from "node:module";
import type * as Re2 from "re2js";

const require = createRequire(import.meta.url);

/** RE2's `\s` and `.` treat these characters differently from JavaScript's. */
const DISPUTED_SPACE = /[^\S \t\n\f]/;
/** Empty classes and POSIX classes parse in both engines, with different meanings. */
const DISPUTED_SYNTAX = /\[\^?\]|\[:/;

/**
 * Matches in linear time with RE2 wherever it agrees with JavaScript. The rest, such as lookahead,
 * runs on JavaScript's engine, where the validator's time limit stops endless backtracking.
 */
export function compilePattern(source: string): { test(text: string): boolean; toString(): string } {
  const native = nativePattern(source);
  const linear = DISPUTED_SYNTAX.test(source) ? undefined : linearPattern(source);
  return {
    test: (text) => (linear && !DISPUTED_SPACE.test(text) ? linear.test(text) : native.test(text)),
    // ajv shares patterns by this text.
    toString: () => source,
  };
}

function nativePattern(source: string): RegExp {
  try {
    return new RegExp(source, "u");
  } catch {
    // Unicode mode refuses harmless escapes that people write, such as `\-`.
    return new RegExp(source);
  }
}

function linearPattern(source: string): Re2.RE2JS | undefined {
  const { RE2JS }: typeof Re2 = require("re2js");
  try {
    return RE2JS.compile(RE2JS.translateRegExp(source));
  } catch {
    return undefined;
  }
}
