import { stringify } from "node:querystring";
import { Readable } from "node:stream";
import { z } from "zod";
import { signLink } from "../access.ts";
import type { Api, ApiContext } from "../api.ts";
import { byId } from "../parameters.ts";

const MEDIA_TYPES = {
  jsonl: "application/x-ndjson; charset=utf-8",
  csv: "text/csv; charset=utf-8",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
};

const format = z.enum(["jsonl", "csv", "xlsx"]).default("jsonl");

const flag = z.stringbool().default(false);

const querystring = z.strictObject({
  format,
  failed: flag.describe("Only the rows that failed"),
  tasks: flag.describe("Each task with its answer, in place of the rows"),
  result: flag.describe("The script's own result, in place of the rows"),
  labels: z
    .string()
    .optional()
    .describe(
      "The reviewed rows as a labelled file: fields, with commas between, or empty for those that were corrected",
    ),
  expires: z.string().optional().describe("Part of a link"),
  signature: z.string().optional().describe("Part of a link"),
});

/** An id may hold characters, such as a colon, that a file's name can't. */
function fileName(id: string, extension: string, failed: boolean): string {
  return `${id.replaceAll(/[^\w.@+=-]/g, "_")}${failed ? "-failed" : ""}.${extension}`;
}

export function exportRoutes(app: Api, { yard, token }: ApiContext): void {
  app.get(
    "/api/runs/:id/export",
    {
      schema: { summary: "Download a run's results", params: byId, querystring },
      config: { access: "token or link" },
    },
    async ({ params: { id }, query }, reply) => {
      const { format, failed, tasks, result } = query;
      const labels = query.labels === "" || query.labels?.split(",");
      const content = await (await yard.run(id)).encode(format, { failed, labels, tasks, result });
      reply.header("content-disposition", `attachment; filename="${fileName(id, format, failed)}"`);
      reply.type(MEDIA_TYPES[format]);
      return Readable.from(content, { objectMode: false });
    },
  );

  app.post(
    "/api/runs/:id/export-link",
    {
      schema: {
        summary: "Get a link to the download that works for a minute without the token",
        params: byId,
        body: z.strictObject({
          format,
          failed: z.boolean().default(false),
          tasks: z.boolean().default(false),
          result: z.boolean().default(false),
        }),
        response: { 200: z.object({ url: z.string() }) },
      },
    },
    async ({ params: { id }, body: { format, ...options } }) => {
      // Nothing is read yet. This refuses now what the download would refuse.
      await (await yard.run(id)).encode(format, options);
      const path = `/api/runs/${encodeURIComponent(id)}/export?${stringify({ format, ...options })}`;
      return { url: signLink(path, token, Date.now()) };
    },
  );
}
