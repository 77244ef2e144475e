import { z } from "zod";
import type { JsonObject } from "../../index.ts";
import type { Api, ApiContext } from "../api.ts";
import { PAGE_ITEMS } from "../limits.ts";
import { byId, jsonObject } from "../parameters.ts";
import { approvals, nothing } from "../replies.ts";

const querystring = z.strictObject({
  run: z.string().optional(),
  count: z.coerce.number().int().positive().max(PAGE_ITEMS).default(PAGE_ITEMS),
});

export function approvalRoutes(app: Api, { yard }: ApiContext): void {
  app.get(
    "/api/approvals",
    {
      schema: {
        summary: "List the held tool calls, oldest first",
        querystring,
        response: { 200: approvals },
      },
    },
    ({ query }) => yard.approvals({ runId: query.run, limit: query.count }),
  );

  app.post(
    "/api/approvals/:id/approve",
    {
      schema: {
        summary: "Let a held call go ahead, perhaps with other arguments",
        params: byId,
        body: z.strictObject({ args: jsonObject.optional() }),
        response: { 204: nothing },
      },
    },
    async ({ params, body }, reply) => {
      await yard.approve(params.id, body as { args?: JsonObject });
      return reply.code(204).send();
    },
  );

  app.post(
    "/api/approvals/:id/reject",
    {
      schema: {
        summary: "Refuse a held call, perhaps with a message for the model",
        params: byId,
        body: z.strictObject({ message: z.string().optional() }),
        response: { 204: nothing },
      },
    },
    async ({ params, body }, reply) => {
      await yard.reject(params.id, body);
      return reply.code(204).send();
    },
  );
}
