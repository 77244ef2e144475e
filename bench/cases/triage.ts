import type { Case } from "../harness/case.ts";
import { costFigures } from "../harness/figures.ts";
import { createProject, type Project } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

export default {
  title: "classify then route, instant provider, whole command, default settings",
  async run(bench) {
    const count = bench.scaled(10_000);
    const tasks = count * TASKS_PER_TICKET;
    const provider = await startProvider(bench);
    const project = await createProject(bench, { provider });
    await writeTickets(project.path("tickets.csv"), count);

    async function measure(side: string, run: Project["runPeer"]) {
      const out = project.path(`${side}.jsonl`);
      const measurement = await run({ script: TRIAGE_SCRIPT, input: "tickets.csv", out });
      await checkTriage(out, count, await provider.takeRecord());
      const speed = { name: `${side}: speed`, value: tasks / measurement.wallSeconds, unit: "tasks/s" };
      return { speed: speed.value, figures: [speed, ...costFigures(side, measurement)] };
    }
    const ours = await measure("Taskyard", project.runTaskyard);
    const peer = await measure("Peer", project.runPeer);

    return [
      { name: "Tasks on each side, all checked", value: tasks },
      ...ours.figures,
      ...peer.figures,
      {
        name: "Speed against the peer",
        value: ours.speed / peer.speed,
        unit: "times",
        target: { atLeast: 10 },
      },
    ];
  },
} satisfies Case;
