import { createFilesystemMiddleware } from "deepagents";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { expect, test } from "vitest";
import { runScript } from "../support/project.ts";
import { answersOn, codingProject, doing, edit, glob, read, write } from "./rig.ts";

const WORKSPACE = {
  "README.md": "# Shop\n",
  "src/a.js": "const a = 1;\nuse(a.b);\nuse(a);\n",
  "src/deep/b.ts": "\uFEFFone\r\ntwo 😀\r\n",
  "logo.png": new Uint8Array([137, 80, 0, 1]),
  "notes.txt": Buffer.from("\uFEFFcafé\n", "utf16le"),
};

test("the tools list, find, search and read a workspace", async () => {
  const answers = await answersOn(WORKSPACE, [
    ["ls", {}],
    glob("**/*.{js,ts}"),
    glob("*.js", "/src/"),
    ["grep", { pattern: "a.b" }],
    ["grep", { pattern: "use", glob: "*.js", output_mode: "count" }],
    ["grep", { pattern: "use", max_count: 1 }],
    read("src/a.js", { offset: 1, limit: 1 }),
    read("/src/deep/b.ts"),
    read("/notes.txt"),
    read("/logo.png"),
  ]);
  expect(answers).toEqual([
    "/README.md (7 bytes)\n/logo.png (4 bytes, binary)\n/notes.txt (12 bytes)\n/src/",
    "/src/a.js\n/src/deep/b.ts",
    "/src/a.js",
    "/src/a.js:2: use(a.b);",
    "/src/a.js: 2",
    expect.stringMatching(/^\/src\/a.js:2: use\(a.b\);\n\[Cut after 1/),
    "     2\tuse(a.b);\n[Lines 2 to 2 of 3. Read on with offset 2.]",
    "     1\tone\n     2\ttwo 😀",
    "     1\tcafé",
    expect.stringContaining("binary file of 4 bytes"),
  ]);
});

test("a mistake, or a path that leaves the workspace, goes back to the model as an error", async () => {
  const mistakes = [
    [read("/../secret"), "not a path in the workspace"],
    [read("/etc/passwd"), "no file /etc/passwd"],
    [["ls", { path: "/nowhere" }], "no file or folder /nowhere"],
    [glob("{a"), "not a glob pattern"],
    [write("a/../../x", ""), "not a path in the workspace"],
    [write("..\\x", ""), "not a path in the workspace"],
    [write("/.GIT/hooks/pre-commit", ""), "can't be written"],
    [write("/src", ""), "/src is a folder"],
    [write("/README.md/x", ""), "/README.md is a file"],
    [edit("/src/a.js", "use", "x"), "2 times"],
    [edit("/src/a.js", "absent", "x"), "is not in /src/a.js"],
    [edit("/notes.txt", "café", "x"), "not UTF-8"],
  ];
  const answers = await answersOn(WORKSPACE, [mistakes.map(([call]) => call)]);
  expect(answers).toEqual(mistakes.map(([, message]) => expect.stringContaining(message as string)));
});

test("answers about 20,000 files are bounded, and say what they leave out", async () => {
  const files = Array.from({ length: 20_000 }, (_, index) => [`f/${index}.js`, `line\nid(${index})\n`]);
  const workspace = { ...Object.fromEntries(files), "min.js": `${"x".repeat(1e6)}id(19999)` };
  const [listed, found, common, rare, long] = await answersOn(workspace, [
    [
      ["ls", { path: "/f" }],
      glob("**/*.js"),
      ["grep", { pattern: "line" }],
      ["grep", { pattern: "id(19999)" }],
      read("/min.js"),
    ],
  ]);
  for (const answer of [listed, found, common, long]) {
    expect(answer!.length).toBeLessThan(31_000);
    expect(answer).toMatch(/\[cut/i);
  }
  expect(rare).toMatch(/^\/f\/19999.js:2: id\(19999\)\n\/min.js:1: …x+id\(19999\)/);
});

test("roles have Deep Agents' file tools when there is a workspace, unless they say otherwise", async () => {
  const subagents = [{ name: "coder" }, { name: "off", files: false }, { name: "on", files: true }];
  const project = await codingProject({
    config: { subagents: subagents.map((each) => ({ ...each, description: each.name })) },
  });
  const yard = await project.open();
  const script = subagents.map(({ name }) => `await ${doing([], name)};`).join("");
  await runScript(yard, script, { workspace: {} });
  await runScript(yard, script);
  const { requests } = project.provider;
  expect(requests.map(({ body }) => body.tools?.length ?? 0)).toEqual([6, 0, 6, 0, 0, 6]);

  const theirs = createFilesystemMiddleware().tools as any[];
  for (const { function: ours } of requests[0]!.body.tools) {
    const { properties } = toJsonSchema(theirs.find(({ name }) => name === ours.name).schema) as any;
    expect(Object.keys(ours.parameters.properties)).toEqual(Object.keys(properties));
  }
  expect(requests[0]!.body.tools[3].function.parameters.required).toEqual(["file_path"]);
});
