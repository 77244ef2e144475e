import { writeFile } from "node:fs/promises";
import type { Case } from "../harness/case.ts";
import { checkRequests, checkResults } from "../harness/check.ts";
import { costFigures } from "../harness/figures.ts";
import { createProject, type Project } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { accountFor, replyFor } from "../harness/roles.ts";
import { tickets, writeTickets } from "../harness/tickets.ts";

const ROLE = "support-agent";
const SCRIPT = `await mapRows((ticket) => task({ description: ticket.text, subagentType: "${ROLE}" }));`;

export default {
  title: "one tool call in each task, checkpointed, instant provider, whole command",
  async run(bench) {
    const count = bench.scaled(5000);
    const provider = await startProvider(bench);
    const project = await createProject(bench, { provider, roles: [{ name: ROLE, hasTool: true }] });
    await writeTickets(project.path("tickets.csv"), count);
    await writeFile(project.path("script.js"), SCRIPT);

    async function measure(side: string, run: Project["runPeer"]) {
      const out = project.path(`${side}.jsonl`);
      const measurement = await run({ script: "script.js", input: "tickets.csv", out });
      await checkResults(out, tickets(count), ({ id }) => replyFor(ROLE, id, accountFor(id)));
      checkRequests(await provider.takeRecord(), { [ROLE]: count * 2 });
      const speed = { name: `${side}: speed`, value: count / measurement.wallSeconds, unit: "tasks/s" };
      return { speed: speed.value, figures: [speed, ...costFigures(side, measurement)] };
    }
    const ours = await measure("Taskyard", project.runTaskyard);
    const peer = await measure("Peer", project.runPeer);

    return [
      { name: "Tasks on each side, all checked", value: count },
      ...ours.figures,
      ...peer.figures,
      {
        name: "Speed against the peer",
        value: ours.speed / peer.speed,
        unit: "times",
        target: { atLeast: 2 },
      },
    ];
  },
} satisfies Case;
