import { linkSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkOutputPath, writeResults } from "../../src/files/write-results.ts";
import { scratchFolder } from "../support/folder.ts";
import { newPath, readAll, refusal, save, storedRows } from "./scratch.ts";

const ERROR = { name: "TaskError", code: "timeout", message: "No reply" };
const RUN = storedRows([
  [{ id: "007", error: "E1" }, { category: "bug" }],
  [{ id: "8", error: "" }, undefined, ERROR],
  [
    { id: "9", error: "" },
    { score: -2, tags: ["a"] },
  ],
]);

async function written(name, source) {
  const path = newPath(name);
  return { path, ...(await writeResults(path, source)), text: readFileSync(path, "utf8") };
}

test("JSON Lines has a line for each row, with its result or its error", async () => {
  const { text, count } = await written("out.jsonl", RUN);
  expect(count).toBe(3);
  expect(text.split("\n")).toEqual([
    '{"row":1,"input":{"id":"007","error":"E1"},"result":{"category":"bug"}}',
    `{"row":2,"input":{"id":"8","error":""},"error":${JSON.stringify(ERROR)}}`,
    '{"row":3,"input":{"id":"9","error":""},"result":{"score":-2,"tags":["a"]}}',
    "",
  ]);
});

test("a script's own result gives a line for each item of an array, and otherwise one", async () => {
  expect((await written("a.ndjson", { kind: "value", value: [1, { a: 2 }] })).text).toBe('1\n{"a":2}\n');
  expect((await written("a.jsonl", { kind: "value", value: null })).text).toBe("null\n");
  expect((await written("a.csv", { kind: "value", value: ["x", { a: 2 }] })).text).toBe(
    "\uFEFFresult,result.a\r\nx,\r\n,2\r\n",
  );
});

test.each(["csv", "xlsx"])("a %s table has the input, then the result, then the status", async (format) => {
  const rows = await readAll((await written(`out.${format}`, RUN)).path);
  expect([Object.keys(rows[0]), ...rows.map((row) => Object.values(row))]).toEqual([
    ["id", "error", "result.category", "result.score", "result.tags", "taskyard.status", "taskyard.error"],
    ["007", "E1", "bug", "", "", "succeeded", ""],
    ["8", "", "", "", "", "failed", "timeout: No reply"],
    ["9", "", "", "-2", '["a"]', "succeeded", ""],
  ]);
});

test("an earlier run's columns are not overwritten", async () => {
  const { path } = await written(
    "a.csv",
    storedRows([[{ "result.a": "old", "taskyard.status": "failed" }, { a: "new" }]]),
  );
  expect(await readAll(path)).toMatchObject([
    {
      "result.a": "old",
      "result.a (2)": "new",
      "taskyard.status": "failed",
      "taskyard.status (2)": "succeeded",
    },
  ]);
});

test("no CSV cell or name becomes a formula", async () => {
  const value = ["=1+1", "+1", "-1+1", "@A1", " =1", "\t1", "=1\n2", "a;=1", "-5"];
  const { text } = await written("a.csv", { kind: "value", value });
  expect(text.split("\r\n").slice(1, -1)).toEqual([
    ...value.slice(0, -2).map((cell) => `"'${cell}"`),
    '"a;=1"',
    "-5",
  ]);
  expect((await written("a.csv", storedRows([[{ "=A1": "x" }, 1]]))).text).toMatch(/^\uFEFF"'=A1",/);
});

test("a CSV file of results gives the next run the same text, and holds no formula", async () => {
  const text = fc.string({ unit: fc.constantFrom(...Array.from("'=-+@5a \t\r\n,;\"")), maxLength: 5 });
  const property = fc.asyncProperty(fc.array(text, { minLength: 1, maxLength: 40 }), async (texts) => {
    const { path } = await written(
      "a.csv",
      storedRows(texts.map((each) => [{ "-text": each }, undefined, ERROR])),
    );
    expect((await readAll(path)).map((row) => row["-text"])).toEqual(texts);

    const foreign = save("b.csv", readFileSync(path, "utf8").replace("taskyard.status", "status"));
    for (const row of await readAll(foreign)) expect(row["'-text"]).not.toMatch(/^(?!-\d+(,\d+)?$)\s*[=+@-]/);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("an xlsx cell past Excel's limit is cut, marked and counted", async () => {
  const { path, cutCells } = await written("a.xlsx", {
    kind: "value",
    value: ["x".repeat(100_000), "x".repeat(32_767)],
  });
  const [cut, whole] = await readAll(path);
  expect(cutCells).toBe(1);
  expect(cut.result).toMatch(/x… \[cut from 100000 characters\]$/);
  expect(cut.result).toHaveLength(32_767);
  expect(whole.result).toBe("x".repeat(32_767));
});

test.each(["csv", "xlsx"])("any text survives a round trip through %s", async (format) => {
  const piece = fc.oneof(
    fc.string({ unit: "binary", maxLength: 3 }),
    fc.constantFrom("_x000D_", "_x0041", "\r", "\n", "\0", "<&", '"', ", ", "="),
  );
  const texts = fc.array(fc.array(piece).map((pieces) => (format === "csv" ? "a" : "") + pieces.join("")));
  const property = fc.asyncProperty(texts, async (values) => {
    const { path } = await written(`a.${format}`, storedRows(values.map((text) => [{ text }, text])));
    expect((await readAll(path)).map((row) => [row.text, row.result])).toEqual(
      values.map((text) => [text, text]),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ["jsonl", 1],
  ["csv", 2],
  ["xlsx", 2],
])("a %s file is untouched when writing fails halfway", async (format, failingPass) => {
  const folder = scratchFolder();
  const path = join(folder, `out.${format}`);
  writeFileSync(path, "old");
  let pass = 0;
  async function* pages() {
    yield* RUN.pages();
    if (++pass === failingPass) throw new Error("Redis went away");
  }
  await expect(writeResults(path, { ...RUN, pages })).rejects.toThrow("Redis went away");
  expect(readdirSync(folder)).toEqual([`out.${format}`]);
  expect(readFileSync(path, "utf8")).toBe("old");
});

test("replacing a file keeps its permissions and the links to it", async () => {
  const [path, link] = [newPath("a.jsonl"), newPath("link.jsonl")];
  writeFileSync(path, "old", { mode: 0o600 });
  symlinkSync(path, link);
  await writeResults(link, { kind: "value", value: 1 });
  expect(readFileSync(path, "utf8")).toBe("1\n");
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("an output that is the input is refused, through links too", async () => {
  const [input, soft, hard] = [save("in.csv", "a\n"), newPath("soft.csv"), newPath("hard.csv")];
  symlinkSync(input, soft);
  linkSync(input, hard);
  for (const path of [input, soft, hard])
    expect(await refusal(checkOutputPath(path, [input]))).toMatch(/same file/);
  await expect(checkOutputPath(save("other.csv", ""), [input, newPath("gone.js")])).resolves.toBeUndefined();
});

test("an output that can't be written is refused", async () => {
  expect(await refusal(checkOutputPath(newPath("a.pdf"), []))).toMatch(/\.jsonl, \.ndjson, \.csv, \.xlsx/);
  expect(await refusal(checkOutputPath(scratchFolder(), []))).toMatch(/is a folder/);
  expect(await refusal(checkOutputPath(newPath("no/a.csv"), []))).toMatch(/does not exist/);
  expect(await refusal(checkOutputPath(join(save("a", ""), "a.csv"), []))).toMatch(/not a folder/);
});
