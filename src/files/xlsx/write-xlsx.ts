import { PassThrough, Readable } from "node:stream";
import { ZipFile } from "yazl";
import { ContentError } from "../file-errors.ts";
import type { ResultSource, WriteCounts } from "../result-source.ts";
import { type Cell, type ResultTable, toTable } from "../result-table.ts";
import { escapeText } from "./cell-text.ts";
import { FIXED_PARTS, SHEET_NAMESPACE, SHEET_PART, STYLES, XML_DECLARATION } from "./fixed-parts.ts";
import { columnName, SHEET_LIMITS } from "./sheet-grid.ts";

/** Excel rounds a number to 15 digits, so a longer whole one is written as text. */
const LARGEST_EXACT_NUMBER = 999_999_999_999_999;

export async function* encodeXlsx(source: ResultSource, counts: WriteCounts): AsyncGenerator<Uint8Array> {
  const table = await toTable(source);
  if (table.rowCount >= SHEET_LIMITS.rows || table.header.length > SHEET_LIMITS.columns) {
    throw new ContentError(
      `${table.rowCount} rows of ${table.header.length} columns don't fit in a sheet. Export the run as .csv or .jsonl.`,
    );
  }
  const zip = new ZipFile();
  const bytes = zip.outputStream.pipe(new PassThrough());
  const sheet = Readable.from(sheetXml(table, counts), { objectMode: false });
  sheet.on("error", (error) => bytes.destroy(error));
  zip.on("error", (error: Error) => bytes.destroy(error));
  for (const [part, xml] of Object.entries(FIXED_PARTS))
    zip.addBuffer(Buffer.from(XML_DECLARATION + xml), part);
  zip.addReadStream(sheet, SHEET_PART, { compressionLevel: 3 });
  zip.end();
  try {
    yield* bytes;
  } finally {
    sheet.destroy();
  }
}

/** Strings are inline, since a shared table would hold all the text in memory. */
async function* sheetXml(table: ResultTable, counts: WriteCounts): AsyncGenerator<string> {
  const columns = table.header.map((_, position) => columnName(position));
  const rowXml = (cells: Cell[], row: number, style: number): string => {
    const xml = cells.map((cell, at) => cellXml(fitCell(cell, counts), `${columns[at]}${row}`, style));
    return `<row r="${row}">${xml.join("")}</row>`;
  };
  const range = `A1:${columns.at(-1)}${table.rowCount + 1}`;
  yield `${XML_DECLARATION}<worksheet xmlns="${SHEET_NAMESPACE}"><dimension ref="${range}"/>`;
  yield '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>';
  yield `<cols><col min="1" max="${columns.length}" width="24" customWidth="1"/></cols>`;
  yield `<sheetData>${rowXml(table.header, 1, STYLES.header)}`;
  for await (const page of table.pages()) {
    yield page.map((cells) => rowXml(cells, ++counts.count + 1, STYLES.text)).join("");
  }
  yield "</sheetData></worksheet>";
}

function fitCell(cell: Cell, counts: WriteCounts): Cell {
  if (typeof cell !== "string" || cell.length <= SHEET_LIMITS.cellChars) return cell;
  counts.cutCells++;
  const mark = `… [cut from ${cell.length} characters]`;
  return cell.slice(0, SHEET_LIMITS.cellChars - mark.length).replace(/[\uD800-\uDBFF]$/, "") + mark;
}

function cellXml(cell: Cell, reference: string, style: number): string {
  if (cell === "") return "";
  if (typeof cell === "boolean") return `<c r="${reference}" t="b"><v>${Number(cell)}</v></c>`;
  if (typeof cell === "number" && Math.abs(cell) <= LARGEST_EXACT_NUMBER)
    return `<c r="${reference}"><v>${cell}</v></c>`;
  return `<c r="${reference}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escapeText(String(cell))}</t></is></c>`;
}
