import type { LoadedScript } from "../../bundler/load-script.ts";
import { readBundle } from "../../orchestrator/stored-bundle.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { readSpec, type RunSpec } from "../../shared/store/runs/run-spec.ts";
import { checkCollected } from "../batches.ts";
import { storedRows } from "./input.ts";
import type { RetryOptions, RunOptions } from "./run-options.ts";

/** What starts a run that does the work of `run` again, on its stored input. */
export async function optionsOfRetry(run: RunKeys, options: RetryOptions): Promise<RunOptions> {
  const spec = await readSpec(run);
  const { name, input, simulated, batch } = spec;
  if (batch) await checkCollected(run, "A retry would pay for them again");
  return {
    ...options,
    ...(await workOf(run, spec, options)),
    name: options.name ?? name,
    batch: options.batch ?? batch,
    rows: input ? storedRows(run, input) : undefined,
    labels: input?.labels,
    reuse: run.id,
    simulate: simulated,
  };
}

/** The script that is given, or else the run's own request or script. */
async function workOf(run: RunKeys, spec: RunSpec, { script, params }: RetryOptions): Promise<RunOptions> {
  if (spec.ask && !script) {
    const { request, thread, sample, draft } = spec.ask;
    return { request, thread, sample, draft };
  }
  const stored = async (): Promise<LoadedScript> => ({ ...spec.script, bundle: await readBundle(run, spec) });
  return {
    script: script ?? (await stored()),
    params: spec.params ? { ...spec.params, ...params } : params,
    confirmScripts: false,
  };
}
