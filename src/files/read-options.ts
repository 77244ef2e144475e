import { extname } from "node:path";
import { ContentError } from "./file-errors.ts";

export const INPUT_FORMATS = ["csv", "tsv", "json", "jsonl", "xlsx"] as const;
export type InputFormat = (typeof INPUT_FORMATS)[number];

export interface ReadOptions {
  /** Default: from the extension. */
  format?: InputFormat;
  /** A label of the Encoding Standard, for a file with no byte-order mark. Default: UTF-8. */
  encoding?: string;
  /** One character, or "tab". */
  delimiter?: string;
  /** The header's line in a text file or its row in a sheet, counted from 1. */
  headerRow?: number;
  /** How many rows to leave out at the end, empty ones not counted. */
  footerRows?: number;
  /** A sheet's name, or its position counted from 1. */
  sheet?: string;
}

/** They are held in memory until the file ends. */
const MAX_FOOTER_ROWS = 1000;

const EXTENSION_ALIASES: Record<string, InputFormat> = { ".ndjson": "jsonl", ".tab": "tsv", ".xlsm": "xlsx" };
const UNREADABLE_EXTENSION = /^\.(xls|xlsb|ods|numbers|zip|gz|xml|parquet|pdf|docx)$/;

const FORMATS_OF_FLAG = [
  ["delimiter", "--delimiter", ["csv", "tsv"]],
  ["headerRow", "--header-row", ["csv", "tsv", "xlsx"]],
  ["footerRows", "--footer-rows", ["csv", "tsv", "xlsx"]],
  ["sheet", "--sheet", ["xlsx"]],
] as const;

/** The format that the options or the extension name, if either does. */
export function namedFormat(path: string, { format }: ReadOptions): InputFormat | undefined {
  if (format !== undefined) return format;
  const extension = extname(path).toLowerCase();
  if (UNREADABLE_EXTENSION.test(extension)) {
    throw new ContentError(
      `${extension} files are not read. Unpack or save it as one of ${INPUT_FORMATS.join(", ")}.`,
    );
  }
  return EXTENSION_ALIASES[extension] ?? INPUT_FORMATS.find((name) => extension === `.${name}`);
}

export function checkOptions(format: InputFormat, options: ReadOptions): void {
  if ((options.footerRows ?? 0) > MAX_FOOTER_ROWS) {
    throw new ContentError("that many footer rows can't be left out.", undefined, {
      field: "footerRows",
      advice: `--footer-rows must be a whole number from 0 to ${MAX_FOOTER_ROWS}.`,
    });
  }
  for (const [key, flag, formats] of FORMATS_OF_FLAG) {
    if (options[key] !== undefined && !formats.some((name) => name === format)) {
      const advice = `${flag} does not apply to it. Leave it out, or set --format.`;
      throw new ContentError(`it is read as ${format}, which has no such setting.`, undefined, {
        field: key,
        advice,
      });
    }
  }
}
