import assert from "node:assert/strict";
import type { Case } from "../harness/case.ts";
import { checkRequests, checkResults } from "../harness/check.ts";
import { growthFigures, medianSeconds } from "../harness/growth.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { replyFor } from "../harness/roles.ts";
import { startServe } from "../harness/serve.ts";
import { REPLY_ROLE, REPLY_SCRIPT } from "../harness/three-workers.ts";
import { tickets, writeTickets } from "../harness/tickets.ts";

export default {
  title: "one large finished run is retried, reused, read and deleted",
  async run(bench) {
    const { project, provider, seconds } = await createRedisProject(bench);
    const serve = await startServe(bench, project, ["--no-worker"]);
    const get = (path: string) => medianSeconds(() => serve.call(`/api/runs${path}`));

    return growthFigures(bench.scaled(50_000), "task", async (count) => {
      const id = `first-${count}`;
      const run = ["run", REPLY_SCRIPT, "--input", "tickets.csv"];
      await writeTickets(project.path("tickets.csv"), count);
      await seconds(...run, "--id", id);
      const linear = {
        retry: await seconds("retry", id),
        "run --reuse last": await seconds(...run, "--reuse", "last", "--id", `last-${count}`),
        export: await seconds("export", `last-${count}`, "--out", "out.jsonl"),
      };
      await checkResults(project.path("out.jsonl"), tickets(count), (row) => replyFor(REPLY_ROLE, row.id));
      checkRequests(await provider.takeRecord(), { [REPLY_ROLE]: count });
      const flat = {
        show: await seconds("show", id),
        "show --task": await seconds("show", id, "--task", String(count)),
        "GET report": await get(`/${id}/report`),
        "GET rows": await get(`/${id}/rows`),
        "GET tasks": await get(`/${id}/tasks`),
        delete: await seconds("delete", id),
      };
      await assert.rejects(serve.call(`/api/runs/${id}`), /There is no run/);
      return { linear, flat };
    });
  },
} satisfies Case;
