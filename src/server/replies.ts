import { z } from "zod";

// The replies, for the OpenAPI description. The tests check real replies against it.

export const count = z.int().nonnegative();
const timeMs = z.int().describe("Milliseconds since 1970");
const costUsd = z.number().nullable().describe("null when it isn't known");
const next = count
  .nullable()
  .describe("The next page's cursor; null at the end. A page may be empty before it");
const usage = z.looseObject({ inputTokens: count, outputTokens: count, costUsd });
export const error = z.looseObject({ name: z.string(), message: z.string(), code: z.string().optional() });

export const rowStatus = z.enum(["succeeded", "failed", "notRun", "erased"]);
export const taskStatus = z.enum([
  "queued",
  "running",
  "succeeded",
  "reused",
  "distilled",
  "failed",
  "erased",
]);

const fault = {
  field: z.string().optional().describe("The key of the request that is at fault, or file"),
  problem: z.string().optional().describe("The cause alone, with no command or flag in it"),
  suggestion: z.union([z.string(), z.number()]).optional().describe("A value that would probably do"),
};

export const refusal = z
  .looseObject({ error: error.extend(fault) })
  .describe("What is wrong, and what to do next");
export const nothing = z.null().describe("Done");

export const summary = z.looseObject({
  id: z.string(),
  status: z.enum(["queued", "running", "paused", "completed", "failed", "cancelled"]),
  reason: z.enum(["budget", "failures", "approval", "billing", "config", "interrupted"]).nullable(),
  simulated: z.boolean(),
  result: z.unknown(),
  error: error.nullable(),
  tasks: z.looseObject({
    total: count,
    succeeded: count,
    failed: count,
    cancelled: count,
    reused: count,
    distilled: count,
  }),
  rows: z.looseObject({
    total: count,
    succeeded: count,
    failed: count,
    notRun: count,
    erased: count.optional(),
  }),
  unawaited: count.optional(),
  batches: z
    .array(
      z.looseObject({
        id: z.string().nullable().describe("The provider's"),
        role: z.string(),
        model: z.string(),
        status: z.string(),
        requests: count,
        finished: count,
        submittedAt: z.number(),
      }),
    )
    .optional()
    .describe("For a batch run: those that are out"),
  usage,
  savings: z
    .looseObject({ reuseUsd: z.number(), cacheUsd: z.number(), batchUsd: z.number(), distillUsd: z.number() })
    .describe("What the run would have cost more without each"),
  cachedShare: z.number().describe("Of the input tokens, the share read from the provider's prompt cache"),
});

export const row = z.looseObject({
  row: count,
  sourceRow: count.optional().describe("In a random sample, its number in the whole input"),
  input: z.record(z.string(), z.unknown()),
  result: z.unknown().optional(),
  error: error.optional(),
  corrected: z.array(z.string()).optional().describe("The fields of result that a person has corrected"),
  original: z.unknown().optional().describe("The model's own result, where it has been corrected"),
});

export const submitted = summary.extend({ results: z.array(row).optional() });
export const rowPage = z.looseObject({ rows: z.array(row.extend({ status: rowStatus })), next });

export const preview = z.looseObject({
  rows: count,
  columns: z.array(z.string()),
  firstRows: z.array(z.record(z.string(), z.unknown())),
});

export const report = z.looseObject({
  summary,
  name: z.string().nullable(),
  scriptName: z.string(),
  input: z.looseObject({ rows: count, columns: z.array(z.string()) }).nullable(),
  roles: z.array(
    z.looseObject({
      name: z.string(),
      waiting: count,
      running: count,
      succeeded: count,
      failed: count,
      usage,
    }),
  ),
  failures: z.array(z.looseObject({ of: z.enum(["tasks", "rows"]), count, error })),
  notices: z.array(z.string()),
  createdAt: timeMs,
  startedAt: timeMs.nullable(),
  finishedAt: timeMs.nullable(),
});

export const runList = z.looseObject({ runs: z.array(report), total: count });

const taskLine = z.looseObject({
  id: z.string(),
  seq: count,
  row: count.optional().describe("The row that asked for it, counted from 1, where that is known"),
  role: z.string(),
  status: taskStatus,
  description: z.string(),
  label: z.string().optional(),
  attachments: z.array(z.looseObject({ path: z.string().optional(), url: z.string().optional() })).optional(),
  held: z.boolean().optional().describe("It waits for an approval"),
  error: error.optional(),
  finishedAt: timeMs.optional(),
});

export const taskPage = z.looseObject({ tasks: z.array(taskLine), next });
export const rowWithTasks = rowPage.shape.rows.element.extend({ tasks: z.array(taskLine) });
export const task = taskLine.extend({
  result: z.unknown().optional(),
  account: usage
    .extend({
      worker: z.string(),
      durationMs: z.number(),
      requests: count,
      model: z.string().optional(),
      steps: z.array(z.unknown()),
    })
    .optional(),
});

export const scripts = z.looseObject({
  request: z.string().nullable(),
  scripts: z.array(z.looseObject({ name: z.string(), code: z.string() })),
});

export const spread = z.looseObject({
  rows: count,
  sampled: z.boolean(),
  fields: z.array(
    z.looseObject({
      field: z.string(),
      values: z.array(z.looseObject({ value: z.string(), count })),
      other: count,
    }),
  ),
});

export const timeline = z.looseObject({
  stepMs: count,
  points: z.array(z.looseObject({ at: timeMs, succeeded: count, failed: count, tokens: count, costUsd })),
});

export const approvals = z.array(
  z.looseObject({
    id: z.string(),
    runId: z.string(),
    subagentType: z.string(),
    tool: z.string(),
    args: z.unknown(),
  }),
);

export const approvalPage = z.looseObject({ approvals, total: count.describe("All that match"), next });

export const approvalStatus = z.looseObject({
  status: z.enum(["pending", "approved", "edited", "rejected"]),
  args: z.unknown().optional().describe("As edited"),
  message: z.string().optional().describe("Of a rejection"),
});

const member = z.looseObject({ id: z.string(), host: z.string(), pid: count });

export const fleet = z.looseObject({
  workers: z.array(member.extend({ simulated: z.boolean(), concurrency: count, active: count })),
  servers: z.array(member),
  queues: z.array(z.looseObject({ name: z.string(), role: z.string(), waiting: count, active: count })),
  quotas: z.array(z.looseObject({})),
  backlog: count.describe("Tasks and rows of active runs that no worker has yet"),
  problems: z.array(
    z.looseObject({ type: z.enum(["outage", "hold", "withdrawn", "lostWorker"]), since: timeMs }),
  ),
  bottleneck: z.looseObject({ type: z.string() }).describe("What limits the work right now"),
});

export const project = z.looseObject({
  version: z.string(),
  namespace: z.string(),
  simulate: z.boolean(),
  reviewOnly: z.boolean().describe("The request has the review token"),
  roles: z.array(
    z.looseObject({
      name: z.string(),
      description: z.string(),
      flex: z.boolean().optional().describe("Its model is on the flex tier, so batches save nothing"),
    }),
  ),
  budget: z.looseObject({ maxTasks: count.optional(), maxCostUsd: z.number().optional() }),
  workflows: z.array(z.string()),
});
