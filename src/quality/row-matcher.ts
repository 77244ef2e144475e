import type { JsonObject } from "../shared/json.ts";
import { canonicalText } from "../shared/schema/values.ts";
import { mix } from "./mix.ts";

export const NO_ROW = -1;

/** 64 bits, whatever the order of the columns. A cryptographic hash would double the time of a comparison. */
function hashRow(row: JsonObject, ignored: ReadonlySet<string>): [high: number, low: number] {
  let [highSum, lowSum] = [0, 0];
  for (const column of Object.keys(row)) {
    if (ignored.has(column)) continue;
    const cell = row[column]!;
    let [high, low] = [0x811c9dc5, 0x9e3779b9];
    for (const text of [column, typeof cell === "string" ? cell : canonicalText(cell)]) {
      for (let at = 0; at < text.length; at++) {
        const code = text.charCodeAt(at);
        high = Math.imul(high ^ code, 0x01000193);
        low = Math.imul(low ^ code, 0x5bd1e995);
        low ^= low >>> 15;
      }
      high = mix(high ^ text.length) | 0;
      low = mix(low ^ text.length) | 0;
    }
    highSum = (highSum + high) | 0;
    lowSum = (lowSum + low) | 0;
  }
  return [highSum, lowSum];
}

/** Finds a row by its content, and identical rows in order. It is a chained hash table of 16 bytes a row. */
export class RowMatcher {
  readonly #ignored: ReadonlySet<string>;
  readonly #high: Int32Array;
  readonly #low: Int32Array;
  readonly #next: Int32Array;
  readonly #first: Int32Array;
  readonly #last: Int32Array;

  /** Columns in `ignored` have no part in a match. */
  constructor(rows: number, ignored: Iterable<string>) {
    this.#ignored = new Set(ignored);
    this.#high = new Int32Array(rows);
    this.#low = new Int32Array(rows);
    this.#next = new Int32Array(rows).fill(NO_ROW);
    this.#first = new Int32Array(Math.floor(rows / 2) + 1).fill(NO_ROW);
    this.#last = new Int32Array(this.#first.length);
  }

  /** Rows are added in order, and before any is taken. */
  add(index: number, row: JsonObject): void {
    const [high, low] = hashRow(row, this.#ignored);
    const bucket = (low >>> 0) % this.#first.length;
    this.#high[index] = high;
    this.#low[index] = low;
    if (this.#first[bucket] === NO_ROW) this.#first[bucket] = index;
    else this.#next[this.#last[bucket]!] = index;
    this.#last[bucket] = index;
  }

  /** The index of the first such row that has not been taken yet. */
  take(row: JsonObject): number | undefined {
    const [high, low] = hashRow(row, this.#ignored);
    const bucket = (low >>> 0) % this.#first.length;
    for (let before = NO_ROW, at = this.#first[bucket]!; at !== NO_ROW; before = at, at = this.#next[at]!) {
      if (this.#high[at] !== high || this.#low[at] !== low) continue;
      if (before === NO_ROW) this.#first[bucket] = this.#next[at]!;
      else this.#next[before] = this.#next[at]!;
      return at;
    }
    return undefined;
  }
}
