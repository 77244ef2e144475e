import Papa from "papaparse";
import { countLines } from "./decode-text.ts";
import type { TableRecord } from "./table-header.ts";

export interface CsvDialect {
  delimiter: string;
  /** "\n" also covers "\r\n", so that one file may mix the two. */
  newline: "\n" | "\r";
}

export interface CsvRecord extends TableRecord {
  hasBadQuotes: boolean;
}

/** Text that is not parsed yet, and the line on which it starts. */
export interface PendingText {
  text: string;
  line: number;
}

/** Parses the whole records of some text. Unless it is the last, an unfinished one is left in `rest`. */
export function parseRecords(
  { text, line }: PendingText,
  { delimiter, newline }: CsvDialect,
  isLast: boolean,
): { records: CsvRecord[]; rest: PendingText } {
  const records: CsvRecord[] = [];
  let start = 0;
  const step = ({ data: [cells = []], errors, meta: { cursor } }: Papa.ParseStepResult<string[][]>): void => {
    const last = cells.at(-1);
    if (last?.endsWith("\r")) {
      const written = delimiter + text.slice(start, cursor).replace(/\n$/, "");
      const isUnquoted = written.endsWith(delimiter + last);
      if (isUnquoted) cells[cells.length - 1] = last.slice(0, -1);
    }
    records.push({ cells, line, hasBadQuotes: errors.length > 0 });
    line += countLines(text, start, cursor, newline);
    start = cursor;
  };
  new Papa.Parser({ delimiter, newline, step }).parse(text, 0, !isLast);
  return { records, rest: { text: text.slice(start), line } };
}
