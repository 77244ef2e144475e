// A run with --batch, whose turnarounds are counted rather than timed.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunSummary } from "../../src/index.ts";
import { type BatchService, startBatchService } from "../../test/support/batch-service.ts";
import type { Bench } from "./case.ts";
import type { Measurement } from "./measure.ts";
import { createProject, type Project, type ProjectOptions } from "./project.ts";

/** USD for a million tokens, live. */
const PRICE = { input: 0.15, output: 0.6 };
const LOOK_MS = 1000;
const STILL_LOOKS = 4;

export interface BatchProject {
  project: Project;
  service: BatchService;
}

export interface BatchRun {
  summary: RunSummary;
  measurement: Measurement;
  turnarounds: number;
  /** By the provider's record. */
  billUsd: number;
  /** What the same tokens would have cost live. */
  liveUsd: number;
}

const liveUsdOf = ({ input, output }: { input: number; output: number }): number =>
  (input * PRICE.input + output * PRICE.output) / 1e6;

/** A project whose provider is behind the stand-in for OpenAI's batch API. */
export async function startBatchProject(bench: Bench, options: ProjectOptions): Promise<BatchProject> {
  const service = await startBatchService(options.provider.baseUrl, { turnaroundMs: Infinity });
  bench.defer(() => service.close());
  const model = { provider: "openai", price: PRICE, ...options.model };
  return { service, project: await createProject(bench, { ...options, provider: service, model }) };
}

/** A turnaround passes, and all the batches end, whenever the run has done all that it can without them. */
export async function runInBatches({ project, service }: BatchProject, args: string[]): Promise<BatchRun> {
  const { finished } = project.start(["run", ...args, "--batch", "--id=batch", "--json"]);
  let turnarounds = 0;
  let looks: string[] = [];
  while (!(await Promise.race([finished, sleep(LOOK_MS)]))) {
    const out = service.batches.filter(({ status }) => status === "in_progress");
    const shown = out.length > 0 ? (await project.taskyard(["show", "batch", "--json"])).stdout : "";
    looks = shown === looks[0] ? [...looks, shown] : [shown];
    if (!shown || shown.includes("submitting") || looks.length < STILL_LOOKS) continue;
    for (const batch of out) await batch.finish();
    turnarounds++;
    looks = [];
  }
  const measurement = await finished;
  const summary = JSON.parse(measurement.stdout) as RunSummary;
  const [live, batched] = [liveUsdOf(service.tokens.live), liveUsdOf(service.tokens.batch)];
  const billUsd = live + batched / 2;
  assert(Math.abs(summary.usage.costUsd! / billUsd - 1) < 1e-6, "The run's cost is not the provider's bill.");
  return { summary, measurement, turnarounds, billUsd, liveUsd: live + batched };
}
