import { SourceMap } from "node:module";
import type { ErrorRecord } from "../../shared/errors.ts";
import { getOrInsert } from "../../shared/get-or-insert.ts";
import { writtenColumn } from "./guest/written-column.ts";
import type { Bundle } from "./protocol.ts";

type Place = Pick<ErrorRecord, "file" | "line" | "column">;

const maps = new WeakMap<Bundle, SourceMap>();

/** Turns a place in a bundle into the one that its author wrote. The bundler's own code has none. */
export function withSourcePlace<Found extends Place>(
  bundle: Bundle,
  found: Found,
): Omit<Found, keyof Place> & Place {
  const { line, column, ...rest } = found;
  const plain = rest as Omit<Found, keyof Place>;
  if (line === undefined || column === undefined) return plain;
  const entry = getOrInsert(maps, bundle, () => new SourceMap(bundle.sourceMap)).findEntry(
    line - 1,
    column - 1,
  );
  if (!("originalLine" in entry) || entry.originalLine === undefined) return plain;
  const place = { line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  return entry.originalSource
    ? { ...plain, file: entry.originalSource, ...place }
    : { ...plain, ...place, column: writtenColumn(bundle.insertions, place.line, place.column) };
}
