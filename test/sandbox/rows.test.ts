import { describe, expect, test } from "vitest";
import { answer, errorOf, open, resultIn, resultOf, rows, run, script, TASK } from "./harness.ts";

const input = { columns: ["Text"] };
const tickets = [{ Text: "a" }, { Text: "b" }];
const ask = (description) =>
  `await mapRows((ticket) => task({ description: ${description}, subagentType: "writer" }))`;

test("mapRows reports each row, and a row that throws stops no other", async () => {
  const code =
    "await mapRows((row, index) => {\n  if (index === 1) throw new Error('no');\n  return index === 2 ? NaN : row })";
  expect(await run(code, [rows(tickets, { last: false }), rows(tickets, { start: 2 })], input)).toMatchObject(
    [
      { type: "mapRows", seq: 0 },
      { type: "rowError", seq: 0, index: 1, error: { message: "no", line: 2, column: 26 } },
      { type: "rowValue", seq: 0, index: 0, value: '{"Text":"a"}' },
      { type: "rowError", index: 2, error: { message: expect.stringContaining("NaN") } },
      { type: "rowValue", index: 3 },
      { type: "returned", value: '{"total":4,"succeeded":2,"failed":2}' },
    ],
  );
});

test("a row that nothing can settle fails once no call is outstanding, and the rest go on", async () => {
  const sandbox = open(input);
  await sandbox.deliver([
    script(`await mapRows((row, index) => index === 0 ? new Promise(() => {}) : ${TASK})`),
  ]);
  expect(await sandbox.deliver([rows(tickets, { last: false })])).toMatchObject([{ type: "task" }]);
  expect(await sandbox.deliver([answer(1, "ok")])).toMatchObject([
    { type: "rowValue", index: 1 },
    { type: "rowError", index: 0, error: { message: expect.stringContaining("nothing can settle") } },
  ]);
  expect(resultIn(await sandbox.deliver([rows([], { start: 2 })]))).toEqual({
    total: 2,
    succeeded: 1,
    failed: 1,
  });
});

test("readRows joins the chunks", async () => {
  expect(
    await resultOf("await readRows()", [rows(tickets, { last: false }), rows(tickets, { start: 2 })], input),
  ).toEqual([...tickets, ...tickets]);
});

test.each(["mapRows(() => 1)", "readRows()"])("%s says so when the run has no input", async (call) => {
  expect((await errorOf(`await ${call}`)).message).toContain("this run has no input");
});

test("an empty input has no rows", async () => {
  expect(await resultOf("await mapRows(() => 1)", [rows([])], { columns: [] })).toEqual({
    total: 0,
    succeeded: 0,
    failed: 0,
  });
});

test("far more rows than the heap could hold stream through it", async () => {
  const sandbox = open({ ...input, memoryLimitBytes: 8 * 1024 * 1024 });
  const batch = Array.from({ length: 500 }, () => ({ Text: "x".repeat(1000) }));
  let commands = await sandbox.deliver([script(ask("ticket.Text"))]);
  for (let start = 0; start < 30_000; start += 500) {
    commands = await sandbox.deliver([
      rows(batch, { start, last: start === 29_500 }),
      ...batch.map((_, i) => answer(1 + start + i, "ok")),
    ]);
  }
  expect(resultIn(commands)).toEqual({ total: 30_000, succeeded: 30_000, failed: 0 });
});

describe("a column that doesn't exist", () => {
  test.each([
    ask("`Classify: ${ticket.text}`"),
    ask("`Classify: ${ticket.body}`"),
    ask("`Is anything undefined? ${ticket.body}`"),
    ask("ticket.body"),
    ask("ticket.body.trim()"),
    ask("`${ticket.body?.trim()}`"),
    ask("`${ticket.body ?? ticket.content}`"),
    ask("ticket.text ?? 'nothing'"),
    "await mapRows(({ text }) => text)",
    "await mapRows((ticket) => { try { ticket.text } catch {} })",
  ])("ends %j with the columns listed, before any task or row", async (code) => {
    expect(await run(code, [rows(tickets)], input)).toMatchObject([
      { type: "mapRows" },
      {
        type: "threw",
        error: { message: expect.stringMatching(/no column.*Its columns are: "Text"/), line: 1 },
      },
    ]);
  });

  test("is caught in rows from readRows, even if one of them says undefined", async () => {
    const code =
      "for (const row of await readRows()) await task({ description: `${row.body}!`, subagentType: 'writer' })";
    expect((await errorOf(code, [rows([{ Text: "a" }, { Text: "undefined" }])], input)).message).toContain(
      'no column "body"',
    );
  });

  test.each([
    "`${ticket.priority ?? 'normal'} ${ticket.Text}`",
    "`${ticket.priority?.trim() || 'normal'} ${ticket.Text}`",
    "[ticket.priority, ticket.Text].join('')",
    "ticket.text ?? ticket.Text",
    "('text' in ticket) + JSON.stringify(ticket) + JSON.stringify({ ...ticket }) + ticket.hasOwnProperty('x')",
  ])("may be read as in %s, whatever the row says", async (description) => {
    const commands = await run(
      ask(description),
      [rows([{ Text: "a" }, { Text: "undefined is not a function" }])],
      input,
    );
    expect(commands.map(({ type }) => type)).toEqual(["mapRows", "task", "task"]);
  });

  test("isn't confused with a column that one row lacks", async () => {
    const commands = await run("await mapRows((row) => row.Text)", [rows([{}])], input);
    expect(commands[1]).toMatchObject({ type: "rowValue", value: "null" });
  });
});

test("a row can be awaited, and keeps a column named __proto__", async () => {
  const row = JSON.parse('{"__proto__":"a","Then":"b"}');
  const code =
    "const row = await (await readRows())[0]; [row.__proto__, row instanceof Object, JSON.stringify(row), JSON.stringify({ ...row })]";
  expect(await resultOf(code, [rows([row])], { columns: Object.keys(row) })).toEqual([
    "a",
    true,
    JSON.stringify(row),
    JSON.stringify(row),
  ]);
});
