import { ContentError } from "../file-errors.ts";
import type { TableRecord } from "../table-header.ts";
import { StringItem, unescapeText } from "./cell-text.ts";
import { numberPrinter } from "./number-text.ts";
import { type Attributes, notAWorkbook, type Package, type XmlVisitor } from "./package.ts";
import { columnName, columnPosition, SHEET_LIMITS } from "./sheet-grid.ts";
import type { Sheet, Workbook } from "./workbook.ts";

/** Streams a sheet's rows in batches, every cell as text. */
export async function* sheetRecords(
  archive: Package,
  workbook: Workbook,
  sheet: Sheet,
): AsyncGenerator<TableRecord[]> {
  const visitor = new SheetVisitor(workbook);
  for await (const _ of archive.scan(sheet.part, visitor)) yield visitor.records.splice(0);
}

class SheetVisitor implements XmlVisitor {
  readonly records: TableRecord[] = [];
  readonly #workbook: Workbook;
  readonly #printers: ((stored: string) => string)[] = [];
  readonly #inline = new StringItem();
  #record: TableRecord = { cells: [], line: 0 };
  #cell: Attributes = {};
  #stored: string | undefined;
  #hasFormula = false;

  constructor(workbook: Workbook) {
    this.#workbook = workbook;
  }

  open(name: string, attributes: Attributes): void {
    if (name === "row") this.#record = { cells: [], line: Number(attributes.r ?? this.#record.line + 1) };
    else if (name === "c") {
      this.#cell = attributes;
      this.#stored = undefined;
      this.#hasFormula = false;
    } else if (name === "f") this.#hasFormula = true;
    else this.#inline.open(name);
  }

  close(name: string, text: string): void {
    if (name === "v") this.#stored = text;
    else if (name === "is") this.#stored = this.#inline.take();
    else if (name === "c") this.#addCell();
    else if (name === "row") this.records.push(this.#record);
    else this.#inline.close(name, text);
  }

  #addCell(): void {
    const { cells, line } = this.#record;
    const position = this.#cell.r === undefined ? cells.length : columnPosition(this.#cell.r);
    if (position < 0 || position >= SHEET_LIMITS.columns) throw notAWorkbook("a cell is outside the sheet");
    const isCalculated = this.#cell.t === "str" ? this.#stored !== undefined : Boolean(this.#stored);
    if (this.#hasFormula && !isCalculated) {
      throw new ContentError(
        `the formula in ${columnName(position)}${line} has no saved value. Open the file in a spreadsheet program and save it again.`,
        line,
      );
    }
    while (cells.length < position) cells.push("");
    cells[position] = this.#stored ? this.#textOf(this.#stored) : "";
  }

  #textOf(stored: string): string {
    const { strings, formats, countsFrom1904 } = this.#workbook;
    switch (this.#cell.t ?? "n") {
      case "s": {
        const string = strings[Number(stored)];
        if (string === undefined) throw notAWorkbook("a cell's text is missing");
        return string;
      }
      case "n": {
        const style = Number(this.#cell.s ?? 0);
        return (this.#printers[style] ??= numberPrinter(formats[style] ?? "General", countsFrom1904))(stored);
      }
      case "b":
        return stored === "1" || stored === "true" ? "TRUE" : "FALSE";
      case "str":
        return unescapeText(stored);
      default:
        return stored;
    }
  }
}
