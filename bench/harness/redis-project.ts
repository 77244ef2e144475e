import { startRedis } from "../../test/support/redis.ts";
import type { Bench } from "./case.ts";
import { createProject, type ProjectOptions } from "./project.ts";
import { startProvider } from "./provider/start.ts";

/** A project on a running Redis of its own, so that no command's time includes loading the data. */
export async function createRedisProject(bench: Bench, options: Omit<ProjectOptions, "provider"> = {}) {
  const [redis, provider] = await Promise.all([startRedis(), startProvider(bench)]);
  bench.defer(redis.stop);
  const env = { TASKYARD_REDIS_URL: redis.url };
  const project = await createProject(bench, { ...options, provider, env });
  const seconds = async (...args: string[]) => (await project.taskyard(args)).wallSeconds;
  return { project, provider, env, seconds };
}
