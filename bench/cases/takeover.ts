import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { startProvider } from "../../test/support/provider.ts";
import { startRedis } from "../../test/support/redis.ts";
import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";

const TASKS = 200;
const ROUNDS = 3;
const SCRIPT = `await Promise.all(Array.from({ length: ${TASKS} }, (_, n) => task({ description: String(n), subagentType: "classifier" })))`;

export default {
  title: "a worker is killed with its tasks in flight, and another takes them",
  async run(bench) {
    const redis = await startRedis();
    bench.defer(redis.stop);
    // In each round the first worker's requests stay in flight, and the second one's are answered.
    const provider = await startProvider(({ index, user }) =>
      index % (2 * TASKS) < TASKS ? new Promise(() => {}) : user,
    );
    bench.defer(provider.close);
    const project = await createProject(bench, { provider, env: { TASKYARD_REDIS_URL: redis.url } });
    await writeFile(project.path("script.js"), SCRIPT);

    const seconds: number[] = [];
    let worker = project.start(["worker"]);
    for (let round = 0; round < bench.scaled(ROUNDS); round++) {
      const run = project.taskyard(["run", "script.js", "--no-worker"]);
      while (provider.requests.length < (2 * round + 1) * TASKS) await Promise.race([sleep(10), run]);
      const killed = worker;
      worker = project.start(["worker"]);
      // Some time for the other to join, which also shifts the kill against the renewal of the locks.
      await sleep(2000 + round * 500);
      const killedAtMs = Date.now();
      await killed.stop("SIGKILL");

      const expected = Array.from({ length: TASKS }, (_, n) => String(n));
      assert.deepEqual(JSON.parse((await run).stdout), expected);
      assert.equal(provider.requests.length, (2 * round + 2) * TASKS);
      seconds.push((provider.requests.at(-1)!.startedAt - killedAtMs) / 1000);
    }

    return [
      { name: "Tasks on each killed worker", value: TASKS },
      {
        name: `Until the last was running elsewhere, worst of ${seconds.length}`,
        value: Math.max(...seconds),
        unit: "s",
        target: { atMost: 15 },
      },
    ];
  },
} satisfies Case;
