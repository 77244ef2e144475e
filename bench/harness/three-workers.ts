// A fleet of three worker processes on a Redis of its own, as the cases on limits use.
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "node:path";
import { type RunSummary, Taskyard } from "../../src/index.ts";
import type { Bench } from "./case.ts";
import type { Project } from "./project.ts";
import type { Provider, ProviderOptions } from "./provider/start.ts";
import { createRedisProject } from "./redis-project.ts";

/** One task for each ticket. */
export const REPLY_SCRIPT = join(import.meta.dirname, "../scripts/reply.js");
export const REPLY_ROLE = "support-agent";

export interface FleetOptions {
  provider: ProviderOptions;
  model?: object;
  /** Of the three together. Default: each worker's own default. */
  slots?: number;
}

export interface Fleet {
  project: Project;
  provider: Provider;
  /** `taskyard run --no-worker`, which may pause. */
  run(script: string, input: string, flags?: string[]): Promise<RunSummary & { wallSeconds: number }>;
}

export async function startThreeWorkers(bench: Bench, options: FleetOptions): Promise<Fleet> {
  const { project, provider, env } = await createRedisProject(bench, options);
  const workers = [0, 1, 2].map((index) => {
    const share = options.slots && Math.floor((options.slots + index) / 3);
    return project.start(["worker", ...(share ? ["--concurrency", String(share)] : [])]).finished;
  });
  await using yard = await Taskyard.open({
    config: {},
    directory: project.path(""),
    redisUrl: env.TASKYARD_REDIS_URL,
  });
  while ((await yard.fleet()).length < workers.length) await Promise.race([sleep(50), ...workers]);

  return {
    project,
    provider,
    async run(script, input, flags = []) {
      const args = ["run", script, "--input", input, "--no-worker", "--json", ...flags];
      const { stdout, wallSeconds } = await project.taskyard(args, { exitCodes: [0, 4] });
      return { ...(JSON.parse(stdout) as RunSummary), wallSeconds };
    },
  };
}
