import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";
import { type ProviderOptions, startProvider } from "../harness/provider/start.ts";
import { TRIAGE_ROLES } from "../harness/roles.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

const HUGE: ProviderOptions = {
  perSecond: { requests: 1e6, tokens: 1e9 },
  enforcement: "bucket",
  headers: true,
};
const WIDE_ROLES = TRIAGE_ROLES.map((role) => ({ ...role, concurrency: 1e6 }));

export default {
  title: "classify then route, instant provider: the speed under limits that are never reached",
  async run(bench) {
    const count = bench.scaled(10_000);
    async function measure(
      name: string,
      options: ProviderOptions,
      flags: string[] = [],
      roles = TRIAGE_ROLES,
    ) {
      const provider = await startProvider(bench, options);
      const project = await createProject(bench, { provider, roles });
      await writeTickets(project.path("tickets.csv"), count);
      const out = project.path("out.jsonl");
      const { wallSeconds } = await project.runTaskyard(
        { script: TRIAGE_SCRIPT, input: "tickets.csv", out },
        flags,
      );
      await checkTriage(out, count, await provider.takeRecord());
      return { name, value: (count * TASKS_PER_TICKET) / wallSeconds, unit: "tasks/s" };
    }
    return [
      await measure("No limit", {}),
      await measure("Huge limits in the headers", HUGE),
      await measure("A huge cost cap", {}, ["--max-cost", "1000000"]),
      await measure("A huge concurrency for each role", {}, [], WIDE_ROLES),
    ];
  },
} satisfies Case;
