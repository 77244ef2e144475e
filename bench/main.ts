// Usage: npm run bench [-- [--scale FRACTION] [--only PARTS] [NAME...]]
// Every file in cases/ is a case, named after the file, whose default export is a `Case`.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { runCase, type Case } from "./harness/case.ts";
import { hardware, table } from "./harness/figures.ts";

const CASES = new URL("cases/", import.meta.url);
const known = readdirSync(CASES)
  .filter((file) => file.endsWith(".ts"))
  .map((file) => basename(file, ".ts"))
  .sort();

const program = new Command("npm run bench --")
  .argument("[names...]", `the cases to run (default: all): ${known.join(", ")}`)
  .addOption(
    new Option("--scale <fraction>", "multiply every size, for a quick try")
      .env("BENCH_SCALE")
      .argParser(parseScale)
      .default(1),
  )
  .option("--only <parts>", "in the features case, only these, with commas between", (text) =>
    text.split(","),
  )
  .parse();
const { scale, only } = program.opts<{ scale: number; only?: string[] }>();
const unknown = program.args.find((name) => !known.includes(name));
if (unknown !== undefined) {
  program.error(`There is no case "${unknown}". The cases are: ${known.join(", ")}.`, { exitCode: 2 });
}

console.log(`${hardware()}\nThe model is simulated, on loopback. Everything shares these cores.`);
if (scale !== 1) console.log(`Sizes are scaled by ${scale}. The targets are set for the full sizes.`);

// A missed target is a finding. Only a case that breaks, or gets a wrong answer, fails the command.
for (const name of program.args.length > 0 ? program.args : known) {
  try {
    const { default: benchCase } = (await import(new URL(`${name}.ts`, CASES).href)) as { default: Case };
    console.log(`\n${name}: ${benchCase.title}\n`);
    console.log(table(await runCase(benchCase, scale, only)));
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
}

function parseScale(text: string): number {
  const fraction = Number(text);
  if (Number.isFinite(fraction) && fraction > 0) return fraction;
  throw new InvalidArgumentError("Give a number above 0, such as 0.05.");
}
