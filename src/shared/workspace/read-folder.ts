import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding.js";
import { chunksOf } from "../chunks.ts";
import { UsageError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { explainingDisk } from "./disk-errors.ts";
import { entering, type IgnoreRules, isIgnored, rulesAbove, withIgnoreFile } from "./ignore-rules.ts";
import { mediaTypeOf } from "./media-type.ts";
import type { SourceFile } from "./pack.ts";
import { isLeftOut } from "./paths.ts";
import { checkCount, checkSizes } from "./size-limits.ts";

/** As in git, a file with a zero byte this early is binary. */
const SNIFF_BYTES = 8000;
/** A larger file is read only once it is known to be text, and within the limits. */
const SMALL_BYTES = 64 * 1024;
const OPEN_AT_ONCE = 64;

type Read = () => Promise<Buffer>;

interface Found {
  path: string;
  onDisk: string;
  isLink: boolean;
}

async function findFiles(root: string, what: string, except: string | undefined): Promise<Found[]> {
  const found: Found[] = [];
  async function visit(folder: string, path: string, inherited: IgnoreRules): Promise<void> {
    const rules = await withIgnoreFile(entering(inherited, folder), folder);
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const each = { path: `${path}/${entry.name}`, onDisk: join(folder, entry.name) };
      if (isLeftOut(entry.name) || isIgnored(rules, each.onDisk + (entry.isDirectory() ? "/" : ""))) continue;
      if (entry.isDirectory()) await visit(each.onDisk, each.path, rules);
      else if (entry.isFile() || entry.isSymbolicLink()) found.push({ ...each, isLink: !entry.isFile() });
    }
    checkCount(found, what);
  }
  await visit(root, "", await rulesAbove(root));

  // A link counts only if it leads to a file that is taken anyway, so it brings in nothing new.
  const taken = new Set(found.filter(({ isLink }) => !isLink).map(({ onDisk }) => onDisk));
  if (except !== undefined) taken.delete(await realpath(except).catch(() => ""));
  const targets = await inBatches(found, async ({ onDisk, isLink }) =>
    isLink ? realpath(onDisk).catch(() => "") : onDisk,
  );
  return found.filter((_, index) => taken.has(targets[index]!));
}

async function inBatches<T, R>(items: T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const chunk of chunksOf(items, OPEN_AT_ONCE)) results.push(...(await Promise.all(chunk.map(map))));
  return results;
}

function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, SNIFF_BYTES).includes(0) && !getBOMEncoding(bytes);
}

/** `undefined` for text. `read` gives the whole file, and is called only if it is kept for attachments. */
function binaryFile(path: string, bytes: number, head: Buffer, read: Read): SourceFile | undefined {
  const binary = isBinary(head);
  const type = mediaTypeOf(head, binary);
  if (type) return { path, bytes, kind: "binary", text: "", media: { type, read } };
  return binary ? { path, bytes, kind: "binary", text: "" } : undefined;
}

export function sourceFile(path: string, content: Buffer, read: Read): SourceFile {
  const bytes = content.length;
  return (
    binaryFile(path, bytes, content, read) ??
    (isUtf8(content)
      ? { path, bytes, kind: "text", text: content.toString() }
      : { path, bytes, kind: "foreign", text: legacyHookDecode(content) })
  );
}

async function readAll(folder: string, what: string, except?: string): Promise<SourceFile[]> {
  if (!(await stat(folder)).isDirectory()) throw new UsageError(`${what} is a file. Name a folder.`);
  const found = await inBatches(await findFiles(await realpath(folder), what, except), async (file) => ({
    ...file,
    bytes: (await stat(file.onDisk)).size,
    read: () => explainingDisk(`${what} can't be read`, readFile(file.onDisk)),
  }));
  // Small pictures must not count as text where that could get the folder refused.
  const sniffAll = found.reduce((sum, { bytes }) => sum + bytes, 0) > LIMITS.workspaceBytes;
  const binaries = await inBatches(found, async ({ path, onDisk, bytes, read }) =>
    sniffAll || bytes > SMALL_BYTES
      ? binaryFile(path, bytes, await buffer(createReadStream(onDisk, { end: SNIFF_BYTES })), read)
      : undefined,
  );
  const others = found.filter((_, index) => !binaries[index]);
  checkSizes(others, what);
  return [
    ...(await inBatches(others, async ({ path, read }) => sourceFile(path, await read(), read))),
    ...binaries.filter((file) => file !== undefined),
  ];
}

/**
 * The files of a folder that belong in a snapshot, without the file at `except`. `what` names the folder in errors,
 * such as "The workspace src".
 */
export function readFolder(folder: string, what: string, except?: string): Promise<SourceFile[]> {
  return explainingDisk(`${what} can't be read`, readAll(folder, what, except));
}
