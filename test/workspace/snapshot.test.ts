import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readGivenFiles } from "../../src/shared/workspace/given-files.ts";
import { globMatcher } from "../../src/shared/workspace/glob.ts";
import { pack } from "../../src/shared/workspace/pack.ts";
import { readFolder } from "../../src/shared/workspace/read-folder.ts";
import { scratchFolder } from "../support/folder.ts";

const empty = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, ""]));
const pathsIn = async (folder) =>
  (await readFolder(folder, "It")).map(({ path }) => path.slice(1)).toSorted();

test("a snapshot has the files that git would take", async () => {
  const folder = scratchFolder({
    ".gitignore": "\uFEFF*.log\r\nbuild/\r\n/top.txt\r\ndocs/*\r\n!docs/keep.md\r\n",
    "a/.gitignore": "!wanted.log\n!build/\n/local.txt\n",
    ...empty("x.log X.LOG top.txt build/o.js docs/keep.md docs/drop.md a/top.txt a/wanted.log a/other.log"),
    ...empty("a/build/o.js a/build/deep/o.js a/build/o.log a/local.txt a/b/local.txt mine.txt"),
  });
  const git = (...args) =>
    execFileSync("git", ["-c", "core.excludesFile=", "-c", "core.ignoreCase=false", ...args], {
      cwd: folder,
      encoding: "utf8",
      stdio: "pipe",
    });
  git("init");
  writeFileSync(join(folder, ".git/info/exclude"), "mine.txt\n");
  const expected = git("ls-files", "--others", "--exclude-standard").trim().split("\n");
  expect(expected).toContain("a/build/deep/o.js");
  expect(await pathsIn(folder)).toEqual(expected.toSorted());
});

test("a folder inside a repository follows the rules above it, even if they ignore the folder itself", async () => {
  const folder = scratchFolder({
    ".git/HEAD": "",
    ".gitignore": "*.pem\nout/\n",
    ...empty("out/x/a.js out/x/key.pem"),
  });
  expect(await pathsIn(join(folder, "out/x"))).toEqual(["a.js"]);
});

test("secrets stay out, also behind a link, and so does every link that leads outside", async () => {
  const folder = scratchFolder({
    "in/.gitignore": "ignored.txt",
    ...empty(
      "outside.txt in/a.js in/ignored.txt in/.env in/b/.env.local in/prod.env in/.git/config in/.taskyard/x",
    ),
  });
  const links = {
    out: "../outside.txt",
    up: "..",
    env: ".env",
    hidden: "ignored.txt",
    loop: "loop",
    ok: "a.js",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, "in", name));
  expect(await pathsIn(join(folder, "in"))).toEqual([".gitignore", "a.js", "ok"]);
});

test("a large binary file is only listed, and too much text is refused with the largest files named", async () => {
  const text = "x".repeat(8000);
  const folder = scratchFolder({ "video.mp4": "", "small.txt": text });
  truncateSync(join(folder, "video.mp4"), 2 ** 30);
  expect(await readFolder(folder, "It")).toContainEqual({
    path: "/video.mp4",
    bytes: 2 ** 30,
    kind: "binary",
    text: "",
  });

  const grow = (name, mebibytes) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
    truncateSync(join(folder, name), mebibytes * 2 ** 20);
  };
  for (let index = 0; index < 20; index++) grow(`logs/${index}.txt`, 7);
  await expect(readFolder(folder, "It")).rejects.toThrow("limit is 128 MiB. The largest are logs/ (140 MiB)");
  grow("dump.sql", 9);
  await expect(readFolder(folder, "It")).rejects.toThrow("8 MiB for a text file: dump.sql (9 MiB)");
});

test("files given in memory follow the same rules and limits", () => {
  expect(readGivenFiles({ "a.js": "", "/.env": "KEY=1" }).map(({ path }) => path)).toEqual(["/a.js"]);
  expect(() => readGivenFiles({ "../a": "" })).toThrow("not a path in the workspace");
  expect(() => readGivenFiles({ a: "", "a/b": "" })).toThrow("two files or folders at /a");
  const many = Object.fromEntries(Array.from({ length: 50_001 }, (_, index) => [`vendor/${index}`, ""]));
  expect(() => readGivenFiles(many)).toThrow("limit of 50,000 files. Most so far are in vendor/");
});

test("a digest depends on every path and content, and not on their order", async () => {
  const files = fc.dictionary(fc.stringMatching(/^[a-c]{1,3}$/), fc.string({ unit: "grapheme" }), {
    minKeys: 1,
  });
  const digestOf = (entries) => pack(readGivenFiles(Object.fromEntries(entries))).digest;
  await fc.assert(
    fc.property(files, (given) => {
      const all = Object.entries(given);
      const [[path, text], ...rest] = all as any;
      expect(digestOf(all.toReversed())).toBe(digestOf(all));
      expect(digestOf([[path, `${text}!`], ...rest])).not.toBe(digestOf(all));
      expect(digestOf([[`${path}z`, text], ...rest])).not.toBe(digestOf(all));
    }),
    { seed: 1 },
  );
});

test.each([
  ["*.js", "a.js .b.js", "x/a.js a.jsx"],
  ["**/*.{js,ts}", "a.js x/y/a.ts", "a.css"],
  ["src/**", "src/a src/x/b", "lib/src/a"],
  ["./{src/**,a?c}", "src/x/b abc", "a/c"],
  ["**.js", "a.js", "a.jsx"],
  ["[!a-c]x", "dx", "ax /x"],
  ["app/[id]/(x)+.ts", "app/[id]/(x)+.ts app/i/(x)+.ts", "app/i/xx.ts"],
  [`${"*a".repeat(40)}b`, `${"a".repeat(200)}b`, "a".repeat(200)],
  ["{a,b}".repeat(60), "ab".repeat(30), "a".repeat(59)],
])("the pattern %s matches what it should, without backtracking", (pattern, yes, no) => {
  expect(`${yes} ${no}`.split(" ").filter(globMatcher(pattern))).toEqual(yes.split(" "));
});
