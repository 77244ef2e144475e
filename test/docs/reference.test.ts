import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../src/cli/exit-code.ts";
import { buildProgram } from "../../src/cli/program.ts";
import { budgetSchema, configSchema, interpreterSchema, roleSchema } from "../../src/shared/config/schema.ts";
import { ROOT } from "../support/project.ts";
import { blocksOf, codeSpans, firstColumn, PAGES, proseOf, sectionOf, textOf } from "./pages.ts";

const COMMANDS = "docs/commands.md";
const CONFIGURATION = "docs/configuration.md";

const flagsByCommand = new Map(
  buildProgram().commands.map((command) => [command.name(), command.options.map(({ long }) => long!)]),
);
const flagsIn = (text: string): string[] => text.match(/(?<![\w-])--[a-z][a-z-]*/g) ?? [];
const distinct = (names: Iterable<string>) => [...new Set(names)].toSorted();

test("the table of commands has every command, and no other", () => {
  const table = proseOf(COMMANDS).split("\n## ")[0]!.match(/^\|.*/gm)!.join();
  expect(distinct(codeSpans(table))).toEqual(distinct(flagsByCommand.keys()));
});

test("--help explains every flag", () => {
  const unexplained = buildProgram().commands.flatMap((command) =>
    command.options
      .filter(({ flags, description }) => !description || !command.helpInformation().includes(flags))
      .map(({ long }) => `${command.name()} ${long}`),
  );
  expect(unexplained).toEqual([]);
});

test("a flag that a user's page names by itself is one that some command takes", () => {
  const named = PAGES.filter((page) => !["CONTRIBUTING.md", "docs/performance.md"].includes(page))
    .flatMap((page) => codeSpans(proseOf(page)))
    .filter((span) => span.startsWith("--"));
  const others = ["--help", "--scale" /* Compose's */];
  const known = new Set([...flagsByCommand.values(), others].flat());
  expect(named.length).toBeGreaterThan(30);
  expect(named.flatMap(flagsIn).filter((flag) => !known.has(flag))).toEqual([]);
});

test("every command line on any page names a command, and only flags that it takes", () => {
  const lines = PAGES.flatMap((page) => [
    ...blocksOf(page, "sh").flatMap((code) => code.replaceAll("\\\n", "").split("\n")),
    ...codeSpans(proseOf(page)),
  ]).flatMap((line) => /(?:^|npx |\| )taskyard ([a-z][^|#&]*)/.exec(line)?.[1] ?? []);
  const wrong = lines.filter((line) => {
    const flags = flagsByCommand.get(line.split(" ")[0]!);
    return !flags || flagsIn(line).some((flag) => !flags.includes(flag));
  });
  expect(lines.length).toBeGreaterThan(30);
  expect(wrong).toEqual([]);
});

test("the table of exit codes has every code, and no other", () => {
  const codes = sectionOf(COMMANDS, "Exit codes").match(/(?<=^\| )\d+/gm)!;
  expect(codes.map(Number)).toEqual(Object.values(EXIT));
});

const { budget: _, ...topLevel } = configSchema.shape;

test.for([
  ["Top level", [...Object.keys(topLevel), ...Object.keys(budgetSchema.shape).map((key) => `budget.${key}`)]],
  ["Models", Object.keys(configSchema.shape.models.unwrap().valueType.shape)],
  ["Roles", Object.keys(roleSchema.shape)],
  ["Interpreter", Object.keys(interpreterSchema.shape)],
] as const)('the configuration\'s "%s" has every key, and no other', ([heading, keys]) => {
  expect(distinct(firstColumn(sectionOf(CONFIGURATION, heading)))).toEqual(distinct(keys));
});

test.for([
  ["Roles", roleSchema.parse({ name: "a", description: "a" }), ["name", "description"]],
  ["Interpreter", interpreterSchema.parse({}), ["ptc"]],
] as const)('the defaults under "%s" are the real ones', ([heading, defaults, skipped]) => {
  const section = sectionOf(CONFIGURATION, heading);
  for (const [key, value] of Object.entries(defaults)) {
    if ((skipped as readonly string[]).includes(key)) continue;
    const cell = new RegExp(`^\\| \`${key}\` .*Default: ([^|]*)`, "m").exec(section)![1]!;
    const written = cell.replaceAll(/[`,]/g, "").replace(/(\d+) MiB/, (_, mib) => String(mib * 2 ** 20));
    expect([key, JSON.parse(written)]).toEqual([key, value]);
  }
});

test("the configuration has every environment variable that the source reads, and no other", () => {
  const source = globSync("src/**/*.ts", { cwd: ROOT }).map((file) => readFileSync(join(ROOT, file), "utf8"));
  const variables = source.join().match(/\b(?:TASKYARD|OPENAI)_(?!URL|SUBSET|REASONING_MODEL)[A-Z_]+/g)!;
  expect(distinct(firstColumn(sectionOf(CONFIGURATION, "Environment")))).toEqual(distinct(variables));
});

test("the architecture's table has every main folder of the source, and no other", () => {
  const folders = globSync("src/*", { cwd: ROOT });
  expect(distinct(firstColumn(textOf("docs/architecture.md")))).toEqual(
    distinct(folders.filter((path) => !path.includes("."))),
  );
});
