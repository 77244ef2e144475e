import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { Taskyard } from "../../src/index.ts";
import type { Bench, Case } from "../harness/case.ts";
import { growthFigures, medianSeconds, type Times } from "../harness/growth.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { startServe } from "../harness/serve.ts";

const AT_ONCE = 50;
const BUSY_RUNS = 100;
/** With no worker, each of these keeps its first 64 tasks in the queue. */
const BUSY_SCRIPT = `await Promise.all(Array.from({ length: 64 }, () => task({ description: "Wait.", subagentType: "classifier" })));`;
const RETAINING = `import config from "./taskyard.config.mjs"; export default { ...config, retention: "1s" };`;

async function measure(bench: Bench, count: number): Promise<Times> {
  const { project, seconds, env } = await createRedisProject(bench);
  await writeFile(project.path("oldest.js"), "1");
  await writeFile(project.path("retaining.mjs"), RETAINING);
  const redisUrl = env.TASKYARD_REDIS_URL;
  await using yard = await Taskyard.open({ directory: project.path(""), redisUrl, worker: false });

  /** Cancelled before they start, which is the quickest way to a finished run. */
  async function addRuns(): Promise<void> {
    let added = 0;
    async function add(): Promise<void> {
      while (added++ < count) await (await yard.start({ script: "1", detach: true })).cancel();
    }
    await Promise.all(Array.from({ length: AT_ONCE }, add));
    await sleep(1000);
  }

  await seconds("run", "oldest.js");
  await addRuns();
  const reuse = await seconds("run", "oldest.js", "--reuse", "last", "--id", "newest");
  const serve = await startServe(bench, project, ["--no-worker"]);
  const flat = {
    runs: await seconds("runs"),
    "GET runs, last page": await medianSeconds(() => serve.call(`/api/runs?offset=${count - 20}&count=20`)),
    "GET fleet": await medianSeconds(() => serve.call("/api/fleet")),
  };
  await serve.stop();

  for (let run = 0; run < BUSY_RUNS; run++) await yard.start({ script: BUSY_SCRIPT });
  await sleep(1000);
  const deleting = await seconds("delete", "--older-than", "1s");
  assert.equal(await yard.countRuns(), BUSY_RUNS);
  await addRuns();
  const retention = await seconds("run", "oldest.js", "--config", "retaining.mjs");
  assert(BUSY_RUNS + 1 >= (await yard.countRuns()));

  return {
    flat,
    linear: { "run --reuse last, of the oldest": reuse, "delete --older-than": deleting, retention },
  };
}

export default {
  title: "many small runs are listed, and deleted beside a queue of 6,400 jobs",
  run: (bench) => growthFigures(bench.scaled(20_000), "run", (count) => measure(bench, count)),
} satisfies Case;
