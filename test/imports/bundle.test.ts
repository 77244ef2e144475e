import { symlink } from "node:fs/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { runScript } from "../../src/testing/index.ts";
import { folderWith, runFiles } from "./folder.ts";

const echo = ({ description }) => description;

test("a script imports code, JSON and text, and still returns its last expression", async () => {
  const { result } = await runFiles(
    {
      "s.ts": `
      import { Shape, count, bump } from "./lib/counter.js";
      import * as all from "./lib";
      import data from "./data.json" with { type: "json" };
      import prompt from "./my prompt.md";
      import same from "./my prompt.md" with { type: "text" };
      const shape: Shape = { n: await Promise.resolve(1) };
      if (!shape) return;
      bump();
      [count, all.name, data, prompt, same === prompt, "return x"]
      import "./lib/last.mjs";`,
      "lib/counter.ts":
        "export interface Shape { n: number }\nexport let count = 0;\nexport const bump = () => count++;",
      "lib/index.js":
        "const task = (x) => x.subagentType;\nexport const name = await task({ subagentType: 'own' });",
      "lib/last.mjs": "import { bump } from './counter'; bump();",
      "data.json": '\uFEFF{ "é": [1, 12345678901234567890] }',
      "my prompt.md": Buffer.from("\uFEFFOne `${two}`\r\nthree\rfour", "utf16le"),
    },
    { roles: ["echo"] },
  );
  expect(result).toEqual([
    2,
    "own",
    { é: [1, "12345678901234567890"] },
    "One `${two}`\nthree\nfour",
    true,
    "return x",
  ]);
});

test.each([
  ["node:fs", /only zod/],
  ["lodash", /only zod/],
  ["/etc/hostname", /only zod/],
  ["./node_modules/a/index.js", /part of a package/],
  ["../outside.json", /outside the project/],
  ["../missing.json", /outside the project/],
  ["./out.json", /outside the project/],
  ["./up/outside.json", /outside the project/],
  ["./.env", /secrets/],
  ["./prod.env", /secrets/],
  ["./env.txt", /secrets/],
  ["./.git/a.txt", /secrets/],
  ["./taskyard.config.mjs", /secrets/],
  ["./account.json", /secrets/],
  ["./a.png", /must end in/],
  ["./missing.js", /no such file/],
  ["./s.js", /the script itself/],
  ["./big.txt", /limit of 1,048,576/],
])("importing %s is refused by name, also from an imported file", async (specifier, reason) => {
  const { path, run } = folderWith({
    "s.js": 'import "./lib.js";',
    "lib.js": `\nimport x from "${specifier}";`,
    "../outside.json": "1",
    ...Object.fromEntries(
      ["node_modules/a/index.js", ".env", "prod.env", ".git/a.txt", "taskyard.config.mjs", "a.png"].map(
        (name) => [name, "1"],
      ),
    ),
    "account.json": JSON.stringify({ key: `-----BEGIN PRIVATE KEY-----\n${"A".repeat(64)}` }),
    "big.txt": specifier === "./big.txt" ? "x".repeat(2 ** 20) : "",
  });
  for (const [target, link] of [
    ["../outside.json", "out.json"],
    ["..", "up"],
    [".env", "env.txt"],
  ])
    await symlink(target, path(link));
  const { message } = await run().catch((error) => error);
  expect(message).toContain(`lib.js: line 2, column 15: can't import "${specifier}": `);
  expect(message).toMatch(reason);
});

test.each([
  ['\n"é"; import "node:fs"', "", /^s.js: line 2, column 13: can't import "node:fs"/],
  [
    'import { b } from "./a.js"; b',
    "export const a = 1",
    /^s.js: line 1, column 10: .*"a.js" for import "b"/,
  ],
  ['import { b } from "./a.js"; b', "", /^s.js: line 1, column \d+: .*"a.js" has no exports/],
  ['import "./a.js"', "\nconst = 1", /^a.js: line 2, column 7: /],
  ['import "./a.js"\nconst = 1', "", /^s.js: line 2, column 7: /],
  ['import "./a.js"\nexport default 1', "", /^s.js: line 2, column 1: .*can't use export/],
  ['import "./a.js"; import("./a.js")', "", /^s.js: line 1, column 18: .*no import\(\)/],
  ['import "./a.js"', "await import(`./${Date()}.json`)", /^a.js: line 1, column 7: .*no import\(\)/],
  ['import "./a.js"', "await import(Date())", /^a.js: line 1, column 7: .*no import\(\)/],
  ['import "./a.js"', 'require("./.env")', /^a.js: line 1, column 1: .*require\(\)/],
  ['import "./a.js"', "module.require(`../${Date()}`)", /^a.js: line 1, column 1: .*require\(\)/],
  ['import "./a.js"', "console.log(import.meta.url)", /^a.js: line 1, column 13: .*import.meta/],
  ['import "./a.js"', '\ntask({ subagentType: "ecko" })', /^a.js: line 2, column 22: .*"ecko"/],
  [
    'import { f } from "./a.js"; await f()',
    "export async function f(x) {\n  await 1; x.y;\n}",
    /^a.js: line 2, column 14: TypeError/,
  ],
  ['import "./a.js"', "throw new Error('early')", /^a.js: line 1, column 7: Error: early/],
  ['import "./a.js"; await 1; null.x', "", /^s.js: line 1, column 32: TypeError/],
  [
    'import "./a.js"',
    "\ntask({ description: `${{}}`, subagentType: 'echo' })",
    /^a.js: line 2, .*\[object Object\]/,
  ],
  ['import "./a.js"', "@sealed class A {}", /^s.js: line 1, column 8: can't parse this file/],
  ['import "./a.js"', "for (;;);", /^TimeLimitError/],
  ['import "./a.js"', "process.env", /^a.js: line 1, column 1: ReferenceError/],
])("%j with %j fails at the author's line", async (script, imported, message) => {
  const interpreter = imported === "for (;;);" ? { executionTimeoutMs: 50 } : {};
  await expect(
    runFiles({ "s.js": script, "a.js": imported }, { roles: ["echo"], interpreter }),
  ).rejects.toThrow(message);
});

test("an import changes no error's place", async () => {
  const parts = fc.constantFrom(
    "\n",
    "\r\n",
    "\t",
    '"日本😀";',
    "await 1;",
    "/* a\nb */",
    "try { await 1 } catch {}",
    "{ let a: 1; }",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(parts), async (before) => {
      const errorOf = (head) =>
        runScript({ script: `${head}${before.join("")}null.x` }).catch(({ error }) => error);
      const [plain, bundled] = await Promise.all([errorOf('/*port "zod"*/'), errorOf('import "zod"; ')]);
      expect(plain.line).toBeGreaterThan(0);
      expect(bundled).toEqual(plain);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test("tasks keep their rows, and columns are checked, in imported code beside Zod", async () => {
  const files = {
    "s.js": 'import { twice } from "./sub dir/é.js"; await mapRows(twice)',
    "sub dir/é.js": `import { z } from "zod"; import rules from "../rules.json";
      const ask = (description) => task({ description, subagentType: "echo", responseSchema: z.string() });
      export async function twice(row) {
        await ask(rules.if + row.text);
        return ask(row.text).then((text) => ask(text));
      }`,
    "rules.json": '{ "if": "", "then": "b" }',
  };
  const { tasks } = await runFiles(files, { rows: [{ text: "0" }, { text: "1" }], task: echo });
  expect(tasks.map(({ description, rowIndex }) => `${description}${rowIndex}`).join()).toBe(
    "00,11,00,11,00,11",
  );
  await expect(runFiles(files, { rows: [{ Text: "0" }] })).rejects.toThrow(
    /^sub dir\/é.js: line 4, .*Did you mean "Text"/,
  );
});

test("a Zod schema shapes the request, and parses the answer", async () => {
  const script = `import z from "zod";
    const responseSchema = z.object({
      kind: z.enum(["bug", "idea"]).describe("What it is"),
      tags: z.array(z.string()).default([]),
      link: z.url(), mail: z.email(), blob: z.base64(),
      name: z.string().refine((name) => name !== "no", "is no name").transform((name) => name.length),
    });
    await mapRows(async ({ text }) => await task({ description: text, subagentType: "a", responseSchema }));`;
  const rest = { kind: "bug", link: "https://example.com/a", mail: "a@example.com", blob: "YQ==" };
  const { rows, tasks } = await runScript({
    script,
    rows: [{ text: "yes" }, { text: "no" }],
    task: ({ description }) => ({ ...rest, name: description }),
  });
  expect(tasks[0].responseSchema.properties.kind).toEqual({
    type: "string",
    enum: ["bug", "idea"],
    description: "What it is",
  });
  expect(rows[0].result).toEqual({ ...rest, tags: [], name: 3 });
  expect(rows[1].error).toMatchObject({
    name: "TaskError",
    code: "invalid_output",
    line: 8,
    message: expect.stringContaining("answer.name: is no name"),
  });
});

test.each([
  [
    'await task({ description: "x", subagentType: "a", responseSchema: z.date() })',
    /line 2, .*responseSchema can't be used: Date/,
  ],
  ["z.string().parse(1)", /line 2, column 12: ZodError/],
])("%s fails at its own line, and not in Zod", async (code, message) => {
  await expect(runScript({ script: `import { z } from "zod";\n${code}` })).rejects.toThrow(message);
});
