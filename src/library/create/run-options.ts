import { z } from "zod";
import type { ScriptSource } from "../../bundler/load-script.ts";
import { type Budget, budgetSchema } from "../../shared/config/schema.ts";
import { LIMITS } from "../../shared/limits.ts";
import { labelsSchema } from "../call-options.ts";
import type { RunResources } from "./stage-resources.ts";
import type { InputChoice, Rows } from "./input.ts";

export const LAST_RUN = "last";

/** The options that starting, resuming and retrying a run have in common. */
export interface ControlOptions {
  /** Overrides the config's budget, or on a resume the run's. */
  budget?: Budget;
  /** Sends the requests through the provider's batch API. On a resume, `false` finishes a batch run live. */
  batch?: boolean;
  /** Leaves the run to `taskyard serve`. */
  detach?: boolean;
  /** Cancels the run. */
  signal?: AbortSignal;
}

export interface AskOptions {
  /** What the main agent is to do, in place of a `script`. */
  request?: string;
  /** Continues the conversation of this name, or starts it. */
  thread?: string;
  /** Shows the main agent this many rows. Default: none. */
  sample?: number;
  /** Makes the result the script that the main agent writes, and runs nothing. */
  draft?: boolean;
  /** Holds each of its scripts for approval. */
  confirmScripts?: boolean;
}

export interface RunOptions extends ControlOptions, AskOptions, InputChoice, RunResources {
  /** The code, `{ code, name }` or `{ file }`. Only a script from a file may import files. */
  script?: ScriptSource;
  /** The script's `params`. On a retry they are added to the run's. */
  params?: Record<string, string>;
  /** Any iterable or async iterable of objects. Each is stored as `JSON.stringify` writes it. */
  rows?: Rows;
  /** One that is taken throws `RunExistsError`. Default: a new one. */
  id?: string;
  /** What people call it, in lists. A retry keeps it. */
  name?: string;
  /** A run whose matching successes are taken instead of paid for. `"last"` takes this script's latest runs. */
  reuse?: string;
  /** Runs against the simulator. */
  simulate?: boolean;
  /** @internal Another program's agent wrote the script. A fault in it is its outcome, not a refusal. */
  byAgent?: boolean;
  /** @internal The thread whose variables such a script has. */
  scriptThread?: string;
  /** @internal The workflow whose tickets the rows are. */
  workflow?: string;
  /** @internal The rows are tickets that failed in the run in `reuse`, whose call log has them under these indexes. */
  callRows?: number[];
  /** Runs with the same scope share one error budget for `distill`, so that small ones can distil too. */
  distillScope?: string;
}

export interface RetryOptions extends Partial<
  Omit<RunOptions, "rows" | "labels" | "reuse" | "simulate" | "request">
> {
  /** Makes tool calls again that have succeeded. Default: they get their recorded results. */
  repeatTools?: boolean;
}

function isIterable(value: unknown): boolean {
  return value instanceof Object && (Symbol.iterator in value || Symbol.asyncIterator in value);
}

function jsonOfUpTo(chars: number): z.ZodType {
  const fits = (value: unknown): boolean => {
    try {
      return JSON.stringify(value).length <= chars;
    } catch {
      return false;
    }
  };
  return z.custom(fits, `expected JSON of up to ${chars.toLocaleString("en-US")} characters`);
}

const nameSchema = z
  .string()
  .regex(
    /^\w[\w.:@+=-]{0,127}$/,
    "use up to 128 letters, digits and . : @ + = _ -, starting with a letter or digit",
  );
const fileContent = z.union([z.string(), z.instanceof(Uint8Array)]);

export const controlOptionsSchema = z.strictObject({
  budget: budgetSchema.optional(),
  batch: z.boolean().optional(),
  detach: z.boolean().optional(),
  signal: z.instanceof(AbortSignal).optional(),
});

export const runOptionsSchema = controlOptionsSchema.extend({
  script: z
    .union(
      [
        z.string(),
        z.strictObject({ code: z.string(), name: z.string(), file: z.string().optional() }),
        z.strictObject({ file: z.string() }),
      ],
      "expected the script's code, or { file }",
    )
    .optional(),
  params: jsonOfUpTo(LIMITS.paramsChars)
    .pipe(z.record(z.string().min(1), z.string()))
    .optional(),
  request: z.string().regex(/\S/, "say what to do").max(LIMITS.requestChars).optional(),
  thread: nameSchema.optional(),
  sample: z.int().nonnegative().max(LIMITS.sampleRows).optional(),
  draft: z.boolean().optional(),
  confirmScripts: z.boolean().optional(),
  rows: z.custom(isIterable, "expected an array or another iterable of rows").optional(),
  id: nameSchema.refine((id) => id !== LAST_RUN, `"${LAST_RUN}" is reserved`).optional(),
  name: z.string().min(1).max(200).optional(),
  limit: z.int().positive().optional(),
  random: z.boolean().optional(),
  seed: z.union([z.string(), z.number()], "expected a number or a string").optional(),
  columns: z.array(z.string()).min(1).optional(),
  labels: labelsSchema.optional(),
  workspace: z
    .union(
      [z.string().min(1), z.record(z.string(), fileContent)],
      "expected a folder, or each path's content",
    )
    .optional(),
  context: jsonOfUpTo(LIMITS.contextChars)
    .pipe(z.record(z.string(), z.json(), 'expected a JSON object, such as {"tenant": "acme"}'))
    .optional(),
  reuse: z.string().optional(),
  simulate: z.boolean().optional(),
  distillScope: nameSchema.optional(),
  byAgent: z.boolean().optional(),
  scriptThread: nameSchema.optional(),
});

export const retryOptionsSchema = runOptionsSchema
  .omit({
    rows: true,
    labels: true,
    reuse: true,
    simulate: true,
    request: true,
  })
  .extend({ repeatTools: z.boolean().optional() });

/** `overrides`, and `base` wherever that says nothing. */
export function mergeBudgets(base: Budget, overrides: Budget = {}): Budget {
  return { ...base, ...Object.fromEntries(Object.entries(overrides).filter(([, cap]) => cap !== undefined)) };
}
