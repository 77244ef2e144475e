import type { StructuredToolInterface } from "@langchain/core/tools";
import { z } from "zod";
import type { ProjectOptions } from "../library/project.ts";
import type { Taskyard, TaskyardOptions } from "../library/taskyard.ts";
import { checked } from "../shared/config/check.ts";
import { type Budget, budgetSchema, interpreterSchema } from "../shared/config/schema.ts";
import type { Backend } from "./agent-files.ts";

export const SOURCE = "createCodeInterpreterMiddleware";

export interface CodeInterpreterMiddlewareOptions
  extends ProjectOptions, Pick<TaskyardOptions, "worker" | "logger"> {
  /** The agent's tools that scripts may call, by name, or other tools. */
  ptc?: (string | StructuredToolInterface)[];
  memoryLimitBytes?: number;
  /** The longest a script may compute at a stretch. Waiting for tasks is free. Negative: no limit. */
  executionTimeoutMs?: number;
  /** In place of the prompt that teaches the script API. */
  systemPrompt?: string | null;
  maxPtcCalls?: number | null;
  /** For one call to `tools.*`. Default: 10 minutes. */
  toolTimeoutMs?: number;
  maxResultChars?: number;
  toolName?: string;
  captureConsole?: boolean;
  /** `false` removes `task()` from scripts. */
  subagents?: boolean;
  /** How long variables last: one call, one `invoke` (the default) or the `thread_id`. */
  mode?: "call" | "turn" | "thread";
  /** The most history kept to restore them. */
  maxSnapshotBytes?: number;
  /** Takes the config, Redis and `worker` from this one, and leaves it open. That keeps an embedded Redis up between scripts. */
  taskyard?: Taskyard;
  /** For each script. Default: the config's. */
  budget?: Budget;
  /** The agent's approval rules. If it has any, each tool that roles and scripts can call needs its rule or `false`. */
  interruptOn?: Record<string, boolean | object>;
  /** The agent's backend, unless its files are in its state. Another one is refused. */
  backend?: Backend | ((runtime: never) => Backend | Promise<Backend>);
  /** `false` keeps the agent's files from the roles. */
  files?: boolean;
}

const given = z.unknown().optional();
const PROJECT_KEYS = ["config", "directory", "redisUrl"] as const;

const optionsSchema = interpreterSchema
  .extend({
    mode: interpreterSchema.shape.mode.unwrap().default("turn"),
    executionTimeoutMs: z.preprocess(
      (ms) => (typeof ms === "number" && ms < 0 ? -1 : ms),
      interpreterSchema.shape.executionTimeoutMs,
    ),
    maxStackSizeBytes: z.never("the sandbox's stack has a fixed size. Remove this option").optional(),
    systemPrompt: z.string().nullish(),
    budget: budgetSchema.optional(),
    interruptOn: z.record(z.string(), z.unknown()).optional(),
    files: z.boolean().optional(),
    backend: given,
    taskyard: given,
    config: given,
    directory: given,
    redisUrl: given,
    worker: given,
    logger: given,
    onNotice: given,
  })
  .refine(
    (options) => !options.taskyard || PROJECT_KEYS.every((key) => options[key] === undefined),
    `taskyard has its own ${PROJECT_KEYS.join(", ")}. Give either it or them`,
  );

export type Interpreter = z.output<typeof interpreterSchema>;

/** Checks all of the options, and returns the interpreter's with their defaults. */
export function interpreterOf(options: CodeInterpreterMiddlewareOptions): Interpreter {
  return z.object(interpreterSchema.shape).parse(checked(optionsSchema, options, SOURCE));
}
