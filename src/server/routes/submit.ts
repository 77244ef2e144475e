import multipart from "@fastify/multipart";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import { type RowResult, type Run, RunExistsError, type RunOptions, type RunSummary } from "../../index.ts";
import { budgetSchema, checked, readOptionsSchema } from "../../library/server-parts.ts";
import type { Api, ApiContext } from "../api.ts";
import { HttpError } from "../http-error.ts";
import { JSON_BODY_BYTES, REPLY_ROWS, UPLOAD_BYTES, WAIT_SECONDS } from "../limits.ts";
import { jsonObject } from "../parameters.ts";
import { previewOf } from "../preview.ts";
import { preview, submitted } from "../replies.ts";
import { receiveUpload } from "../upload.ts";

const base64File = z.strictObject({ base64: z.base64() });

// Only these keys reach the library, and none of them names a file or a folder of the server's.
const submission = z.strictObject({
  script: z.string().optional().describe("The script's code. Give this or request"),
  params: z.record(z.string(), z.string()).optional().describe("What the script reads as params"),
  request: z.string().optional().describe("What the main agent is to do"),
  name: z.string().min(1).max(200).optional().describe("What to call the run, in lists"),
  scriptName: z.string().min(1).max(200).optional().describe("For errors. Default: name"),
  id: z.string().optional().describe("Posting the same id again starts nothing new"),
  budget: budgetSchema.optional(),
  limit: z.int().positive().optional().describe("Takes only the first rows"),
  columns: z.array(z.string()).min(1).optional().describe("The only columns that are stored or sent"),
  random: z.boolean().optional().describe("Makes the rows of limit a random sample"),
  seed: z.union([z.string(), z.number()]).optional().describe("Draws another random sample"),
  labels: z
    .record(z.string(), z.string())
    .optional()
    .describe(
      "Each field of a result, with the column that holds its right value. No script or model sees it",
    ),
  reuse: z.string().optional().describe("A run whose matching successes are taken"),
  workspace: z
    .record(z.string(), z.union([z.string(), base64File], 'expected text, or { "base64": "..." }'))
    .optional()
    .describe("Files for the roles: each path with its text, or with its bytes in base64"),
  context: jsonObject.optional().describe("Values for the tools, which the model never sees"),
  batch: z.boolean().optional().describe("Sends the requests through the provider's batch API"),
  simulate: z.boolean().optional(),
  byAgent: z.boolean().optional().describe("An agent wrote the script, and will be told its outcome"),
});

const withRows = submission.extend({
  rows: z
    .array(jsonObject)
    .optional()
    .describe("The input. A number too long for JavaScript is kept as text"),
});

const withFile = submission.extend(readOptionsSchema.shape);

const querystring = z.strictObject({
  wait: z.coerce.number().min(0).max(WAIT_SECONDS).optional().describe("Seconds to wait for the run to stop"),
});

const response = {
  200: submitted.describe("With wait: it has finished or paused. Without: the id was there already"),
  201: submitted.describe("It has started"),
  202: submitted.describe("It was still active when the wait ended"),
};

type Submission = z.output<typeof submission> & Pick<RunOptions, "rows">;

function decoded(files: NonNullable<Submission["workspace"]>): RunOptions["workspace"] {
  return Object.fromEntries(
    Object.entries(files).map(([path, content]) => [
      path,
      typeof content === "string" ? content : Buffer.from(content.base64, "base64"),
    ]),
  );
}

async function startOnce(context: ApiContext, body: Submission): Promise<{ run: Run; isNew: boolean }> {
  const { script, scriptName = body.name ?? "script", request, ...options } = body;
  if ((script === undefined) === (request === undefined)) {
    throw new HttpError(400, 'The body needs either "script" or "request".');
  }
  try {
    const run = await context.yard.start({
      ...options,
      workspace: options.workspace && decoded(options.workspace),
      ...(script === undefined ? { request } : { script: { code: script, name: scriptName } }),
      simulate: context.simulate || options.simulate,
      detach: !(await context.service).hasRoom,
    } as RunOptions);
    return { run, isNew: true };
  } catch (error) {
    if (!(error instanceof RunExistsError)) throw error;
    return { run: await context.yard.run(body.id!), isNew: false };
  }
}

async function firstResults(run: Run, { rows }: RunSummary): Promise<RowResult[]> {
  const results: RowResult[] = [];
  // A script that completed without `mapRows` has its own result, and none for each row.
  if (rows.succeeded + rows.failed + rows.notRun === 0) return results;
  for await (const result of run.results()) if (results.push(result) === REPLY_ROWS) break;
  return results;
}

async function answer(
  context: ApiContext,
  { run, isNew }: { run: Run; isNew: boolean },
  waitSeconds: number | undefined,
  reply: FastifyReply,
): Promise<object> {
  reply.header("location", `/api/runs/${encodeURIComponent(run.id)}`);
  if (waitSeconds === undefined) {
    reply.code(isNew ? 201 : 200);
    return run.summary();
  }
  const summary = await run.wait(context.signalFor(reply, waitSeconds * 1000));
  if (summary.status === "queued" || summary.status === "running") {
    reply.code(202);
    return summary;
  }
  return { ...summary, results: await firstResults(run, summary) };
}

export async function submitRoutes(app: Api, context: ApiContext): Promise<void> {
  app.post(
    "/api/runs",
    { schema: { summary: "Start a run", querystring, body: withRows, response } },
    async ({ body, query }, reply) =>
      answer(context, await startOnce(context, body as Submission), query.wait, reply),
  );

  await app.register(async (scope: Api) => {
    await scope.register(multipart, {
      limits: { fileSize: UPLOAD_BYTES, files: 1, fields: 10, fieldSize: JSON_BODY_BYTES },
    });
    const form = z.object({ run: withFile, file: z.file() });
    const schema = {
      summary: "Start a run on a file: a form with the JSON of POST /api/runs as run, and then file",
      querystring,
      response,
    };
    scope.post("/api/runs/upload", { schema, config: { form } }, async (request, reply) => {
      await using upload = await receiveUpload(request);
      const { format, encoding, delimiter, headerRow, footerRows, sheet, ...body } = checked(
        withFile,
        upload.run,
        'The field "run"',
      );
      const rows = upload.rows({ format, encoding, delimiter, headerRow, footerRows, sheet });
      return await answer(context, await startOnce(context, { ...body, rows }), request.query.wait, reply);
    });

    scope.post(
      "/api/preview",
      {
        schema: { summary: "Check a file, and get its columns and first rows", response: { 200: preview } },
        config: { form: z.object({ run: readOptionsSchema, file: z.file() }) },
      },
      async (request, reply) => {
        await using upload = await receiveUpload(request);
        const rows = upload.rows(checked(readOptionsSchema, upload.run, 'The field "run"'));
        return await previewOf(rows, context.signalFor(reply));
      },
    );
  });
}
