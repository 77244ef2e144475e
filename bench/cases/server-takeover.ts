import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { startServe } from "../harness/serve.ts";

/** Only an owner fires timers, so the longest gap between two is how long the run had none. */
const LONGEST_GAP = `let longest = 0;
for (let tick = 0; tick < 20; tick++) {
  const before = Date.now();
  await new Promise((go) => setTimeout(go, 50));
  longest = Math.max(longest, Date.now() - before);
}
longest`;

export default {
  title: "how long a run stands still when its server ends and another is up",
  async run(bench) {
    const project = await createProject(bench, { provider: await startProvider(bench) });
    const survivor = await startServe(bench, project, ["--no-worker"]);

    async function measure(id: NodeJS.Signals): Promise<number> {
      const owner = await startServe(bench, project, ["--no-worker"]);
      await owner.call("/api/runs", { id, script: LONGEST_GAP });
      await sleep(400);
      assert.equal((await owner.call<{ status: string }>(`/api/runs/${id}`)).status, "running");
      await owner.stop(id);
      const body = { id, script: LONGEST_GAP };
      const { status, result } = await survivor.call<{ status: string; result: number }>(
        "/api/runs?wait=60",
        body,
      );
      assert.equal(status, "completed");
      return result / 1000;
    }

    return [
      { name: "After SIGKILL", value: await measure("SIGKILL"), unit: "s", target: { atMost: 15 } },
      { name: "After SIGTERM", value: await measure("SIGTERM"), unit: "s" },
    ];
  },
} satisfies Case;
