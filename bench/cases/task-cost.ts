import { Redis } from "ioredis";
import { startRedis } from "../../test/support/redis.ts";
import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { writeTickets } from "../harness/tickets.ts";
import { checkTriage, TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

export default {
  title: "what a task costs the orchestrator, a worker and Redis, each in a process of its own",
  async run(bench) {
    const count = bench.scaled(50_000);
    const redis = await startRedis();
    bench.defer(redis.stop);
    const provider = await startProvider(bench);
    const project = await createProject(bench, { provider, env: { TASKYARD_REDIS_URL: redis.url } });
    await writeTickets(project.path("tickets.csv"), count);

    const worker = project.start(["worker"]);
    const files = { script: TRIAGE_SCRIPT, input: "tickets.csv", out: project.path("out.jsonl") };
    const orchestrator = await project.runTaskyard(files, ["--no-worker"]);
    const { own: ofWorker } = await worker.stop();
    await checkTriage(files.out, count, await provider.takeRecord());

    const client = new Redis(redis.url);
    bench.defer(() => client.disconnect());
    const info = await client.info("all");
    const sum = (...fields: string[]) =>
      fields.reduce(
        (total, field) => total + Number(new RegExp(`^${field}:([\\d.]+)`, "m").exec(info)![1]),
        0,
      );
    const perTask = (name: string, total: number, unit: string) => ({
      name,
      value: total / (count * TASKS_PER_TICKET),
      unit,
    });
    return [
      perTask(
        "Orchestrator with its sandbox, reading and writing the files: CPU",
        orchestrator.own.cpuSeconds * 1e6,
        "µs",
      ),
      perTask("Worker: CPU", ofWorker.cpuSeconds * 1e6, "µs"),
      perTask("Redis: CPU", sum("used_cpu_sys", "used_cpu_user") * 1e6, "µs"),
      perTask("Redis: bytes in", sum("total_net_input_bytes"), "bytes"),
      perTask("Redis: bytes out", sum("total_net_output_bytes"), "bytes"),
      perTask("Redis: memory kept, with the input", sum("used_memory"), "bytes"),
    ];
  },
} satisfies Case;
