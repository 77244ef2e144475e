import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { raceThePeer } from "../harness/race.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

export default {
  title: "classify then route, instant provider, whole command, default settings",
  async run(bench) {
    const count = bench.scaled(10_000);
    const provider = await startProvider(bench);
    const project = await createProject(bench, { provider });
    await writeTickets(project.path("tickets.csv"), count);

    return raceThePeer(project, {
      files: { script: TRIAGE_SCRIPT, input: "tickets.csv" },
      tasks: count * TASKS_PER_TICKET,
      check: async (out) => checkTriage(out, count, await provider.takeRecord()),
      atLeast: 10,
    });
  },
} satisfies Case;
