import type { LanguageModelLike } from "@langchain/core/language_models/base";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { Runnable } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { AgentMiddleware } from "langchain";
import { z } from "zod";
import { PROVIDERS } from "../model/dialects.ts";
import { ageSchema } from "./age.ts";
import { type InterruptOn, interruptOnSchema } from "./approval-rules.ts";
import { workflowSchema } from "./workflows.ts";
import { allowUnredactedSchema, redactSchema, roleRedactSchema } from "./redact.ts";
import { examplesSchema } from "./references.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;
const MIB = 1024 * 1024;

function having<T, Given = T>(keys: string[], expected: string): z.ZodType<T, Given> {
  const hasKeys = (value: unknown): boolean => value instanceof Object && keys.every((key) => key in value);
  return z.custom<T>(hasKeys, { error: `expected ${expected}`, abort: true }) as z.ZodType as z.ZodType<
    T,
    Given
  >;
}

const count = z.int().positive();
const usd = z.number().nonnegative();
const text = z.string().min(1, "must not be empty");
const name = z
  .string()
  .regex(/^\w[\w.-]{0,63}$/, "use up to 64 letters, digits, dots, dashes or underscores");

const tool = having<StructuredToolInterface>(["name", "invoke"], "a LangChain tool, made with tool()");
const chatModel = having<BaseChatModel, LanguageModelLike>(["_generate", "invoke"], "a LangChain chat model");
const systemMessage = having<{ text: string }>(["content", "text"], "a SystemMessage").transform(
  ({ text }) => text,
);
const middleware = having<AgentMiddleware>(["name"], "LangChain middleware").refine(
  ({ name }) => name !== "HumanInTheLoopMiddleware",
  "a worker can't answer this middleware's interrupts. Put its rules in the role's interruptOn",
);
const modelChoice = z.union(
  [text, chatModel],
  "expected a key of `models`, a model's name or a LangChain chat model",
);

const requestSettings = {
  maxOutputTokens: count.optional(),
  temperature: z.number().min(0).max(2).optional(),
  reasoningEffort: text.optional(),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/, "use printable ASCII"))
    .optional(),
};

const endpoint = z.strictObject({
  baseUrl: z.url({ protocol: /^https?$/, error: "expected an http or https URL" }).optional(),
  apiKey: z.string().optional(),
  provider: z.enum(PROVIDERS).optional(),
  batchDeployment: text.optional(),
  headers: requestSettings.headers,
  requestsPerMinute: z.number().positive().optional(),
  tokensPerMinute: z.number().positive().optional(),
});

const model = z.strictObject({
  name: text,
  ...endpoint.shape,
  endpoints: z.array(endpoint).min(1, "must not be empty").optional(),
  fallback: text.optional(),
  fallbackAfterMs: z.int().nonnegative().optional(),
  price: z
    .strictObject({ input: usd, cachedInput: usd.optional(), cacheWrite: usd.optional(), output: usd })
    .optional(),
  api: z.enum(["chat", "responses", "anthropic"]).optional(),
  structuredOutput: z.enum(["json_schema", "tool", "prompt"]).optional(),
  schemaInPrompt: z.boolean().optional(),
  serviceTier: text.optional(),
  extraBody: z.record(z.string(), z.json()).optional(),
  ...requestSettings,
});

/** Typed as loosely as Deep Agents types it, so that its subagents fit. */
const roleRules: z.ZodType<InterruptOn, Record<string, boolean | object>> = interruptOnSchema;

const AGREEMENT_ADVICE = "expected a share from 0.5 to below 1, such as 0.95";
export const agreementSchema = z.number(AGREEMENT_ADVICE).min(0.5, AGREEMENT_ADVICE).lt(1, AGREEMENT_ADVICE);

export const roleSchema = z.strictObject({
  name,
  description: text,
  systemPrompt: z.union([z.string(), systemMessage], "expected text or a SystemMessage").optional(),
  model: modelChoice.optional(),
  tools: z.array(tool).optional(),
  skills: z.array(text).readonly().optional(),
  examples: examplesSchema.optional(),
  knowledge: z.array(text).readonly().optional(),
  files: z.boolean().optional(),
  middleware: z.array(middleware).readonly().optional(),
  responseFormat: having<object>([], "a schema, or a LangChain strategy").optional(),
  mode: z
    .string()
    .refine((mode) => mode === "isolated", 'only "isolated" is supported: a task never sees the conversation')
    .optional(),
  runnable: having<Pick<Runnable, "invoke">>(["invoke"], "a compiled LangGraph").optional(),
  version: z.string().optional(),
  distill: z.strictObject({ agreement: agreementSchema }).optional(),
  interruptOn: roleRules.optional(),
  redact: roleRedactSchema.optional(),
  allowUnredacted: allowUnredactedSchema.optional(),
  concurrency: count.optional(),
  rateLimit: z.strictObject({ max: count, duration: count }).optional(),
  attempts: count.default(3),
  timeoutMs: count.max(MAX_TIMER_MS).optional(),
  toolTimeoutMs: count.max(MAX_TIMER_MS).optional(),
  maxSteps: count.default(25),
  ...requestSettings,
});

export const interpreterSchema = z.strictObject({
  memoryLimitBytes: count.min(8 * MIB).default(64 * MIB),
  executionTimeoutMs: z.union([count.max(MAX_TIMER_MS), z.literal(-1)]).default(5000),
  subagents: z.boolean().default(true),
  toolName: z
    .string()
    .regex(/^[\w-]{1,64}$/, "use up to 64 letters, digits, dashes or underscores")
    .default("eval"),
  captureConsole: z.boolean().default(true),
  maxResultChars: count.default(4000),
  ptc: z.array(z.union([text, tool], "expected a tool's name, or a LangChain tool")).default([]),
  maxPtcCalls: count.nullable().optional(),
  toolTimeoutMs: count.max(MAX_TIMER_MS).optional(),
  mode: z.enum(["call", "turn", "thread"]).default("thread"),
  maxSnapshotBytes: count.optional(),
});

export const budgetSchema = z.strictObject({
  maxTasks: count.optional(),
  maxCostUsd: z.number().positive().optional(),
  maxFailureRate: z.number().min(0).max(1).optional(),
});

export const configSchema = z.strictObject({
  model: modelChoice.optional(),
  models: z.record(name, model).default({}),
  subagents: z.array(roleSchema).default([]),
  systemPrompt: z.string().optional(),
  tools: z.array(tool).default([]),
  skills: z.array(text).default([]),
  interruptOn: interruptOnSchema.default({}),
  redact: redactSchema.optional(),
  allowUnredacted: allowUnredactedSchema.optional(),
  interpreter: interpreterSchema.prefault({}),
  embeddings: z
    .union(
      [text, z.strictObject({ local: text })],
      'expected "lexical", a key of `models` or { local: "MODEL" }',
    )
    .default("lexical"),
  budget: budgetSchema.default({}),
  workflows: z.record(name, workflowSchema).default({}),
  retention: ageSchema.optional(),
  namespace: name.default("taskyard"),
});

/** The default export of `taskyard.config.ts`. */
export type TaskyardConfig = z.input<typeof configSchema>;
export type CheckedConfig = z.output<typeof configSchema>;
export type CheckedRole = z.output<typeof roleSchema>;
export type CheckedModel = z.output<typeof model>;
export type InterpreterSettings = Omit<z.output<typeof interpreterSchema>, "ptc"> & { ptc: string[] };
export type Budget = z.output<typeof budgetSchema>;
