import { Redis } from "ioredis";
import type { Bench, Case } from "../harness/case.ts";
import type { Figure } from "../harness/figures.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

async function costsOf(bench: Bench, count: number, concurrency: number): Promise<Figure[]> {
  const { project, provider, env } = await createRedisProject(bench);
  await writeTickets(project.path("tickets.csv"), count);

  const worker = project.start(["worker", "--concurrency", String(concurrency)]);
  const files = { script: TRIAGE_SCRIPT, input: "tickets.csv", out: project.path("out.jsonl") };
  const orchestrator = await project.runTaskyard(files, ["--no-worker"]);
  const { own: ofWorker } = await worker.stop();
  await checkTriage(files.out, count, await provider.takeRecord());

  const client = new Redis(env.TASKYARD_REDIS_URL);
  bench.defer(() => client.disconnect());
  const info = await client.info("all");
  const fact = (field: string) => Number(new RegExp(`^${field}:([\\d.]+)`, "m").exec(info)![1]);
  const totals: [string, number, string][] = [
    ["orchestrator's CPU, with its sandbox and files", orchestrator.own.cpuSeconds * 1e6, "µs"],
    ["worker's CPU", ofWorker.cpuSeconds * 1e6, "µs"],
    ["Redis's CPU", (fact("used_cpu_sys") + fact("used_cpu_user")) * 1e6, "µs"],
    ["Redis's traffic", fact("total_net_input_bytes") + fact("total_net_output_bytes"), "bytes"],
    ["Redis's memory, with the input", fact("used_memory"), "bytes"],
  ];
  return totals.map(([name, total, unit]) => ({
    name: `${concurrency} in flight: ${name}`,
    value: total / (count * TASKS_PER_TICKET),
    unit,
  }));
}

export default {
  title: "what a task costs the orchestrator, a worker and Redis, in full batches and with none",
  run: async (bench) => [
    ...(await costsOf(bench, bench.scaled(50_000), 256)),
    ...(await costsOf(bench, bench.scaled(10_000), 1)),
  ],
} satisfies Case;
