import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import type { Approval } from "../../src/index.ts";
import type { Bench, Case } from "../harness/case.ts";
import { growthFigures, medianSeconds, type Times } from "../harness/growth.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { TOOL } from "../harness/roles.ts";
import { startServe } from "../harness/serve.ts";
import { writeTickets } from "../harness/tickets.ts";

const PAUSED = 4;
const SCRIPT = `await mapRows((ticket) => task({ description: ticket.text, subagentType: "agent" }));`;

async function measure(bench: Bench, count: number): Promise<Times> {
  const roles = [{ name: "agent", hasTool: true, interruptOn: { [TOOL]: true } }];
  const { project, seconds } = await createRedisProject(bench, { roles });
  await writeTickets(project.path("tickets.csv"), count);
  await writeFile(project.path("script.js"), SCRIPT);
  const run = await project.taskyard(["run", "script.js", "--input", "tickets.csv"], { exitCodes: [PAUSED] });
  const listing = await project.taskyard(["approvals", "--json"]);
  const approvals = JSON.parse(listing.stdout) as Approval[];
  assert.equal(approvals.length, count);
  const approve = await seconds("approve", approvals[0]!.id);
  const serve = await startServe(bench, project, ["--no-worker"]);
  const page = await medianSeconds(() => serve.call("/api/approvals?count=50"));
  await serve.stop();
  return {
    linear: {
      "run, until all are held": run.wallSeconds,
      approvals: listing.wallSeconds,
      "GET approvals": page,
    },
    flat: { approve },
  };
}

export default {
  title: "thousands of tool calls wait for approval",
  run: (bench) => growthFigures(bench.scaled(5000), "call", (count) => measure(bench, count)),
} satisfies Case;
