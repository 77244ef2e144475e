import assert from "node:assert/strict";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRedis } from "../../test/support/redis.ts";
import { type Bench, type Case, withCleanUp } from "../harness/case.ts";
import { type Feature, type Way, WAYS } from "../harness/features/feature.ts";
import { writeInputs } from "../harness/features/inputs.ts";
import { READ_FEATURES, STORING } from "../harness/features/read-features.ts";
import { RUN_FEATURES } from "../harness/features/run-features.ts";
import { type Site, type Timing, tryFeature } from "../harness/features/trial.ts";
import { format, MB } from "../harness/figures.ts";

const FEATURES = { ...RUN_FEATURES, ...READ_FEATURES };
const [SMALL, LARGE] = [100, 100_000];
const COLUMNS = [
  "Feature         ",
  "Through",
  "Small: s",
  "Large: s",
  "CPU s",
  "Peak MB",
  "CPU, to the least",
  "CPU, to small",
  "CPU, to off",
];

type Input = Omit<Site, "redisUrl">;

const printRow = (cells: string[]): void =>
  console.log(`| ${cells.map((cell, at) => cell.padEnd(COLUMNS[at]!.length)).join(" | ")} |`);

async function inputOf(bench: Bench, rows: number): Promise<Input> {
  const folder = await mkdtempDisposable(join(tmpdir(), "taskyard-bench-"));
  bench.defer(() => folder.remove());
  await writeInputs(folder.path, rows);
  return { rows, inputs: folder.path };
}

async function emptySite(bench: Bench, input: Input): Promise<Site> {
  const redis = await startRedis();
  bench.defer(redis.stop);
  return { ...input, redisUrl: redis.url };
}

async function siteWithRuns(bench: Bench, input: Input): Promise<Site> {
  const site = await emptySite(bench, input);
  for (const step of STORING) await tryFeature(bench, site, "run", step, "command");
  return site;
}

export default {
  title: `each feature through each interface that offers it, on ${SMALL} rows and on many`,
  async run(bench) {
    const names = bench.only ?? Object.keys(FEATURES);
    for (const name of names)
      assert(name in FEATURES, `The features are: ${Object.keys(FEATURES).join(", ")}.`);
    const inputs = [await inputOf(bench, SMALL), await inputOf(bench, Math.max(SMALL, bench.scaled(LARGE)))];
    const stored = new Map<Input, Site>();
    const largeCpu = new Map<string, number>();

    async function time(input: Input, name: string, feature: Feature, way: Way): Promise<Timing> {
      if (name in RUN_FEATURES)
        return withCleanUp(bench, async (own) =>
          tryFeature(own, await emptySite(own, input), name, feature, way),
        );
      if (!stored.has(input)) stored.set(input, await siteWithRuns(bench, input));
      return tryFeature(bench, stored.get(input)!, name, feature, way);
    }

    async function printFeature(name: string, feature: Feature): Promise<void> {
      const timings: [Way, small: Timing, large: Timing][] = [];
      for (const way of WAYS.filter((each) => feature[each]))
        timings.push([
          way,
          await time(inputs[0]!, name, feature, way),
          await time(inputs[1]!, name, feature, way),
        ]);
      const least = Math.min(...timings.map(([, , large]) => large.cpuSeconds));
      for (const [way, small, { wallSeconds, cpuSeconds, peakBytes }] of timings) {
        largeCpu.set(`${name} ${way}`, cpuSeconds);
        const bases = [least, small.cpuSeconds, largeCpu.get(`${feature.off} ${way}`)];
        const amounts = [small.wallSeconds, wallSeconds, cpuSeconds, peakBytes / MB].map(format);
        printRow([name, way, ...amounts, ...bases.map((base) => (base ? format(cpuSeconds / base) : ""))]);
      }
    }

    printRow(COLUMNS);
    printRow(COLUMNS.map(({ length }) => "-".repeat(length)));
    const failures: Error[] = [];
    for (const [name, feature] of Object.entries(FEATURES).filter(([each]) => names.includes(each)))
      await printFeature(name, feature).catch((cause: unknown) => failures.push(new Error(name, { cause })));
    if (failures.length > 0) throw new AggregateError(failures, "Some features gave a wrong result.");
    console.log();
    return [{ name: "Rows in the large input", value: inputs[1]!.rows }];
  },
} satisfies Case;
