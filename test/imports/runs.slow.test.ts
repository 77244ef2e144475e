import assert from "node:assert/strict";
import { rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Run } from "../../src/index.ts";
import { runScript } from "../../src/testing/index.ts";
import { blockWith } from "../docs/pages.ts";
import { serveHere } from "../server/serve.ts";
import { createProject, ROOT, ticketsCsv } from "../support/project.ts";
import { openWorkflow } from "../workflows/rig.ts";

const ANSWER = `export async function answer({ text }) {
  const reply = await task({ description: (params.to ?? "") + text, subagentType: "echo" });
  if (text === "ticket 2") throw new Error("Bad luck");
  return reply + (params.end ?? "");
}`;

test("a run keeps its imports and parameters, for a resume and a retry after the files have gone", async () => {
  const project = await createProject({
    files: {
      "app/main/s.js": 'import { answer } from "../lib.js";\nawait mapRows(answer);',
      "app/lib.js": ANSWER,
      "t.csv": ticketsCsv(3),
    },
  });
  const flags = ["--input", "t.csv", "--id", "a", "--max-tasks", "1", "--json"];
  const first = await project.command(
    "run",
    "app/main/s.js",
    "--param",
    "to=a=b ",
    "--param",
    "end=",
    ...flags,
  );
  expect(first.json().status).toBe("paused");
  await rm(join(project.directory, "app"), { recursive: true });

  const resumed = await project.command("resume", "a", "--max-tasks", "9");
  expect(resumed.stderr).toContain("app/lib.js: line 3, column 34: Error: Bad luck");
  await project.command("retry", "a", "--param", "end=!", "--out", "out.jsonl");
  expect(await project.readLines("out.jsonl")).toMatchObject([
    { result: "re: a=b ticket 0!" },
    { result: "re: a=b ticket 1!" },
    { error: { file: "app/lib.js", line: 3 } },
  ]);
  expect(project.provider.requests).toHaveLength(3);
  expect((await project.command("retry", "a", "--param", "end")).stderr).toContain("Give NAME=VALUE");
});

test.each(["t.csv", "link.txt", "copy.json"])("the labels can't be imported as %s", async (name) => {
  const project = await createProject({
    files: {
      "s.js": `import labels from "./${name}"; labels`,
      "t.csv": "text,kind\nMy card is lost,card\n",
      "copy.json": '[{ "text": "My card is lost", "kind": "card" }]',
    },
  });
  await symlink("t.csv", join(project.directory, "link.txt"));
  const { code, stderr } = await project.command("run", "s.js", "--input", "t.csv", "--label", ".=kind");
  expect(stderr).toMatch(/s.js: can't import (t.csv|copy.json): it holds the run's labels/);
  expect(code).toBe(2);
});

test("a posted script has parameters and Zod, and none of the server's files", async () => {
  const project = await createProject({ files: { "lib.js": "export default 1" } });
  const { api } = await serveHere(project);
  const name = join(project.directory, "s.js");
  const script = 'import { z } from "zod"; z.coerce.number().parse(params.n)';
  const posted = await api("POST", "/api/runs?wait=60", { id: "a", script, params: { n: "7" } });
  expect(posted.body.result).toBe(7);
  await api("POST", "/api/runs/a/retry", { id: "b", params: { n: "8" } });
  expect((await api("POST", "/api/runs?wait=60", { id: "b", script })).body.result).toBe(8);

  for (const [path, body] of [
    ["/api/runs", { name, script: 'import one from "./lib.js"; one' }],
    ["/api/runs", { script: `import one from "${project.directory}/lib.js"; one` }],
    ["/api/runs/a/retry", { script: 'import one from "./lib.js"; one' }],
  ] as const) {
    const refused = await api("POST", path, body);
    expect([refused.status, JSON.stringify(refused.body)]).toEqual([
      400,
      expect.stringContaining("can't import"),
    ]);
  }
  expect(
    (await api("POST", "/api/runs", { script: { file: join(project.directory, "lib.js") } })).status,
  ).toBe(400);
});

test("an agent's script can import nothing, and has no parameters", async () => {
  const project = await createProject({
    files: { "s.js": 'import one from "./lib.js"; one', "lib.js": "export default 1" },
  });
  const yard = await project.open();
  const run = await yard.start({ script: { file: join(project.directory, "s.js") }, byAgent: true });
  expect((await run.wait()).error?.message).toContain("can't use import");
  await expect(yard.start({ request: "Count", params: { a: "1" } })).rejects.toThrow("params go with");
});

test("a workflow's script imports its files", async () => {
  const { workflow, desk, written } = await openWorkflow(
    {},
    {
      script: 'import { all } from "./lib.js"; await all()',
      files: { "lib.js": `${ANSWER}\nexport const all = () => mapRows(answer);` },
    },
  );
  desk.push({ id: 1, text: "hello" });
  await workflow.sync();
  expect(written).toMatchObject([{ key: "1", result: "re: hello" }]);
});

test("the example's Zod schema reaches the model", async () => {
  const verdict = { category: "billing", urgent: true };
  const project = await createProject({ model: () => JSON.stringify(verdict) });
  const yard = await project.open();
  const run = await yard.start({
    script: { file: join(ROOT, "examples/imports/triage.ts") },
    rows: [{ text: "Charged twice" }],
  });
  await run.wait();
  expect(await Array.fromAsync(run.results())).toMatchObject([{ result: verdict }]);
  expect(JSON.stringify(project.provider.requests[0])).toContain("Whether the customer can't work");
});

test("the manual's test passes on the manual's script", async () => {
  const page = "docs/imports.md";
  const project = await createProject({
    files: { "triage.ts": blockWith(page, "const Verdict"), "instructions.md": "Classify." },
  });
  const code = blockWith(page, "taskyard/testing")
    .replaceAll(/^import .*/gm, "")
    .replace('"triage.ts"', JSON.stringify(join(project.directory, "triage.ts")));
  const AsyncFunction = async function () {}.constructor as FunctionConstructor;
  const tasks = await AsyncFunction("assert", "runScript", `${code}return tasks;`)(assert, runScript);
  expect(tasks[0].description).toBe("Classify.\nProduct: Acme\nIt crashes");
});

test("a retry asks again only for the answers that its Zod refinements reject", async () => {
  const answers = { a: ["good"], b: ["bad", "bad", "good"] };
  const project = await createProject({
    model: (request) => JSON.stringify({ word: answers[request.user as "a" | "b"].shift() }),
  });
  const scriptWith = (rule: string) => `import { z } from "zod";
    const responseSchema = z.object({ word: z.string().refine((word) => ${rule}) });
    await mapRows(async ({ text }) => (await task({ description: text, subagentType: "echo", responseSchema })).word);`;
  const yard = await project.open();
  const outcomes = async (starting: Promise<Run>) => {
    const run = await starting;
    await run.wait();
    const rows = await Array.fromAsync(run.results());
    const words = rows.map((row) => ("result" in row ? row.result : `${row.error.code}:${row.error.line}`));
    return [...words, project.provider.requests.length];
  };
  const rows = [{ text: "a" }, { text: "b" }];
  const script = scriptWith('word === "good"');

  expect(await outcomes(yard.start({ id: "1", script, rows }))).toEqual(["good", "invalid_output:3", 2]);
  expect(await outcomes(yard.retry("1", { script: scriptWith("true") }))).toEqual(["good", "bad", 2]);
  expect(await outcomes(yard.retry("1", { id: "2" }))).toEqual(["good", "invalid_output:3", 3]);
  expect(await outcomes(yard.retry("2", { id: "3" }))).toEqual(["good", "good", 4]);
  expect(await outcomes(yard.start({ script, rows, reuse: "3" }))).toEqual(["good", "good", 4]);
  expect((await (await yard.run("3")).inspect.row(2))!.tasks.at(-1)).toMatchObject({ status: "succeeded" });
});

test.each(["imported.csv", "solved.csv"])("--out doesn't replace %s, which the run reads", async (out) => {
  const project = await createProject({
    files: {
      "s.js": 'import text from "./imported.csv"; text',
      "imported.csv": "a\n",
      "solved.csv": "a,b\n",
    },
    code: 'config.subagents[0].examples = { file: "./solved.csv", input: "a", output: "b" };',
  });
  const { code, stderr } = await project.command("run", "s.js", "--out", out);
  expect([code, stderr]).toEqual([2, expect.stringContaining(`${out}, which this run reads`)]);
});
