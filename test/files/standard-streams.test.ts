import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeResults } from "../../src/files/write-results.ts";
import { newPath } from "./scratch.ts";

const PROGRAM = join(import.meta.dirname, "copy-rows.ts");
const copy = (input, options = {}) =>
  execFileSync(process.execPath, [PROGRAM, JSON.stringify(options)], { input, encoding: "utf8" });

test("CSV and JSON on standard input are told apart", () => {
  expect(copy("a;b\n1;2\n")).toBe('{"a":"1","b":"2"}\n');
  expect(copy('[{"a":1}]')).toBe('{"a":1}\n');
});

test("a workbook can be piped in", async () => {
  const path = newPath("a.xlsx");
  await writeResults(path, { kind: "value", value: "x" });
  expect(copy(readFileSync(path), { format: "xlsx" })).toBe('{"result":"x"}\n');
});

test("a reader that closes standard output early causes no error", async () => {
  const child = spawn(process.execPath, [PROGRAM]);
  child.stdout.once("data", () => child.stdout.destroy());
  child.stdin.end(`a\n${"some text\n".repeat(100_000)}`);
  expect(await once(child, "exit")).toEqual([0, null]);
});
