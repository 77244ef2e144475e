import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";
import { type ProviderRecord, startProvider } from "../harness/provider/start.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TRIAGE_SCRIPT } from "../harness/triage.ts";

const LATENCY_MS = 1000;
const CONCURRENCY = 2000;

/** From the first request to the last reply, so with the ramp at each end but without the command's start. */
function perSecond({ requests, firstRequestAtMs, lastReplyAtMs }: ProviderRecord): number {
  return (requests * 1000) / (lastReplyAtMs! - firstRequestAtMs!);
}

export default {
  title: `classify then route, a provider that takes 1 s, one worker with --concurrency ${CONCURRENCY}`,
  async run(bench) {
    const provider = await startProvider(bench, { latencyMs: LATENCY_MS });
    const project = await createProject(bench, { provider });
    const files = { script: TRIAGE_SCRIPT, input: "tickets.csv", out: project.path("out.jsonl") };

    async function rateOver(count: number, run: () => Promise<unknown>): Promise<number> {
      await writeTickets(project.path(files.input), count);
      await run();
      const record = await provider.takeRecord();
      await checkTriage(files.out, count, record);
      return perSecond(record);
    }
    const ours = await rateOver(bench.scaled(40_000), () =>
      project.runTaskyard(files, ["--concurrency", String(CONCURRENCY)]),
    );
    // The peer's rate is fixed by its 32 tasks at a time, so fewer tickets show it as well.
    const peer = await rateOver(bench.scaled(480), () => project.runPeer(files));

    const ideal = (CONCURRENCY * 1000) / LATENCY_MS;
    return [
      { name: "Taskyard", value: ours, unit: "tasks/s" },
      { name: "Peer", value: peer, unit: "tasks/s" },
      { name: "Share of the ideal rate", value: (100 * ours) / ideal, unit: "%", target: { atLeast: 90 } },
      { name: "Speed against the peer", value: ours / peer, unit: "times", target: { atLeast: 50 } },
    ];
  },
} satisfies Case;
