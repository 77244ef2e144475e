// The config of every trial's project. The library's program takes its feature from here too.
import { importBuilt } from "../built.ts";
import { CLASSIFIER, MODEL, promptFor } from "../roles.ts";
import type { Package, Trial } from "./feature.ts";
import { READ_FEATURES } from "./read-features.ts";
import { RUN_FEATURES } from "./run-features.ts";

export const trial = JSON.parse(process.env.BENCH_TRIAL!) as Trial;
export const feature = RUN_FEATURES[trial.feature] ?? READ_FEATURES[trial.feature]!;
export const taskyard = await importBuilt<Package>("index.js");

const { model, models, role, ...settings } = (await feature.config?.(trial, taskyard)) ?? {};

export default {
  model: "main",
  // A provider's own address is its default, so each model is given the stand-in's.
  models: Object.fromEntries(
    Object.entries({ main: { name: MODEL, ...model }, ...models }).map(([key, each]) => [
      key,
      { baseUrl: trial.urls.model, apiKey: "simulated", ...each },
    ]),
  ),
  subagents: [
    { name: CLASSIFIER, description: "Sorts tickets", systemPrompt: promptFor(CLASSIFIER), ...role },
  ],
  ...settings,
};
