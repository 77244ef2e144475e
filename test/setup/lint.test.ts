import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.ts";
import { ROOT } from "../support/project.ts";

/** Lints these files under the repository's own rules. */
function lint(files: Record<string, string>) {
  const cwd = scratchFolder({ ...files, "package.json": '{ "type": "module" }' });
  for (const path of [".oxlintrc.json", "scripts/lint-plugin.js"]) cpSync(join(ROOT, path), join(cwd, path));
  const oxlint = join(ROOT, "node_modules/.bin/oxlint");
  return spawnSync(process.execPath, [oxlint, "--format", "unix"], { cwd, encoding: "utf8" });
}

const LAYERS = {
  "src/shared/a/one.ts": 'export * from "../b/deep/two.ts";',
  "src/shared/b/deep/two.ts": 'export const load = () => import("../../c/three.ts");',
  "src/shared/c/three.ts": 'export * from "../common.ts";',
  "src/shared/common.ts": 'export * from "./a/types.ts";',
  "src/shared/a/types.ts": "export type Id = string;",
};

test("folders may import each other in one direction, and their parent's files in both", () => {
  expect(lint(LAYERS)).toMatchObject({ status: 0 });
});

test("a circle of folders fails the lint, though no files form one and only a type closes it", () => {
  const { status, stdout } = lint({
    ...LAYERS,
    "src/shared/c/four.ts": 'export type { Id } from "../a/types.ts";',
  });
  expect(status).toBe(1);
  expect(stdout).toMatch(/four\.ts:1:.*src\/shared\/c -> src\/shared\/a -> src\/shared\/b -> src\/shared\/c/);
});

test.each([
  ["worker", "orchestrator"],
  ["orchestrator", "worker"],
  ["cli", "shared"],
])("src/%s may not import src/%s", (from, to) => {
  const { status, stdout } = lint({
    [`src/${from}/one.ts`]: `export * from "../${to}/two.ts";`,
    [`src/${to}/two.ts`]: "export const two = 2;",
  });
  expect(status).toBe(1);
  expect(stdout).toContain("no-restricted-imports");
});
