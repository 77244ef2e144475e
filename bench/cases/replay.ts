import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import type { Case } from "../harness/case.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

const PAUSED = 4;

export default {
  title: "a run is resumed with all of its tasks finished",
  async run(bench) {
    const count = bench.scaled(50_000);
    const tasks = count * TASKS_PER_TICKET;
    const { project, provider } = await createRedisProject(bench);
    await writeTickets(project.path("tickets.csv"), count);
    // The cap counts timers, so the run pauses at this one, after its last task.
    const script = `${await readFile(TRIAGE_SCRIPT, "utf8")}\nawait new Promise((resolve) => setTimeout(resolve));`;
    await writeFile(project.path("script.js"), script);
    const run = ["run", "script.js", "--input", "tickets.csv", "--id", "long", `--max-tasks=${tasks}`];
    await project.taskyard(run, { exitCodes: [PAUSED] });

    const startUp = await project.taskyard(["show", "long"], { exitCodes: [0, PAUSED] });
    const resumed = await project.taskyard(["resume", "long", `--max-tasks=${tasks + 1}`, "--json"]);
    assert.equal((JSON.parse(resumed.stdout) as { tasks: { succeeded: number } }).tasks.succeeded, tasks);
    await project.taskyard(["export", "long", "--out", "results.jsonl"]);
    await checkTriage(project.path("results.jsonl"), count, await provider.takeRecord());

    return [
      { name: "Tasks replayed, none asked for again", value: tasks },
      { name: "The whole resume command", value: resumed.wallSeconds, unit: "s", target: { atMost: 3 } },
      { name: "For comparison, a command that replays nothing", value: startUp.wallSeconds, unit: "s" },
    ];
  },
} satisfies Case;
