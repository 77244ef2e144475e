import type { Taskyard } from "../../../src/index.ts";
import type { ProviderRequest } from "../../../test/support/provider.ts";
import type { Serve } from "../serve.ts";

export const WAYS = ["command", "library", "api", "python"] as const;
export type Way = (typeof WAYS)[number];

/** One try of a feature. Its paths are absolute, and everything in it survives JSON. */
export interface Trial {
  feature: string;
  rows: number;
  /** Differs between the interfaces, for a feature that can't be used twice on one row. */
  row: number;
  /** The folder of `writeInputs`. */
  inputs: string;
  urls: { model: string; batches: string; collector: string; down: string };
}

export type Package = typeof import("../../../src/index.ts");

/** More of the config. `model` and `role` go into those of the classifier. */
export interface Settings {
  model?: object;
  models?: object;
  role?: object;
  [key: string]: unknown;
}

/** One piece of work, as each interface that offers it would be asked. All give the same result. */
export interface Feature {
  /** The feature that does the same work with this one off. */
  off?: string;
  /** Written to the project's folder. */
  files?: Record<string, string>;
  config?(trial: Trial, taskyard: Package): Settings | Promise<Settings>;
  env?(trial: Trial): Record<string, string>;
  /** Its standard output is the result, as JSON unless `parse` says otherwise. */
  command?(trial: Trial): string[];
  parse?: (stdout: string) => unknown;
  library?(yard: Taskyard, trial: Trial, taskyard: Package): Promise<unknown>;
  api?(serve: Serve, trial: Trial): Promise<unknown>;
  python?(trial: Trial): string[];
  /** What the result must hold. */
  expected(trial: Trial): unknown;
  /** What every request for a ticket must be like, which shows that the feature was on. */
  sends?(request: ProviderRequest): boolean;
}
