import { randomUUID } from "node:crypto";
import { access, constants, open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { fstatSync, type Stats } from "node:fs";
import { dirname, extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { UsageError } from "../shared/errors.ts";
import { ContentError, explainFailure } from "./file-errors.ts";
import type { Encoder, ResultSource, WriteCounts } from "./result-source.ts";
import { encodeJsonLines } from "./write-jsonl.ts";

const ENCODERS = {
  jsonl: async () => encodeJsonLines,
  ndjson: async () => encodeJsonLines,
  csv: async () => (await import("./write-csv.ts")).encodeCsv,
  xlsx: async () => (await import("./xlsx/write-xlsx.ts")).encodeXlsx,
} satisfies Record<string, () => Promise<Encoder>>;

export type OutputFormat = keyof typeof ENCODERS;

const FORMATS = Object.keys(ENCODERS) as OutputFormat[];

/** The content of a file in that format. */
export async function encodeResults(
  format: OutputFormat,
  source: ResultSource,
  counts: WriteCounts = { count: 0, cutCells: 0 },
): Promise<ReturnType<Encoder>> {
  if (!FORMATS.includes(format))
    throw new UsageError(`There is no format "${format}". Use one of ${FORMATS.join(", ")}.`);
  return (await ENCODERS[format]())(source, counts);
}

/** Refuses, before anything is spent, a path that `writeResults` could not or must not write. */
export async function checkOutputPath(path: string, inputs: string[]): Promise<void> {
  if (path === "-") return;
  try {
    const existing = await statIfPresent(path);
    if (existing?.isDirectory())
      throw new ContentError("it is a folder. Name a file, such as results.jsonl.");
    if (existing) await checkReplaceable(path, existing, inputs);
    formatOf(path);
    const folder = dirname(existing ? await realpath(path) : path);
    if (!(await statIfPresent(folder)))
      throw new ContentError(`the folder ${folder} does not exist. Create it first.`);
    await access(folder, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw explainFailure(error, `write ${path}`);
  }
}

/** Writes in the format of the extension, whole or not at all. "-" is JSON Lines on standard output. */
export async function writeResults(path: string, source: ResultSource): Promise<WriteCounts> {
  const counts = { count: 0, cutCells: 0 };
  try {
    if (path === "-") await pipeline(encodeJsonLines(source, counts), process.stdout, { end: false });
    else await replaceFile(path, await encodeResults(formatOf(path), source, counts));
  } catch (error) {
    // A reader such as `head` may close the pipe once it has enough.
    if (!(path === "-" && hasCode(error, "EPIPE")))
      throw explainFailure(error, `write ${path === "-" ? "standard output" : path}`);
  }
  return counts;
}

function formatOf(path: string): OutputFormat {
  const format = FORMATS.find((each) => `.${each}` === extname(path).toLowerCase());
  if (format && !path.endsWith("/")) return format;
  throw new ContentError(`its name must end in one of .${FORMATS.join(", .")}, which sets the format.`);
}

async function checkReplaceable(path: string, existing: Stats, inputs: string[]): Promise<void> {
  for (const input of inputs) {
    const other = input === "-" ? fstatSync(0) : await statIfPresent(input);
    if (other?.dev === existing.dev && other.ino === existing.ino) {
      const name = input === "-" ? "standard input" : input;
      throw new ContentError(
        `it is the same file as ${name}, which this run reads. Give --out another name.`,
      );
    }
  }
  if (!existing.isFile()) throw new ContentError("it is not a regular file. Use --out - to write to a pipe.");
  await access(path, constants.W_OK);
}

/** A link keeps pointing at the file, and the file keeps its permissions. */
async function replaceFile(path: string, content: AsyncIterable<string | Uint8Array>): Promise<void> {
  const existing = await statIfPresent(path);
  const target = existing ? await realpath(path) : path;
  const draft = join(dirname(target), `.taskyard-${randomUUID()}.tmp`);
  try {
    {
      await using file = await open(draft, "wx");
      if (existing) await file.chmod(existing.mode);
      await writeFile(file, content);
      await file.sync();
    }
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}

async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (hasCode(error, "ENOENT")) return undefined;
    throw error;
  }
}

function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}
