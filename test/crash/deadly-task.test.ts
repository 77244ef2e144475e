import { expect, test } from "vitest";
import { createProject, ECHO_ROWS, gate, tickets } from "../support/project.ts";
import { lapseLocks, numberOf } from "./scene.ts";

// It asks the provider first, so that the test decides when.
const CRASHING_TOOL = `
  import { tool } from "@langchain/core/tools";
  async function crash() {
    const body = JSON.stringify({ messages: [{ role: "user", content: "crash?" }] });
    await fetch(config.models.main.baseUrl + "/chat/completions", { method: "POST", body });
    process.kill(process.pid, "SIGKILL");
  }
  config.subagents[0].tools = [tool(crash, { name: "crash", description: "Crashes.", schema: { type: "object" } })];`;

test("a task that kills every worker fails with worker_lost, and the tasks that shared those workers succeed", async () => {
  let deaths = 0;
  // The first two workers die with the other three tasks in flight.
  const rounds = [gate(), gate()].map((allInFlight) => ({ allInFlight, others: 0 }));
  const project = await createProject({
    code: CRASHING_TOOL,
    files: { "echo.js": ECHO_ROWS, "rows.json": JSON.stringify(tickets(4)) },
    model: async (request) => {
      const round = rounds[deaths];
      if (request.user === "crash?") return round?.allInFlight.opened.then(() => "now") ?? "now";
      if (numberOf(request) === 1) return { toolCalls: [{ name: "crash", args: {} }] };
      if (!round) return `re: ${request.user}`;
      if (++round.others === 3) round.allInFlight.open();
      return new Promise(() => {});
    },
  });
  const run = project.start(["run", "echo.js", "--input", "rows.json", "--out", "out.jsonl", "--no-worker"]);

  for (; deaths < 3; deaths++) {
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
