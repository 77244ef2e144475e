// Catches `${row}` and `${promise}` before "[object Object]" is paid for. The words alone prove
// nothing, since a ticket may quote them, so the script must also have turned an object into text.
import { script, stop } from "./script.ts";

const MARK = "[object ";
/** A stack is slow to take, and a script may test the types of a million values. */
const STACKS_AT_A_TIME = 16;

/** By the text that was made. Each error has the place of the latest such conversion. */
const conversions = new Map<string, Error>();
/** The texts made since the latest row, answer or call. */
const fresh = new Set<string>();
let stacks = 0;
let latestData = "";
let dataHasMark = false;
/** The script has converted an object for some other purpose than a call. */
let hasOtherUse = false;

export function watchConversions(): void {
  const real = Object.getOwnPropertyDescriptors(Object.prototype).toString!.value as (
    this: unknown,
  ) => string;
  Object.defineProperty(Object.prototype, "toString", {
    value: function toString(this: unknown): string {
      const text = real.call(this);
      if (stacks++ < STACKS_AT_A_TIME || !fresh.has(text)) {
        conversions.set(text, new TypeError());
        fresh.add(text);
      }
      return text;
    },
  });
}

/** Call with each text that the script is given: its own code, a row or an answer. */
export function noteGivenText(text: string): void {
  const hasMark = text.includes(MARK);
  dataHasMark ||= hasMark;
  moveOn(hasMark ? text : "");
}

/** Ends the script, even if it catches the error, when `sent` holds an object that it has turned into text. */
export function checkConversions(sent: string, name: string): void {
  if (conversions.size === 0 || script.isFormat1) return;
  for (const [text, error] of conversions) {
    if (!sent.includes(text)) hasOtherUse ||= fresh.has(text);
    else if (!dataHasMark || (fresh.has(text) && !hasOtherUse && !latestData.includes(text))) {
      error.message = `${name} would hold "${text}". ${adviceOn(text)}`;
      stop(error);
    }
  }
  moveOn("");
}

function adviceOn(text: string): string {
  return text === "[object Promise]"
    ? "A promise was turned into text here. Await it first."
    : "An object was turned into text here. Use one of its fields, or JSON.stringify().";
}

function moveOn(data: string): void {
  latestData = data;
  if (stacks > 0) fresh.clear();
  stacks = 0;
}
