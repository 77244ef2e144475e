import { Readable } from "node:stream";
import { z } from "zod";
import type { Run } from "../../index.ts";
import type { Api, ApiContext } from "../api.ts";
import { byId, pageSize, wholeNumber } from "../parameters.ts";
import * as replies from "../replies.ts";

const EVENT_MS = 500;
/** Proxies close a connection that stays silent. */
const KEEP_ALIVE_MS = 15_000;

/** A stream that ends without `end` was cut short, and the client should ask again. */
async function* eventsOf(run: Run, signal: AbortSignal): AsyncIterable<string> {
  let last = { data: "", atMs: 0 };
  for await (const { report } of run.events({ types: ["progress"], intervalMs: EVENT_MS })) {
    if (signal.aborted) return;
    const data = JSON.stringify(report);
    if (data === last.data && performance.now() - last.atMs < KEEP_ALIVE_MS) continue;
    yield data === last.data ? ":\n\n" : `event: report\ndata: ${data}\n\n`;
    last = { data, atMs: performance.now() };
  }
  yield "event: end\ndata: {}\n\n";
}

export function runRoutes(app: Api, context: ApiContext): void {
  const { yard } = context;
  const querystring = z.strictObject({
    offset: wholeNumber.default(0),
    count: pageSize,
    workflow: z.string().optional(),
  });
  app.get(
    "/api/runs",
    {
      schema: {
        summary: "List runs, newest first, without results",
        querystring,
        response: { 200: replies.runList },
      },
    },
    async ({ query }) => {
      const [runs, total] = await Promise.all([
        yard.runs({ ...query, results: false }),
        yard.countRuns(query.workflow),
      ]);
      return { runs, total };
    },
  );

  function read(path: string, summary: string, reply: z.ZodType, get: (run: Run) => Promise<unknown>): void {
    const schema = { summary, params: byId, response: { 200: reply } };
    app.get(`/api/runs/:id${path}`, { schema }, async ({ params }) => get(await yard.run(params.id)));
  }
  read("", "Get a run", replies.summary, (run) => run.summary());
  read("/report", "Get a run with its roles, failures and notices", replies.report, (run) => run.report());
  read(
    "/spread",
    "Count the values in the rows' results, or in a sample of about 10,000",
    replies.spread,
    (run) => run.inspect.spread(),
  );
  read("/timeline", "Get throughput and cost over time", replies.timeline, (run) => run.inspect.timeline());
  read("/scripts", "Get a run's request and scripts", replies.scripts, async (run) => ({
    request: run.request,
    scripts: (await run.scripts()).map((script) => ({ name: run.script.name, ...script })),
  }));

  app.get(
    "/api/runs/:id/events",
    {
      schema: { summary: "Watch a run as server-sent events: report on each change, then end", params: byId },
    },
    async ({ params }, reply) => {
      const events = eventsOf(await yard.run(params.id), context.signalFor(reply));
      reply.headers({ "content-type": "text/event-stream", "x-accel-buffering": "no", connection: "close" });
      return Readable.from(events, { objectMode: false });
    },
  );
}
