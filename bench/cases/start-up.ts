import { writeFile } from "node:fs/promises";
import type { Case } from "../harness/case.ts";
import { checkRequests } from "../harness/check.ts";
import type { Measurement } from "../harness/measure.ts";
import { createRedisProject } from "../harness/redis-project.ts";

const TIMES = 7;

async function medianMs(command: () => Promise<Measurement>): Promise<number> {
  const seconds = [];
  for (let time = 0; time < TIMES; time++) seconds.push((await command()).wallSeconds);
  return seconds.toSorted((a, b) => a - b)[TIMES >> 1]! * 1000;
}

export default {
  title: `whole commands on a running Redis, the median of ${TIMES}`,
  async run(bench) {
    const { project, provider } = await createRedisProject(bench);
    await writeFile(
      project.path("one.js"),
      `await task({ description: "T1", subagentType: "support-agent" });`,
    );

    const ours = await medianMs(() => project.runTaskyard({ script: "one.js" }));
    const peer = await medianMs(() => project.runPeer({ script: "one.js" }));
    checkRequests(await provider.takeRecord(), { "support-agent": 2 * TIMES });
    return [
      { name: "taskyard run, one task", value: ours, unit: "ms" },
      { name: "Peer, one task", value: peer, unit: "ms" },
      { name: "Time against the peer", value: ours / peer, unit: "times", target: { atMost: 1 } },
      { name: "taskyard runs", value: await medianMs(() => project.taskyard(["runs"])), unit: "ms" },
      {
        name: "taskyard --help",
        value: await medianMs(() => project.taskyard(["--help"])),
        unit: "ms",
        target: { atMost: 200 },
      },
    ];
  },
} satisfies Case;
