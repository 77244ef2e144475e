import { z } from "zod";
import type { ScriptSource } from "../bundler/load-script.ts";
import { runOptionsSchema } from "../library/create/run-options.ts";
import { interpreterSchema } from "../shared/config/schema.ts";
import type { Json } from "../shared/json.ts";
import type { AttachmentRef } from "../shared/tasks/attachment.ts";

/** One call of `task()`. */
export interface TestTask {
  description: string;
  subagentType: string;
  /** As JSON Schema, also where the script gave a Zod schema. */
  responseSchema?: Json;
  attachments?: AttachmentRef[];
  label?: string;
  /** The index of the row of `mapRows` that it is for. */
  rowIndex?: number;
}

export interface TestOptions {
  /** The code, or `{ file }`. */
  script: ScriptSource;
  rows?: Iterable<object> | AsyncIterable<object>;
  params?: Record<string, string>;
  /** Answers each task. An error that it throws fails the task, with the error's `code` or `agent_error`. A failed assertion fails the test. */
  task?: (task: TestTask) => unknown;
  /** The functions behind `tools.*`. */
  tools?: Record<string, (args: never) => unknown>;
  /** The names that `task()` accepts. Default: all. */
  roles?: string[];
  /** The sandbox's limits, as in the config. */
  interpreter?: { memoryLimitBytes?: number; executionTimeoutMs?: number; maxPtcCalls?: number | null };
}

const { script, rows, params } = runOptionsSchema.shape;

export const testOptionsSchema = z.strictObject({
  script: script.unwrap(),
  rows,
  params,
  task: z.function().optional(),
  tools: z.record(z.string(), z.function()).optional(),
  roles: z.array(z.string()).optional(),
  interpreter: interpreterSchema
    .pick({ memoryLimitBytes: true, executionTimeoutMs: true, maxPtcCalls: true })
    .prefault({}),
});
