import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Redis } from "ioredis";
import { builtCommand } from "../built.ts";
import { type Bench, withCleanUp } from "../case.ts";
import { type Measurement, startNode } from "../measure.ts";
import { createProject } from "../project.ts";
import { startServe, TOKEN } from "../serve.ts";
import { type Feature, type Trial, type Way, WAYS } from "./feature.ts";
import { startServices } from "./services.ts";

const ROOT = join(import.meta.dirname, "../../..");

export interface Timing {
  wallSeconds: number;
  /** With Redis's. */
  cpuSeconds: number;
  /** Without Redis's. */
  peakBytes: number;
}

type Outcome = Timing & { result: unknown };

/** Where a feature is tried. */
export interface Site extends Pick<Trial, "rows" | "inputs"> {
  redisUrl: string;
}

async function redisCpuSeconds(url: string): Promise<number> {
  const redis = new Redis(url);
  const info = await redis.info("cpu").finally(() => redis.disconnect());
  return info.matchAll(/^used_cpu_(?:sys|user):(\S+)/gm).reduce((sum, match) => sum + Number(match[1]), 0);
}

/** Uses a feature through one interface, and checks the result. A server's start is not counted; a program's is. */
export function tryFeature(
  outer: Bench,
  site: Site,
  name: string,
  feature: Feature,
  way: Way,
): Promise<Timing> {
  builtCommand();
  return withCleanUp(outer, async (bench) => {
    const { urls, seen } = await startServices(bench, feature);
    // No other row quotes these.
    const row = 2 + 3 * WAYS.indexOf(way);
    const trial: Trial = { feature: name, rows: site.rows, row, inputs: site.inputs, urls };
    const env = {
      ...feature.env?.(trial),
      BENCH_TRIAL: JSON.stringify(trial),
      TASKYARD_REDIS_URL: site.redisUrl,
      OPENAI_BASE_URL: urls.model,
      OPENAI_API_KEY: "simulated",
    };
    const project = await createProject(bench, { provider: { baseUrl: urls.model }, env });
    const config = `export { default } from ${JSON.stringify(import.meta.resolve("./config.ts"))};`;
    for (const [file, text] of Object.entries({ ...feature.files, "taskyard.config.mjs": config }))
      await writeFile(project.path(file), text);
    const serve = way === "api" || way === "python" ? await startServe(bench, project) : undefined;

    async function outcomeOf(
      program: Promise<Measurement>,
      parse: Feature["parse"] = JSON.parse,
    ): Promise<Outcome> {
      const { wallSeconds, own, stdout } = await program;
      return { wallSeconds, ...own, result: parse(stdout) };
    }
    const ways: Record<Way, () => Promise<Outcome>> = {
      command: () => outcomeOf(project.taskyard(feature.command!(trial)), feature.parse),
      library: () =>
        outcomeOf(startNode([join(import.meta.dirname, "library.ts")], project.path(""), { env }).finished),
      async api() {
        const startedAtMs = performance.now();
        const result = await feature.api!(serve!, trial);
        return { wallSeconds: (performance.now() - startedAtMs) / 1000, cpuSeconds: 0, peakBytes: 0, result };
      },
      python() {
        const bin = execFileSync(join(ROOT, "scripts/python-tools.sh"), { encoding: "utf8" }).trim();
        const client = {
          TASKYARD_URL: serve!.url,
          TASKYARD_TOKEN: TOKEN,
          PYTHONPATH: join(ROOT, "python/src"),
        };
        const options = { program: join(bin, "python"), env: client };
        return outcomeOf(startNode(["-B", ...feature.python!(trial)], project.path(""), options).finished);
      },
    };

    const serversCpu = async (): Promise<number> =>
      (await redisCpuSeconds(site.redisUrl)) + (serve?.usageSoFar().own.cpuSeconds ?? 0);
    const before = await serversCpu();
    const { result, wallSeconds, cpuSeconds, peakBytes } = await ways[way]();
    const timing = {
      wallSeconds,
      cpuSeconds: cpuSeconds + (await serversCpu()) - before,
      peakBytes: peakBytes + (serve?.usageSoFar().own.peakBytes ?? 0),
    };
    await serve?.stop();
    assert.partialDeepStrictEqual(result, feature.expected(trial));
    assert.equal(seen.unexpected, 0, "Some requests were not as the feature should make them.");
    assert.equal(
      seen.traceBytes > 0,
      "OTEL_EXPORTER_OTLP_ENDPOINT" in env,
      "Traces go only where they are asked for.",
    );
    return timing;
  });
}
