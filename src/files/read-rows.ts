import { createReadStream } from "node:fs";
import type { JsonObject } from "../shared/json.ts";
import { ContentError, explainFailure } from "./file-errors.ts";
import { checkOptions, type InputFormat, namedFormat, type ReadOptions } from "./read-options.ts";

/** How much of the text is looked at to settle its delimiter and header. */
const HEAD_CHARS = 60_000;
const NAME_ENCODING = {
  field: "encoding",
  advice:
    "Name its encoding with --encoding, such as --encoding windows-1252 for a CSV file from Excel, or --encoding utf-16le. For a workbook, pass --format xlsx.",
};

/** Streams the rows of a file, or of standard input for "-". A fault may come after some rows. */
export async function* readRowsFile(path: string, options: ReadOptions = {}): AsyncIterable<JsonObject> {
  let format: InputFormat | undefined;
  try {
    format = namedFormat(path, options);
    if (path === "-" && process.stdin.isTTY)
      throw new ContentError("nothing is piped in. Pipe rows in, or name a file.");
    const batches = format === "xlsx" ? readWorkbook(path, options) : readText(path, format, options);
    for await (const batch of batches) for (const row of batch) yield row;
  } catch (error) {
    const name = path === "-" ? "standard input" : path;
    throw explainFailure(error, `read ${name}`, format === "xlsx" ? "row" : "line");
  }
}

async function* readWorkbook(path: string, options: ReadOptions): AsyncGenerator<Iterable<JsonObject>> {
  checkOptions("xlsx", options);
  const { readXlsx } = await import("./xlsx/read-xlsx.ts");
  yield* readXlsx(path, options);
}

async function* readText(
  path: string,
  named: InputFormat | undefined,
  options: ReadOptions,
): AsyncGenerator<Iterable<JsonObject>> {
  const { decodeText } = await import("./decode-text.ts");
  const bytes = path === "-" ? process.stdin : createReadStream(path);
  const text = decodeText(bytes, options.encoding ?? "utf-8", NAME_ENCODING);
  try {
    const head = await readHead(text);
    if (head.slice(0, 8).includes("\0"))
      throw new ContentError("it starts with zero bytes.", 1, NAME_ENCODING);
    const looksLikeJson = /^\s*(\{\s*["}]|\[\s*[[\]{"])/.test(head);
    const format = named ?? (looksLikeJson ? "json" : "csv");
    checkOptions(format, options);
    if (format === "json" || format === "jsonl") {
      const { readJson } = await import("./read-json.ts");
      yield* readJson(prepend(head, text), format);
    } else if (looksLikeJson && options.format === undefined) {
      throw new ContentError("it looks like JSON.", 1, {
        field: "format",
        suggestion: "json",
        advice: `Pass --format json, or --format ${format} if it is not.`,
      });
    } else {
      const { readCsv } = await import("./read-csv.ts");
      yield* readCsv(head, prepend(head, text), { ...options, format });
    }
  } finally {
    await text.return();
  }
}

async function readHead(text: AsyncIterator<string, void>): Promise<string> {
  let head = "";
  while (head.length < HEAD_CHARS) {
    const next = await text.next();
    if (next.done) break;
    head += next.value;
  }
  return head;
}

async function* prepend(head: string, rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield head;
  yield* rest;
}
