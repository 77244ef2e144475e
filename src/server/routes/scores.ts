import { z } from "zod";
import { parseLabel } from "../../library/server-parts.ts";
import type { Labels, ScoreOptions } from "../../index.ts";
import type { Api, ApiContext } from "../api.ts";
import { byId, wholeNumber } from "../parameters.ts";
import { count } from "../replies.ts";

const querystring = z.strictObject({
  label: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("FIELD=COLUMN, and repeatable. Default: the run's own labels"),
  limit: wholeNumber.optional().describe("Reads only this many rows from the start of a run"),
  listed: wholeNumber
    .optional()
    .describe("How many confusions, or changes of each kind, to list. Default: 10"),
});

const share = z.number().nullable();
const warnings = z.array(z.string());

const score = z.looseObject({
  id: z.string(),
  rows: z.looseObject({ total: count, failed: count, notRun: count }),
  fields: z.record(
    z.string(),
    z.looseObject({
      scored: count,
      correct: count,
      accuracy: share,
      interval: z.array(z.number()).nullable().describe("95%"),
      macroF1: share,
    }),
  ),
  estimate: z.looseObject({ scored: count, waiting: count }).optional().describe("From a random review"),
  costPerThousandRowsUsd: z.number().nullable(),
  warnings,
});

const comparison = z.looseObject({
  rows: z.looseObject({ compared: count, notRun: count, onlyInA: count, onlyInB: count }),
  fields: z.record(
    z.string(),
    z.looseObject({
      changed: count,
      agreement: z.number(),
      fixed: count.optional(),
      broken: count.optional(),
      pValue: z.number().optional(),
    }),
  ),
  warnings,
});

function optionsOf({ label = [], ...options }: z.output<typeof querystring>): ScoreOptions {
  return {
    ...options,
    labels: [label].flat().reduce<Labels | undefined>((all, text) => parseLabel(text, all), undefined),
  };
}

export function scoreRoutes(app: Api, { yard }: ApiContext): void {
  app.get(
    "/api/runs/:id/score",
    {
      schema: { summary: "Score a run against labels", params: byId, querystring, response: { 200: score } },
    },
    async ({ params, query }) => (await yard.run(params.id)).score(optionsOf(query)),
  );

  app.get(
    "/api/runs/:id/compare/:other",
    {
      schema: {
        summary: "Compare a run's answers with another's",
        params: byId.extend({ other: z.string() }),
        querystring,
        response: { 200: comparison },
      },
    },
    ({ params, query }) => yard.compare(params.id, params.other, optionsOf(query)),
  );
}
