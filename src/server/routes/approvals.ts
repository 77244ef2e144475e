import { z } from "zod";
import type { Approval, JsonObject } from "../../index.ts";
import type { Api, ApiContext } from "../api.ts";
import { PAGE_ITEMS } from "../limits.ts";
import { byId, jsonObject, pageSize } from "../parameters.ts";
import { approvalPage, approvals, approvalStatus, nothing } from "../replies.ts";

const querystring = z.strictObject({
  run: z.string().optional(),
  count: pageSize.unwrap().default(PAGE_ITEMS),
});

const pageQuery = z.strictObject({
  text: z.string().default("").describe("Sought in the run's id, the role, the tool and its arguments"),
  cursor: z.coerce.number().int().nonnegative().default(0),
  count: pageSize,
});

/** The cursor is a time, so that deciding one page's calls skips none of the next. Calls of one moment share a page. */
function pageOf(all: Approval[], { text, cursor, count }: z.output<typeof pageQuery>): object {
  const sought = text.trim().toLowerCase();
  const matches = ({ runId, subagentType, tool, args }: Approval): boolean =>
    `${runId} ${subagentType} ${tool} ${JSON.stringify(args)}`.toLowerCase().includes(sought);
  const matching = sought ? all.filter(matches) : all;
  const rest = matching.filter(({ createdAt }) => createdAt >= cursor);
  const until = rest[count - 1]?.createdAt ?? Infinity;
  const page = rest.filter(({ createdAt }) => createdAt <= until);
  return { approvals: page, total: matching.length, next: rest[page.length]?.createdAt ?? null };
}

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

  app.get(
    "/api/approvals/search",
    {
      schema: {
        summary: "Get a page of the held tool calls",
        querystring: pageQuery,
        response: { 200: approvalPage },
      },
    },
    async ({ query }) => pageOf(await yard.approvals(), query),
  );

  app.get(
    "/api/approvals/:id",
    {
      schema: { summary: "Get what was decided on a call", params: byId, response: { 200: approvalStatus } },
    },
    ({ params }) => yard.approvalStatus(params.id),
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
