import { z } from "zod";
import type { Api, ApiContext } from "../api.ts";
import { HttpError } from "../http-error.ts";
import { jsonObject, pageSize, wholeNumber } from "../parameters.ts";
import { count, error } from "../replies.ts";

const byName = z.object({ name: z.string() });
const arrivals = z.looseObject({ accepted: count, unchanged: count, stale: count, erased: count });

const status = z.looseObject({
  name: z.string(),
  arrivals,
  backlog: z.looseObject({ waiting: count, running: count, outbox: count }),
  delivered: count,
  failed: z.looseObject({ script: count, refused: count, retrying: count }),
  spentTodayUsd: z.number(),
  maxCostUsdPerDay: z.number().nullable(),
  paused: z.looseObject({ reason: z.string(), message: z.string() }).nullable(),
  lastPoll: z.looseObject({ at: z.int(), error: z.string().nullable() }).nullable(),
});

const delivery = z.looseObject({
  workflow: z.string(),
  key: z.string(),
  status: z.enum(["pending", "retrying", "refused", "scriptFailed"]),
  runId: z.string(),
  result: z.unknown().optional(),
  error: error.nullable(),
  attempts: count,
  arrivedAt: z.int(),
});

export function workflowRoutes(app: Api, context: ApiContext): void {
  const { yard } = context;
  app.get(
    "/api/workflows",
    { schema: { summary: "Get how each workflow stands", response: { 200: z.array(status) } } },
    () => yard.workflows(),
  );

  app.get(
    "/api/workflows/:name/deliveries",
    {
      schema: {
        summary: "List the results that wait to be written back, and the tickets that have failed",
        params: byName,
        querystring: z.strictObject({
          failed: z.stringbool().default(false),
          offset: wholeNumber.default(0),
          count: pageSize,
        }),
        response: { 200: z.array(delivery) },
      },
    },
    async ({ params, query }) => (await yard.workflow(params.name)).deliveries(query),
  );

  app.post(
    "/api/workflows/:name/retry",
    {
      schema: {
        summary: "Try failed deliveries and scripts again: all, or those of some tickets",
        params: byName,
        body: z.strictObject({ keys: z.array(z.union([z.string(), z.number()])).optional() }),
        response: { 200: z.looseObject({ retried: count }) },
      },
    },
    async ({ params, body }) => ({ retried: await (await yard.workflow(params.name)).retry(body.keys) }),
  );

  app.post(
    "/api/workflows/:name/resume",
    {
      schema: {
        summary: "End a workflow's pause for failures",
        params: byName,
        response: { 200: z.looseObject({ resumed: z.boolean() }) },
      },
    },
    async ({ params }) => ({ resumed: await (await yard.workflow(params.name)).resume() }),
  );

  app.post(
    "/api/workflows/:name/tickets",
    {
      schema: {
        summary: "Add rows to a workflow as tickets",
        params: byName,
        body: z.strictObject({ rows: z.array(jsonObject) }),
        response: { 202: arrivals },
      },
    },
    async ({ params, body }, reply) => {
      const counts = await (await yard.workflow(params.name)).add(body.rows as object[]);
      return reply.code(202).send(counts);
    },
  );

  app.post(
    "/api/workflows/:name/sync",
    {
      schema: {
        summary: "Poll, run and deliver now or, in a dry run, say what would be written",
        params: byName,
        body: z.strictObject({ dryRun: z.boolean().optional(), limit: z.int().positive().optional() }),
      },
    },
    async ({ params, body: { dryRun, limit } }, reply) => {
      const workflow = await yard.workflow(params.name);
      if (context.simulate)
        throw new HttpError(409, "This server only simulates, and a sync asks the real model.");
      if (limit !== undefined && !dryRun)
        throw new HttpError(400, "limit is for a dry run. Add dryRun: true.");
      const signal = context.signalFor(reply);
      return dryRun ? workflow.dryRun({ limit, signal }) : workflow.sync({ signal });
    },
  );
}
