import { clip } from "../../../shared/clip.ts";
import type { Command } from "../protocol.ts";
import { inspect } from "./inspect.ts";
import { emit, script } from "./script.ts";

type Level = Extract<Command, { type: "log" }>["level"];

const LINE_CHARS = 20_000;
const SCRIPT_CHARS = 1024 * 1024;
/** What a line counts for at least, so that empty lines are bounded too. */
const LEAST_LINE_CHARS = 20;

function logger(level: Level): (...values: unknown[]) => void {
  return (...values) => {
    if (script.loggedChars > SCRIPT_CHARS) return;
    const text = clip(format(values), LINE_CHARS);
    script.loggedChars += Math.max(text.length, LEAST_LINE_CHARS);
    if (script.loggedChars <= SCRIPT_CHARS) emit({ type: "log", level, text });
    else
      emit({
        type: "log",
        level: "warn",
        text: `Console output passed ${SCRIPT_CHARS} characters. The rest is dropped.`,
      });
  };
}

function format([first, ...rest]: unknown[]): string {
  const head = inspect(first);
  const filled = head.replace(/%[sdifoOj]/g, (mark) =>
    typeof first === "string" && rest.length > 0 ? inspect(rest.shift()) : mark,
  );
  return [filled, ...rest.map(inspect)].join(" ");
}

const log = logger("log");
const error = logger("error");

/** V8's own console has the other methods, which do nothing. */
export const scriptConsole = Object.assign(console, {
  log: (...values: unknown[]) => log(...(values.length > 0 ? values : [""])),
  info: logger("info"),
  debug: logger("debug"),
  warn: logger("warn"),
  error,
  trace: error,
  dir: (value: unknown) => log(value),
  table: (value: unknown) => log(value),
  assert(holds: unknown, ...values: unknown[]) {
    if (!holds) error("Assertion failed", ...values);
  },
});
