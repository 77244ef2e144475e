import { InvalidArgumentError, Option } from "commander";
import { parseLabel } from "../library/parse-label.ts";

function numberWhere(isValid: (value: number) => boolean, expected: string): (text: string) => number {
  return (text) => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (Number.isFinite(value) && isValid(value)) return value;
    throw new InvalidArgumentError(`Give ${expected}.`);
  };
}

export const positiveInteger = numberWhere(
  (value) => Number.isSafeInteger(value) && value > 0,
  "a whole number above 0",
);
export const wholeNumber = numberWhere(
  (value) => Number.isSafeInteger(value) && value >= 0,
  "a whole number",
);
export const positiveNumber = numberWhere((value) => value > 0, "a number above 0");
export const share = numberWhere((value) => value >= 0 && value <= 1, "a share from 0 to 1, such as 0.9");
export const seconds = numberWhere(
  (value) => value >= 0 && value <= 86_400,
  "a number of seconds, up to a day",
);
export const port = numberWhere(
  (value) => Number.isInteger(value) && value >= 0 && value <= 65_535,
  "a port from 0 to 65535",
);

export function list(text: string): string[] {
  return text.split(",").map((item) => item.trim());
}

function param(text: string, params: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Give NAME=VALUE, such as team=billing.");
  if (Object.hasOwn(params, name)) throw new InvalidArgumentError(`Give "${name}" only once.`);
  return { ...params, [name]: value };
}

/** For a flag that can be given several times. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function flag<Value>(
  name: string,
  description: string,
  parse?: (text: string, earlier: Value) => Value,
): Option {
  const option = new Option(name, description);
  return parse ? option.argParser(parse) : option;
}

export const CONFIG = flag("--config <file>", "the config file (default: taskyard.config.ts, .js or .mjs)");
export const JSON_OUTPUT = flag("--json", "print JSON");
export const OUT = flag("--out <file>", "write the results to a .jsonl, .csv or .xlsx file");
export const CONCURRENCY = flag(
  "--concurrency <n>",
  "the most tasks this process has in flight (default: 256)",
  positiveInteger,
);
export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"];
export const LOG_LEVEL = flag("--log-level <level>", "default: TASKYARD_LOG_LEVEL, or info").choices(
  LOG_LEVELS,
);
export const LABEL = flag(
  "--label <field=column>",
  "the column with the right value of this field of each result; repeatable",
  parseLabel,
);
export const PARAM = flag("--param <name=value>", "sets params.NAME in the script; repeatable", param);
export const NO_WORKER = flag("--no-worker", "leave the tasks to other workers");

/** For every command that drives a run. */
export const DRIVE_FLAGS = [
  OUT,
  flag("--max-tasks <n>", "pause after this many tasks", positiveInteger),
  flag("--max-cost <usd>", "pause before the run costs more than this", positiveNumber),
  flag("--max-failure-rate <share>", "pause when more of the latest paid rows fail (default: 0.5)", share),
  flag("--batch", "send the requests through the provider's batch API: half the price, within a day"),
  flag("--no-batch", "send a batch run's requests live"),
  CONCURRENCY,
  NO_WORKER,
  flag("--detach", "leave the run to taskyard serve, and return at once"),
  JSON_OUTPUT,
  CONFIG,
];

/** For every command that creates a run. */
export const NEW_RUN_FLAGS = [
  flag("--id <run>", "the new run's id: up to 128 letters, digits and . : @ + = _ -"),
  flag("--name <text>", "what to call it in lists"),
  flag("--limit <rows>", "take only the first rows; the whole file is still checked", positiveInteger),
  flag("--random", "make those rows a random sample"),
  flag("--seed <seed>", "draw another random sample"),
  flag("--columns <a,b>", "the only columns that are stored or sent", list),
  flag("--workspace <dir>", "a folder for the file tools; the run keeps a snapshot of it"),
  flag("--context <json>", "a JSON object that tools get as runtime.context"),
];

/** For every command that creates a run from scratch. */
export const INPUT_FLAGS = [
  flag("--input <file>", "the rows: CSV, TSV, JSON, JSON Lines or xlsx; - is standard input"),
  flag("--format <format>", "the input's format, if its name doesn't say").choices([
    "csv",
    "tsv",
    "json",
    "jsonl",
    "xlsx",
  ]),
  flag("--encoding <name>", "the input's encoding, such as windows-1252, shift_jis or utf-16le"),
  flag("--delimiter <char>", "what separates the input's cells, or tab (default: detected)"),
  flag("--header-row <n>", "the input's row that names the columns, counted from 1", positiveInteger),
  flag(
    "--footer-rows <n>",
    "how many of the input's last rows to leave out; 0 says that it has no footer",
    wholeNumber,
  ),
  flag("--sheet <name>", "the sheet of an xlsx input, by its name or its position from 1"),
  LABEL,
  flag("--reuse <run>", "take that run's matching successes; last is this script's latest runs"),
  flag("--simulate", "run against the simulator, and spend nothing"),
];
