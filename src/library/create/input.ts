import { ERASED_INPUT } from "../../shared/erased.ts";
import { faultError, messageOf, UsageError } from "../../shared/errors.ts";
import type { JsonText } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { pageRows, readLabelledInput, readSourceRows } from "../../shared/store/runs/script/rows.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { type InputSpec, labelColumns, type Labels, readSpec } from "../../shared/store/runs/run-spec.ts";
import type { Staging } from "../../shared/store/runs/staging.ts";

const PAGE_ROWS = 2000;
const PAGE_CHARS = 1_000_000;

/** Keeps an erased row's place in a retry, since the log of tool calls knows rows by their indexes. */
const ERASED_ROW = {};

export type Rows = Iterable<object> | AsyncIterable<object>;

export interface InputChoice {
  /** Only the first this many rows. */
  limit?: number;
  /** Makes those rows a random sample, in their order. The same rows and `seed` give the same sample. */
  random?: boolean;
  seed?: string | number;
  /** The only columns that are stored or sent. */
  columns?: string[];
  /** Each field of a row's result, with the column that holds its right value. No script or model sees that column. */
  labels?: Labels;
}

export function rowText(row: object, number: number): string {
  let text: string;
  try {
    text = JSON.stringify(row);
  } catch (error) {
    throw new UsageError(`Row ${number} can't be stored as JSON: ${messageOf(error)}`);
  }
  if (text.length <= LIMITS.rowChars) return text;
  throw new UsageError(
    `Row ${number} has ${text.length} characters; the limit is ${LIMITS.rowChars}. Leave out its largest columns.`,
  );
}

export function noteColumns(found: Set<string>, row: unknown, number: number): void {
  if (Object.prototype.toString.call(row) !== "[object Object]") {
    throw new UsageError(`Row ${number} is not an object. Give each row as { column: value }.`);
  }
  for (const column of Object.keys(row as object)) found.add(column);
  if (found.size > LIMITS.columns)
    throw new UsageError(
      `By row ${number} the input has over ${LIMITS.columns} columns, which is the limit.`,
    );
}

export function checkColumns(wanted: string[], found: Set<string>): void {
  const missing = wanted.find((column) => !found.has(column));
  if (missing !== undefined)
    throw new UsageError(`The input has no column "${missing}". Its columns are: ${[...found].join(", ")}.`);
}

function pick(row: object, isKept: (column: string) => boolean): object {
  return Object.fromEntries(Object.entries(row).filter(([column]) => isKept(column)));
}

/** Stores rows a page at a time, with their label columns apart. */
class RowWriter {
  rows = 0;
  chars = 0;
  readonly #staging: Staging;
  readonly #hidden: string[];
  #storing: Promise<void> | undefined;
  #page = { rows: [] as JsonText[], labels: [] as JsonText[], sourceRows: [] as string[], chars: 0 };

  constructor(staging: Staging, hidden: string[]) {
    this.#staging = staging;
    this.#hidden = hidden;
  }

  get isFull(): boolean {
    return this.#page.rows.length >= PAGE_ROWS || this.#page.chars >= PAGE_CHARS;
  }

  add(whole: JsonText, sourceRow: number | undefined): void {
    let text = whole;
    if (this.#hidden.length > 0) {
      // From its JSON, so that a row's own toJSON can't bring a label back.
      const row = JSON.parse(whole) as object;
      if (whole !== ERASED_INPUT)
        text = JSON.stringify(pick(row, (column) => !this.#hidden.includes(column)));
      this.#page.labels.push(JSON.stringify(pick(row, (column) => this.#hidden.includes(column))));
    }
    this.#page.rows.push(text);
    if (sourceRow) this.#page.sourceRows.push(String(sourceRow));
    this.#page.chars += whole.length;
    this.rows++;
    this.chars += text.length;
  }

  /** Starts to store the page once the last one is stored, so that Redis works while the next is read. */
  async flush(): Promise<void> {
    await this.#storing;
    this.#storing = this.#storePage();
    this.#storing.catch(() => {});
  }

  async finish(): Promise<void> {
    await this.#storing;
    await this.#storePage();
  }

  /** Leaves no write under way, which could come after a refused input was discarded. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#storing?.catch(() => {});
  }

  async #storePage(): Promise<void> {
    const { rows, labels, sourceRows } = this.#page;
    this.#page = { rows: [], labels: [], sourceRows: [], chars: 0 };
    const start = this.rows - rows.length;
    if (rows.length > 0) await this.#staging.addRows(start, rows);
    if (labels.length > 0) await this.#staging.addRows(start, labels, "labels");
    if (sourceRows.length > 0) await this.#staging.addRows(start, sourceRows, "sourceRows");
  }
}

/** Refuses a choice that would silently do nothing. */
export function checkInputChoice({ rows, limit, random, seed, labels }: InputChoice & { rows?: Rows }): void {
  if (random && limit === undefined)
    throw faultError({ field: "limit", problem: "A random sample needs a size." }, "Add --limit ROWS.");
  if (seed !== undefined && !random)
    throw faultError({ field: "random", problem: "A seed chooses among random samples." }, "Add --random.");
  if (labels && !rows)
    throw faultError(
      { field: "labels", problem: "A label names a column, and there is no input." },
      "Add --input FILE.",
    );
}

/**
 * Stores the rows for a new run. It reads past the limit, so that the whole source is checked and counted. A retry's
 * source is still that of the run that it retries.
 */
export async function stageInput(
  staging: Staging,
  rows: Rows,
  { limit = Infinity, random, seed = 0, columns, labels, signal }: InputChoice & { signal?: AbortSignal },
  retried?: RunKeys,
): Promise<InputSpec> {
  const earlier = retried && (await readSpec(retried)).input;
  const earlierNumbers = earlier ? await readSourceRows(retried, 0, earlier.rows) : [];
  const hidden = labelColumns(labels);
  const isKept = (column: string): boolean => !columns || columns.includes(column) || hidden.includes(column);
  const found = new Set<string>();
  await using writer = new RowWriter(staging, hidden);
  await using sample = random
    ? await (await import("./random-sample.ts")).RandomSample.open(limit, seed)
    : undefined;

  const isVisible = (column: string): boolean => isKept(column) && !hidden.includes(column);
  let [sourceRows, erased] = [0, 0];
  let sourceChars = limit === Infinity ? undefined : 0;
  for await (const row of rows) {
    signal?.throwIfAborted();
    noteColumns(found, row, ++sourceRows);
    if (row === ERASED_ROW) erased++;
    if (sourceChars !== undefined)
      sourceChars += rowText(columns || labels ? pick(row, isVisible) : row, sourceRows).length;
    if (sample ? !sample.mayChoose(sourceRows) : sourceRows > limit) continue;
    const text = row === ERASED_ROW ? ERASED_INPUT : rowText(columns ? pick(row, isKept) : row, sourceRows);
    if (sample) await sample.add(sourceRows, text);
    else writer.add(text, earlierNumbers[sourceRows - 1]);
    if (writer.isFull) await writer.flush();
  }
  if (sourceRows > erased) checkColumns([...(columns ?? []), ...hidden], found);
  for await (const [number, text] of sample?.chosen() ?? []) {
    writer.add(text, earlierNumbers[number - 1] ?? number);
    if (writer.isFull) await writer.flush();
  }
  await writer.finish();

  if (earlier && earlier.sourceRows > earlier.rows) {
    sourceRows = earlier.sourceRows;
    // The other rows' length is known only with the earlier columns.
    sourceChars = columns ? undefined : earlier.sourceChars;
  }
  const visible = [...found].filter(isVisible);
  return {
    rows: writer.rows,
    sourceRows,
    chars: writer.chars,
    sourceChars,
    columns: visible,
    ...(labels && { labels }),
    ...(erased > 0 && { hasErased: true }),
  };
}

/** A stored run's rows with their labels, to start another from. */
export async function* storedRows(run: RunKeys, input: InputSpec): AsyncIterable<object> {
  const count = pageRows(input);
  for (let start = 0; start < input.rows; start += count) {
    for (const row of await readLabelledInput(run, start, count))
      yield row === ERASED_INPUT ? ERASED_ROW : (JSON.parse(row) as object);
  }
}
