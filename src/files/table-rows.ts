import type { Json, JsonObject } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { ContentError, rowTooLong } from "./file-errors.ts";
import {
  checkFits,
  checkIsHeader,
  type Header,
  isBlank,
  isFilled,
  type TableRecord,
  type TableSource,
  toHeader,
} from "./table-header.ts";

/** The most that JSON makes of one character, as in \u0000. */
const JSON_GROWTH = 6;

/**
 * Turns a table's records into rows. The header is the first record that isn't blank, or the one
 * on `headerLine`. A value is never dropped or put under a name that may not be its own.
 */
export class TableRows {
  readonly #source: TableSource;
  readonly #headerLine: number | undefined;
  #header: Header | undefined;
  #hasRows = false;

  constructor(source: TableSource, headerLine: number | undefined) {
    this.#source = source;
    this.#headerLine = headerLine;
  }

  add(record: TableRecord): JsonObject | undefined {
    if (record.line < (this.#headerLine ?? 1) || isBlank(record.cells)) return undefined;
    if (!this.#header) {
      if (record.line > (this.#headerLine ?? Infinity)) throw this.#missingHeader();
      this.#header = toHeader(record, this.#source, this.#headerLine !== undefined);
      return undefined;
    }
    if (!this.#hasRows) checkIsHeader(this.#header, record);
    checkFits(this.#header, record, !this.#hasRows);
    this.#hasRows = true;
    return toRow(this.#header, record);
  }

  finish(): void {
    if (!this.#header) throw this.#missingHeader();
  }

  #missingHeader(): ContentError {
    return this.#headerLine === undefined
      ? new ContentError("it is empty. It needs a header that names its columns, then the rows.")
      : new ContentError("there is no header here. Check --header-row.", this.#headerLine);
  }
}

function toRow(header: Header, { cells, line }: TableRecord): JsonObject {
  const row: JsonObject = {};
  let chars = 0;
  for (const [name, positions] of header.columns) {
    const values = positions.map((position) => cells[position] ?? "");
    for (const value of values) chars += name.length + value.length + 2;
    setOwn(row, name, values.length === 1 ? (values[0] ?? "") : values);
  }
  for (let position = 0; position < cells.length; position++) {
    const cell = cells[position] ?? "";
    if (header.cells[position] || !isFilled(cell)) continue;
    let name = `column${position + 1}`;
    while (Object.hasOwn(row, name)) name += "_";
    row[name] = cell;
    chars += name.length + cell.length;
  }
  const mayBeTooLong = chars * JSON_GROWTH > LIMITS.rowChars;
  if (mayBeTooLong && JSON.stringify(row).length > LIMITS.rowChars) throw rowTooLong(line);
  return row;
}

/** Assigning to `__proto__` would set the prototype. */
function setOwn(row: JsonObject, name: string, value: Json): void {
  if (name !== "__proto__") row[name] = value;
  else Object.defineProperty(row, name, { value, enumerable: true, writable: true, configurable: true });
}
