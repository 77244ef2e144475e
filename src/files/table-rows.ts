import type { Json, JsonObject } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { ContentError, quote, rowTooLong } from "./file-errors.ts";

/** One line of delimited text or one row of a sheet. */
export interface TableRecord {
  cells: string[];
  line: number;
}

interface Header extends TableRecord {
  /** Each name's positions: several where the header repeats it. */
  columns: [name: string, positions: number[]][];
  /** The position after the last named column. */
  width: number;
  unnamed: number[];
}

/** The most that JSON makes of one character, as in \u0000. */
const JSON_GROWTH = 6;
const NUMBER = /^-?\d+(\.\d+)?$/;

const isFilled = (cell: string | undefined): boolean => cell !== undefined && cell.trim() !== "";
export const isBlank = (cells: string[]): boolean => !cells.some(isFilled);

/**
 * Turns a table's records into rows. The header is the first record that isn't blank, or the one
 * on `headerLine`. A value is never dropped or put under a name that may not be its own.
 */
export class TableRows {
  /** A sheet leaves out empty cells, whereas a line of text has one for each column. */
  readonly #source: "text" | "sheet";
  readonly #headerLine: number | undefined;
  #header: Header | undefined;
  #hasRows = false;

  constructor(source: "text" | "sheet", headerLine: number | undefined) {
    this.#source = source;
    this.#headerLine = headerLine;
  }

  add(record: TableRecord): JsonObject | undefined {
    if (record.line < (this.#headerLine ?? 1) || isBlank(record.cells)) return undefined;
    if (!this.#header) {
      if (record.line > (this.#headerLine ?? Infinity)) throw this.#missingHeader();
      this.#header = toHeader(record);
      return undefined;
    }
    if (!this.#hasRows && this.#headerLine === undefined) checkIsHeader(this.#header, record);
    this.#checkFits(this.#header, record);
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

  #checkFits(header: Header, { cells, line }: TableRecord): void {
    const isWider = cells.length > header.width && cells.slice(header.width).some(isFilled);
    const mayBeTitle = !this.#hasRows && this.#headerLine === undefined;
    const titleAdvice = mayBeTitle
      ? ` If ${quote(header.cells.find(isFilled) ?? "")} is a title, say where the header is, such as --header-row ${line}.`
      : "";
    const isMiscounted = cells.length < header.width || (isWider && cells.length > header.cells.length);
    if (this.#source === "text" && isMiscounted) {
      const advice = isWider
        ? "Put quotes around a cell that holds the delimiter, or set --delimiter."
        : "Put quotes around a cell that holds a line break, add the missing cells, or remove the line.";
      throw new ContentError(
        `it has ${cells.length} ${cells.length === 1 ? "cell" : "cells"}, but the header on line ${header.line} has ${header.width}.${titleAdvice} ${advice}`,
        line,
      );
    }
    if (isWider || header.unnamed.some((position) => isFilled(cells[position]))) {
      const position = cells.findIndex((cell, at) => isFilled(cell) && !isFilled(header.cells[at]));
      throw new ContentError(
        `${quote(cells[position] ?? "")} is in column ${position + 1}, which has no name in the header.${titleAdvice} Name the column, or delete it.`,
        line,
      );
    }
    if (header.columns.length > 1 && header.cells.every((name, at) => name === cleanName(cells[at] ?? ""))) {
      throw new ContentError("it repeats the header, as when files are joined. Remove it.", line);
    }
  }
}

/** Spaces around a name are invisible in a spreadsheet. `trim` also removes a stray byte-order mark. */
const cleanName = (cell: string): string => cell.trim();

function toHeader({ cells, line }: TableRecord): Header {
  const names = cells.map(cleanName);
  const positions = Map.groupBy(names.keys(), (position) => names[position] ?? "");
  const unnamed = positions.get("") ?? [];
  positions.delete("");
  return { cells: names, line, columns: [...positions], width: names.findLastIndex(isFilled) + 1, unnamed };
}

function checkIsHeader(header: Header, first: TableRecord): void {
  const [name = ""] = header.cells;
  if (NUMBER.test(name) && NUMBER.test(first.cells[0] ?? "")) {
    throw new ContentError(
      `it starts with ${quote(name)}, which looks like data, not a column's name. Add a header, or confirm this one with --header-row ${header.line}.`,
      header.line,
    );
  }
}

function toRow({ columns }: Header, { cells, line }: TableRecord): JsonObject {
  const row: JsonObject = {};
  let chars = 0;
  for (const [name, positions] of columns) {
    for (const position of positions) chars += name.length + (cells[position]?.length ?? 0) + 2;
    const value: Json =
      positions.length === 1
        ? (cells[positions[0] ?? 0] ?? "")
        : positions.map((position) => cells[position] ?? "");
    if (name === "__proto__")
      Object.defineProperty(row, name, { value, enumerable: true, writable: true, configurable: true });
    else row[name] = value;
  }
  if (chars * JSON_GROWTH > LIMITS.rowChars && JSON.stringify(row).length > LIMITS.rowChars)
    throw rowTooLong(line);
  return row;
}
