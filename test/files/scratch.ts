import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { readRowsFile } from "../../src/files/read-rows.ts";
import { UsageError } from "../../src/shared/errors.ts";
import { scratchFolder } from "../support/folder.ts";

export const newPath = (name) => join(scratchFolder(), `${randomUUID()}-${name}`);

export function save(name, content) {
  const path = newPath(name);
  writeFileSync(path, content);
  return path;
}

export const readAll = (path, options?) => Array.fromAsync(readRowsFile(path, options));
export const rowsOf = (name, content, options?) => readAll(save(name, content), options);

/** The message of the `UsageError` that a promise must reject with. */
export async function refusal(promise) {
  const error = await promise.catch((reason) => reason);
  expect(error).toBeInstanceOf(UsageError);
  return error.message;
}

/** A run's rows, two to a page. Each is `[input, result]`, or `[input, undefined, error]`. */
export function storedRows(entries) {
  const rows = entries.map(([input, result, error], index) => ({
    row: index + 1,
    input: JSON.stringify(input),
    ...(error ? { status: "failed", error } : { status: "succeeded", result: JSON.stringify(result) }),
  }));
  return {
    kind: "rows" as const,
    columns: Object.keys(entries[0]?.[0] ?? {}),
    async *pages() {
      for (let at = 0; at < rows.length; at += 2) yield rows.slice(at, at + 2);
    },
  };
}
