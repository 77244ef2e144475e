// Catches a misspelt column before it becomes thousands of failed rows, or paid prompts that say
// "undefined". A row's prototype sees only reads of names that the row lacks, so the rest cost nothing.
import type { JsonText } from "../../../shared/json.ts";
import type { Reads } from "../syntax.ts";
import { noteGivenText } from "./conversions.ts";
import { fail, stop } from "./script.ts";
import { listOf, quoted } from "./wording.ts";

/** The language itself looks for these. */
const PROBES = ["then", "toJSON"];
const WORD = "undefined";
const { parse } = JSON;

type Mistake = (name: string) => Error;

let columns = new Set<string>();
let columnsBySpelling = new Map<string, string>();
const named = new Set<string>();
const optional = new Set<string>();
let wordsInScript = 0;
let latestValue: JsonText = "";
let dataHasWord = false;
/** The latest read of a name that is no column or parameter, and that the script has no fallback for. */
let miss: { name: string; row: unknown; isFresh: boolean; mistake: Mistake } | undefined;

export function setColumns(names: string[]): void {
  columns = new Set(names);
  columnsBySpelling = new Map(names.map((name) => [spellingOf(name), name]));
}

export function noteScript(reads: Reads): void {
  for (const name of reads.named) named.add(name);
  for (const name of reads.optional) optional.add(name);
  wordsInScript = reads.undefinedWords;
  miss = undefined;
}

/** Data may itself say "undefined". Once the script has seen such data, an earlier missed read proves nothing. */
export function noteData(text: JsonText): void {
  noteGivenText(text);
  latestValue = text;
  dataHasWord ||= text.includes(WORD);
  if (dataHasWord) miss = undefined;
  else if (miss) miss.isFresh = false;
}

export function noteMissing(name: string, row: unknown, mistake: Mistake): void {
  if (!optional.has(name) && !PROBES.includes(name)) miss = { name, row, isFresh: true, mistake };
}

const rowPrototype: object = new Proxy(
  {},
  {
    get(target, name, row) {
      if (typeof name === "symbol" || name in target) return Reflect.get(target, name, row);
      if (columns.has(name) || PROBES.includes(name)) return undefined;
      const meant = columnsBySpelling.get(spellingOf(name));
      // `row.text ?? row.Text` is deliberate.
      if (meant !== undefined && !(optional.has(name) && named.has(meant))) stop(noColumn(name));
      noteMissing(name, row, noColumn);
      return undefined;
    },
  },
);

export function parseRow(text: JsonText): unknown {
  noteData(text);
  latestValue = "";
  return asRow(parse(text));
}

export function asRow(row: unknown): unknown {
  return typeof row === "object" && row !== null && !Array.isArray(row)
    ? Object.setPrototypeOf(row, rowPrototype)
    : row;
}

export function checkDescription(description: unknown): void {
  if (!miss) return;
  if (description === undefined) stop(miss.mistake(miss.name));
  if (typeof description !== "string" || !description.includes(WORD)) return;
  const isInData = dataHasWord && (latestValue.includes(WORD) || JSON.stringify(miss.row).includes(WORD));

  if (!isInData && countWord(description) > wordsInScript) stop(miss.mistake(miss.name));
}

/** `row.body.trim()` would throw on every row. */
export function checkRowError(error: unknown): void {
  if (miss?.isFresh && error instanceof TypeError && error.message.includes(WORD)) {
    fail(Object.assign(miss.mistake(miss.name), { stack: error.stack }));
  }
}

function noColumn(name: string): Error {
  const meant = columnsBySpelling.get(spellingOf(name));
  const advice = meant === undefined ? "" : ` Did you mean ${quoted(meant)}?`;
  return new ReferenceError(
    `The input has no column ${quoted(name)}.${advice} Its columns are: ${listOf([...columns])}.`,
  );
}

function spellingOf(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/(?<=.)[\s_-]+/g, "")
    .trim();
}

function countWord(text: string): number {
  return text.split(WORD).length - 1;
}
