import { expect, test } from "vitest";
import { createProject, ECHO_ROWS, gate, tickets } from "../support/project.ts";
import { lapseLocks, numberOf } from "./scene.ts";

const CRASHING_TOOL = `
  import { tool } from "@langchain/core/tools";
  const schema = { type: "object", properties: {} };
  config.subagents[0].tools = [tool(() => process.kill(process.pid, "SIGKILL"), { name: "crash", description: "Crashes.", schema })];`;

test("a task that kills every worker fails with worker_lost, and the tasks that shared those workers succeed", async () => {
  // In the first two rounds every task is in flight when the worker dies.
  const rounds = [gate(), gate()];
  const project = await createProject({
    code: CRASHING_TOOL,
    files: { "echo.js": ECHO_ROWS, "rows.json": JSON.stringify(tickets(4)) },
    model: async (request) => {
      const round = rounds[Math.floor(request.index / 4)];
      if (request.index % 4 === 3) round?.open();
      await round?.opened;
      if (numberOf(request) === 1) return { toolCalls: [{ name: "crash", args: {} }] };
      return round ? new Promise(() => {}) : `re: ${request.user}`;
    },
  });
  const run = project.start(["run", "echo.js", "--input", "rows.json", "--out", "out.jsonl", "--no-worker"]);

  for (let deaths = 0; deaths < 3; deaths++) {
    expect((await project.cli("worker")).signal).toBe("SIGKILL");
    await lapseLocks(project);
  }
  await project.worker();

  expect((await run.exited).code).toBe(3);
  const rows = await project.readLines("out.jsonl");
  expect(rows.map(({ result, error }) => result ?? error.code)).toEqual([
    "re: ticket 0",
    "worker_lost",
    "re: ticket 2",
    "re: ticket 3",
  ]);
}, 180_000);
