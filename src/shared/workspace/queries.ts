import { posix } from "node:path";
import { startOf } from "../clip.ts";
import type { FileView } from "./file-view.ts";
import { globMatcher } from "./glob.ts";
import { normalPath, prefixOf } from "./paths.ts";
import type { ListedFile } from "./snapshot.ts";

const EXCERPT_CHARS = 300;
const LINE_CHARS = 10_000;

export interface Search {
  pattern: string;
  path?: string;
  glob?: string | null;
  output_mode?: "content" | "files_with_matches" | "count";
}

/** A folder's path ends with a slash. */
export async function listFolder(view: FileView, path: string, withSizes: boolean): Promise<string[]> {
  const folder = normalPath(path);
  const entries = (await view.under(folder)).map(({ path: file, bytes, kind }) => {
    const slash = file.indexOf("/", prefixOf(folder).length);
    if (slash !== -1) return file.slice(0, slash + 1);
    return withSizes ? `${file} (${bytes} bytes${kind === "binary" ? ", binary" : ""})` : file;
  });
  return [...new Set(entries)];
}

export async function matchFiles(view: FileView, pattern: string, path: string): Promise<ListedFile[]> {
  const folder = normalPath(path);
  const prefix = prefixOf(folder);
  const matches = globMatcher(pattern.startsWith(prefix) ? pattern.slice(prefix.length) : pattern);
  return (await view.under(folder)).filter((file) =>
    matches(file.path.slice(prefix.length) || posix.basename(file.path)),
  );
}

function linesOf(text: string): string[] {
  const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

/** Both ends fall between words, since `redact` wouldn't know half of a value. */
function excerpt(line: string, start: number, chars: number): string {
  if (line.length <= chars) return line;
  const from = startOf(line, start).length;
  const shown = startOf(line.slice(from), start - from + chars).toWellFormed();
  return `${from > 0 ? "…" : ""}${shown}… [cut: the line has ${line.length} characters]`;
}

/** Lazy, so that a search ends once there is enough to show. */
export async function* searchFiles(view: FileView, search: Search, cutLines: boolean): AsyncIterable<string> {
  const { pattern, path = "/", glob, output_mode: mode = "content" } = search;
  if (/^$|\n/.test(pattern)) throw new Error("The pattern must be some text from within one line.");
  const files = glob
    ? await matchFiles(view, glob.includes("/") ? glob : `**/${glob}`, path)
    : await view.under(normalPath(path));
  for (const file of files) {
    const text = await file.text(view.run);
    if (!text.includes(pattern)) continue;
    if (mode === "files_with_matches") {
      yield file.path;
      continue;
    }
    let count = 0;
    for (const [index, line] of linesOf(text).entries()) {
      const at = line.indexOf(pattern);
      if (at === -1) continue;
      count++;
      if (mode === "count") continue;
      const shown = cutLines ? excerpt(line, Math.max(0, at - EXCERPT_CHARS / 3), EXCERPT_CHARS) : line;
      yield `${file.path}:${index + 1}: ${shown}`;
    }
    if (mode === "count") yield `${file.path}: ${count}`;
  }
}

/** Numbered lines, as many of `limit` as fit in `maxChars`, and how to get the next. */
export function numberedLines(text: string, offset: number, limit: number, maxChars: number): string {
  const lines = linesOf(text);
  if (lines.length === 0) return "The file is empty.";
  if (offset >= lines.length)
    throw new Error(`The offset is past the end: the file has ${lines.length} lines.`);
  let shown = "";
  let next = offset;
  while (next < Math.min(offset + limit, lines.length) && shown.length < maxChars)
    shown += `${String(next + 1).padStart(6)}\t${excerpt(lines[next++]!, 0, LINE_CHARS)}\n`;
  if (next === lines.length) return shown.slice(0, -1);
  return `${shown}[Lines ${offset + 1} to ${next} of ${lines.length}. Read on with offset ${next}.]`;
}

export function plainLines(text: string, offset: number, limit = Number.POSITIVE_INFINITY): string {
  return text
    .split(/(?<=\n)/)
    .slice(offset, offset + limit)
    .join("");
}
