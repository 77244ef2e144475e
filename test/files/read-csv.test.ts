import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readCsv } from "../../src/files/read-csv.ts";
import { LIMITS } from "../../src/shared/limits.ts";
import { scratchFolder } from "../support/folder.ts";
import { newPath, readAll, refusal, rowsOf } from "./scratch.ts";

const CLEAN = 'id,text\n007,"Café, closed"\n8,Fine\n';
const ROWS = [
  { id: "007", text: "Café, closed" },
  { id: "8", text: "Fine" },
];

test.each([
  ["nothing unusual", CLEAN],
  ["a byte-order mark", `\uFEFF${CLEAN}`],
  ["UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16()],
  ["Windows line ends", CLEAN.replaceAll("\n", "\r\n")],
  ["old Mac line ends", CLEAN.replaceAll("\n", "\r")],
  ["mixed line ends", 'id,text\n007,"Café, closed"\r\n8,Fine\r\n'],
  ["no last line end", CLEAN.trim()],
  ["semicolons", "id;text\n007;Café, closed\n8;Fine\n"],
  ["tabs", "id\ttext\n007\tCafé, closed\n8\tFine\n"],
  ["a sep= line", "sep=;\nid;text\n007;Café, closed\n8;Fine\n"],
  ["a space after each comma", 'id, text\n007, "Café, closed"\n8, Fine\n'],
  ["spaces around names", CLEAN.replace("id,text", " id , text ")],
  ["empty rows", '\nid,text\n,\n007,"Café, closed"\n  \n8,Fine\n\n'],
  ["trailing delimiters", CLEAN.replaceAll("\n", ",,\n")],
])("a file with %s gives the clean rows", async (_, content) => {
  expect(await rowsOf("a.csv", content)).toEqual(ROWS);
});

test.each([
  [
    "Windows-1252",
    Buffer.from(CLEAN, "latin1"),
    /line 2: .*--encoding windows-1252/,
    { encoding: "windows-1252" },
  ],
  ["unmarked UTF-16", Buffer.from(CLEAN, "utf16le"), /--encoding utf-16le/, { encoding: "utf-16le" }],
  ["a title", `Open tickets\n\n${CLEAN}`, /"Open tickets" is a title.*--header-row 3/, { headerRow: 3 }],
  ["a padded title", `Open tickets,\n${CLEAN}`, /title.*--header-row 2/, { headerRow: 2 }],
  ["two lines of notes", "Note\nMore\nid;text\n007;Café, closed\n8;Fine", /--header-row 3/, { headerRow: 3 }],
])("a file with %s is refused with the flag that reads it", async (_, content, message, options) => {
  expect(await refusal(rowsOf("a.csv", content))).toMatch(message);
  expect(await rowsOf("a.csv", content, options)).toEqual(ROWS);
});

test.each([
  ["too many cells", 'a,b\n1,"x\r\ny"\n2,x,y\n', /a\.csv, line 4: it has 3 cells/],
  ["too few cells", "a,b\n1,x\n2\n3,x\n", /line 3: it has 1 cell,/],
  ["an unclosed quote", 'a,b\n1,x\n2,"x\n3,y\n', /line 3: a quoted cell/],
  ["a quote that would swallow a row", 'a,b\n1,x\n2,"x\n3,"y"\n', /line 3: a quoted cell/],
  ["a second header", "a,b\n1,x\n\uFEFFa,b\n", /line 3: it repeats the header/],
  ["no header", "1,x\n2,y\n", /line 1: .*looks like data/],
  ["two possible delimiters", "a,b;c\n1,2;3\n", /--delimiter/],
  ["JSON in it", '{"a":1,"b":2}\n', /--format json/],
  ["nothing in it", "", /empty/],
  ["a fault far down", `a,b\n${'1,"x\ny"\n'.repeat(30_000)}1\n`, /line 60002:/],
  ["a bad byte far down", Buffer.from(`a,b\n${"1,x\n".repeat(30_000)}1,é\n`, "latin1"), /line 30002:/],
  ["a row past the limit", `a,b\n1,${"x".repeat(LIMITS.rowChars)}\n`, /line 2: the row is longer/],
  ["an endless quote", `a,b\n1,"${"x\n".repeat(LIMITS.rowChars)}`, /line 2: .*never closed/],
])("a file with %s is refused", async (_, content, message) => {
  expect(await refusal(rowsOf("a.csv", content))).toMatch(message);
});

test("a repeated column keeps every value", async () => {
  expect(await rowsOf("a.csv", "Key,Labels,Labels,Comment,Comment\nPROJ:12,a,,x,y\n")).toEqual([
    { Key: "PROJ:12", Labels: ["a", ""], Comment: ["x", "y"] },
  ]);
});

test("ids are kept as written, and __proto__ is an own property", async () => {
  const rows = await rowsOf("a.csv", "id,__proto__\n12345678901234567890,x\n12345678901234567890,y\n");
  expect(JSON.stringify(rows)).toBe(
    '[{"id":"12345678901234567890","__proto__":"x"},{"id":"12345678901234567890","__proto__":"y"}]',
  );
});

test("a long cell with line breaks and quotes is read whole", async () => {
  const text = 'é "quoted",\r\n'.repeat(10_000);
  expect(await rowsOf("a.csv", `id,text\r\n1,"${text.replaceAll('"', '""')}"\r\n`)).toEqual([
    { id: "1", text },
  ]);
});

test("a quoted cell stays whole where only the other delimiters have a space after them", async () => {
  expect(await rowsOf("a.csv", 'id, text, team\n1,"Café, closed", red\n')).toMatchObject([
    { id: "1", text: "Café, closed" },
  ]);
});

test("a quote inside an unquoted cell is text", async () => {
  expect(await rowsOf("a.tsv", 'id\ttext\r\n1\ta, 27"\r\n')).toEqual([{ id: "1", text: 'a, 27"' }]);
});

test("an index column, or any unnamed one under a confirmed header, is named by position", async () => {
  expect(await rowsOf("a.csv", ",a,b\n0,x,y\n")).toEqual([{ column1: "0", a: "x", b: "y" }]);
  expect(await refusal(rowsOf("a.csv", "a,,b\nx,y,z\n"))).toMatch(/--header-row 1 to read it as column2/);
  expect(await rowsOf("a.csv", "a,,b\nx,y,z\n", { headerRow: 1 })).toEqual([
    { a: "x", column2: "y", b: "z" },
  ]);
});

test("a wrong path or flag is named", async () => {
  expect(await refusal(readAll(newPath("a.csv")))).toMatch(/a\.csv: there is no such file/);
  expect(await refusal(readAll(scratchFolder()))).toMatch(/is a folder/);
  expect(await refusal(rowsOf("a.xls", ""))).toMatch(/\.xls files are not read/);
  expect(await refusal(rowsOf("a.csv", CLEAN, { encoding: "nope" }))).toMatch(
    /"nope" is not a known encoding/,
  );
  expect(await refusal(rowsOf("a.csv", CLEAN, { delimiter: "ab" }))).toMatch(/--delimiter must/);
  expect(await refusal(rowsOf("a.csv", CLEAN, { headerRow: 9 }))).toMatch(/line 9: there is no header/);
  expect(await refusal(rowsOf("a.csv", CLEAN, { sheet: "x" }))).toMatch(/--sheet does not apply/);
});

test("any table is read back as written, wherever its chunks end", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...Array.from('ab é😀",;\t\r\n')) });
  const table = fc.array(fc.tuple(cell, cell), { maxLength: 8 });
  const dialect = fc.tuple(fc.constantFrom(",", ";", "\t"), fc.constantFrom("\n", "\r\n", "\r"));
  const property = fc.asyncProperty(
    table,
    dialect,
    fc.integer({ min: 1, max: 30 }),
    async (pairs, [delimiter, newline], size) => {
      const write = (value) =>
        /["\r\n]/.test(value) || value.includes(delimiter) ? `"${value.replaceAll('"', '""')}"` : value;
      const rows = pairs.map(([x, y], id) => ({ id: String(id), x, y }));
      const lines = [["id", "x", "y"], ...rows.map((row) => Object.values(row))];
      const text = lines.map((cells) => cells.map(write).join(delimiter) + newline).join("");
      async function* chunks() {
        for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
      }
      const read = [];
      for await (const batch of readCsv(text, chunks(), {})) read.push(...batch);
      expect(read).toEqual(rows);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

const data = process.env.TASKYARD_TEST_DATA ?? "";
describe.skipIf(!data)("public data", () => {
  test("every csv-spectrum file gives its expected rows", async () => {
    const folder = join(data, "csv-spectrum");
    const names = readdirSync(folder).filter((name) => name.endsWith(".csv"));
    expect(names.length).toBeGreaterThan(10);
    for (const name of names) {
      const expected = JSON.parse(readFileSync(join(folder, name.replace(".csv", ".json")), "utf8"));
      expect({ name, rows: await readAll(join(folder, name)) }).toEqual({ name, rows: expected });
    }
  });

  test("banking77 has 3,080 rows", async () => {
    expect(await readAll(join(data, "banking77/test.csv"))).toHaveLength(3080);
  });
});
