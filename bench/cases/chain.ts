import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import type { Case } from "../harness/case.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";

export default {
  title: "a chain of tasks, each waiting for the last, instant provider",
  async run(bench) {
    const count = bench.scaled(1000);
    const provider = await startProvider(bench);
    const project = await createProject(bench, { provider });
    const script = `for (let i = 1; i <= ${count}; i++) await task({ description: "T" + i, subagentType: "support-agent" });`;
    await writeFile(project.path("chain.js"), script);

    const figures = [];
    for (const [side, run] of [
      ["Taskyard", project.runTaskyard],
      ["Peer", project.runPeer],
    ] as const) {
      await run({ script: "chain.js" });
      const { requestsByRole, firstRequestAtMs, lastReplyAtMs } = await provider.takeRecord();
      assert.equal(requestsByRole["support-agent"], count);
      figures.push({
        name: `${side}: each task, the request itself included`,
        value: (lastReplyAtMs! - firstRequestAtMs!) / count,
        unit: "ms",
        target: side === "Taskyard" ? { atMost: 3 } : undefined,
      });
    }
    return figures;
  },
} satisfies Case;
