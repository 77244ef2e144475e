import { expect, test } from "vitest";
import { serveHere } from "../server/serve.ts";
import { createProject, ECHO_ROWS, runScript, tickets } from "../support/project.ts";

const rows = ["bug", "Bug ", "question", "question", "", "bug"].map((Type, id) => ({ id: String(id), Type }));
const labels = { category: "Type" };

/** A script that gives each row the answer at its id. `null` fails the row. */
const answering = (...answers) => `await mapRows(({ id }) => {
  const category = ${JSON.stringify(answers)}[id];
  if (category === null) throw new Error("No answer");
  return { category };
})`;
const FIRST = answering("bug", "bug", "bug", "question", "bug", null);
const SECOND = answering("bug", "question", "question", "Question", "question", "bug");

test("a failed row counts as wrong, and a row with no label isn't scored", async () => {
  const { run } = await runScript(await (await createProject()).open(), FIRST, { rows, labels });
  expect(await run.score()).toMatchObject({
    rows: { total: 6, failed: 1, notRun: 0 },
    fields: { category: { scored: 5, correct: 3, failed: 1, unlabelled: 1, accuracy: 0.6 } },
  });
});

test("a column that the script could see is scored with a warning", async () => {
  const { run } = await runScript(await (await createProject()).open(), FIRST, { rows });
  await expect(run.score()).rejects.toThrow("has no labels");
  await expect(run.score({ labels: { category: "Kind" } })).rejects.toThrow("Its columns are: id, Type.");
  expect(await run.score({ labels })).toMatchObject({
    fields: { category: { correct: 3 } },
    warnings: [expect.stringContaining('could see the column "Type"')],
  });
});

test("the cost of a thousand rows prices reused answers like the paid ones", async () => {
  const yard = await (await createProject()).open();
  const options = { rows: tickets(4), labels: { ".": "id" } };
  const sample = await runScript(yard, ECHO_ROWS, { ...options, limit: 2, random: true });
  const whole = await runScript(yard, ECHO_ROWS, { ...options, reuse: sample.id });
  expect(whole.tasks.reused).toBe(2);
  expect((await whole.run.score()).costPerThousandRowsUsd).toBeCloseTo(sample.usage.costUsd! * 500, 9);
});

test("compare matches rows in any order, whichever run has the labels", async () => {
  const yard = await (await createProject()).open();
  await runScript(yard, FIRST, { id: "a", rows, labels });
  await runScript(yard, SECOND, { id: "b", rows: rows.toReversed().slice(0, 5), columns: ["id"] });
  await runScript(yard, FIRST, { id: "unlabelled", rows, columns: ["id"] });
  await runScript(yard, FIRST, { id: "other", rows: [{ id: "1", text: "Another file" }] });

  const comparison = await yard.compare("a", "b");
  expect(comparison).toMatchObject({
    rows: { compared: 5, onlyInA: 1, onlyInB: 0 },
    fields: { category: { changed: 4, fixed: 2, broken: 1, scored: 4, accuracyA: 0.5, accuracyB: 0.75 } },
  });
  const broken = { kind: "broken", rowA: 2, rowB: 5, a: "bug", b: "question", label: "Bug", text: "1" };
  expect(comparison.fields.category!.changes).toContainEqual(broken);
  expect((await yard.compare("b", "a")).fields.category).toMatchObject({ fixed: 1, broken: 2 });
  expect((await yard.compare("unlabelled", "b")).fields).toEqual({
    category: { changed: 4, agreement: 0.2, changes: expect.objectContaining({ length: 4 }) },
  });
  await expect(yard.compare("a", "other")).rejects.toThrow("no rows in common");
});

test("compare pairs identical rows in order, also past a common start and over many pages", async () => {
  const yard = await (await createProject()).open();
  const many = Array.from({ length: 1200 }, (_, at) => ({ id: at % 1100, Type: "bug" }));
  const script = "await mapRows((row, index) => ({ category: index === 1199 ? 'question' : 'bug' }))";
  await runScript(yard, script, { id: "a", rows: many, labels });
  await runScript(yard, script, { id: "b", rows: many.toSpliced(1050, 1), labels });

  expect(await yard.compare("a", "b")).toMatchObject({
    rows: { compared: 1199, onlyInA: 1, onlyInB: 0 },
    fields: { category: { fixed: 1, broken: 0, changes: [{ rowA: 1200, rowB: 1199 }] } },
  });
});

test("the commands end a labelled run with its score, hold a minimum, and compare", async () => {
  const csv = `id,Type\n${rows.map(({ id, Type }) => `${id},${Type}\n`).join("")}`;
  const project = await createProject({ files: { "first.js": FIRST, "rows.csv": csv } });
  const flags = "--input rows.csv --limit 6 --random --seed x --label category=Type --id a --out out.csv";
  const { stderr } = await project.command("run", "first.js", ...flags.split(" "));
  expect(stderr).toContain("category: 60.0% right, 3 of 5 rows (95% interval 23.1% to 88.2%)");
  expect(stderr).toMatch(/1 row that failed.*1 row with no label/s);
  expect(await project.read("out.csv")).toMatch(/id,Type,result.category.*0,bug,bug/s);
  await runScript(await project.open(), SECOND, { id: "b", rows, labels });

  const [low, enough, compared, malformed] = await Promise.all([
    project.command("score", "a", "--min", "0.7"),
    project.command("score", "a", "--min", "0.6", "--json"),
    project.command("compare", "a", "b"),
    project.command("score", "a", "--label", "Type"),
  ]);
  expect(low).toMatchObject({ code: 1, stdout: expect.stringMatching(/question +bug +3 +1/) });
  expect([enough.code, enough.json().fields.category.correct]).toEqual([0, 3]);
  expect(compared.stdout).toMatch(/2 fixed, 1 broken.\s+The difference could be chance/);
  expect(malformed).toMatchObject({ code: 2, stderr: expect.stringContaining("is not FIELD=COLUMN") });
});

test("the API samples, labels, scores and compares", async () => {
  const { api, get } = await serveHere(await createProject());
  const sample = { rows, labels, limit: 6, random: true, seed: 3 };
  const { body } = await api("POST", "/api/runs?wait=30", { id: "a", script: FIRST, ...sample });
  expect(body.results).toHaveLength(6);
  await api("POST", "/api/runs?wait=30", { id: "b", script: SECOND, ...sample });

  expect((await get("/api/runs/a/score")).fields.category).toMatchObject({ scored: 5, correct: 3 });
  const { fields } = await get("/api/runs/a/score?label=category=Type&label=.=id");
  expect(Object.keys(fields)).toEqual(["category", "."]);
  expect((await get("/api/runs/a/compare/b")).fields.category).toMatchObject({ fixed: 2, broken: 1 });
  expect((await api("GET", "/api/runs/a/score?label=category=Kind")).status).toBe(400);
  expect((await api("GET", "/api/runs/a/compare/c")).status).toBe(404);
});
