import assert from "node:assert/strict";
import { Taskyard } from "../../src/index.ts";
import type { Case } from "../harness/case.ts";
import { growthFigures } from "../harness/growth.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { MAIN_AGENT, MODEL, promptFor } from "../harness/roles.ts";
import { writeTickets } from "../harness/tickets.ts";

const ROWS_NOT_RUN = 3;

export default {
  title:
    "ask, with a large input and in a long thread; the simulated main agent runs the request as its script",
  async run(bench) {
    const options = { config: { systemPrompt: promptFor(MAIN_AGENT) } };
    const { project, provider, env } = await createRedisProject(bench, options);

    async function ask(script: string, expected: number, flags: string[]): Promise<number> {
      const { stdout, wallSeconds } = await project.taskyard(["ask", script, "--yes", ...flags], {
        exitCodes: [0, ROWS_NOT_RUN],
      });
      assert.match(stdout, new RegExp(`\\b${expected}\\b`));
      return wallSeconds;
    }

    const byRows = await growthFigures(bench.scaled(300_000), "row", async (count) => {
      await writeTickets(project.path("tickets.csv"), count);
      return { linear: { "Storing and profiling": await ask("6 * 7", 42, ["--input", "tickets.csv"]) } };
    });

    const { default: config } = (await import(project.path("taskyard.config.mjs"))) as { default: object };
    const models = { main: { name: MODEL, baseUrl: provider.baseUrl, apiKey: "simulated" } };
    await using yard = await Taskyard.open({
      config: { ...config, models },
      redisUrl: env.TASKYARD_REDIS_URL,
      directory: project.path(""),
    });
    const byTurns = await growthFigures(bench.scaled(200), "turn", async (count) => {
      const thread = `thread-${count}`;
      for (let turn = 0; turn < count; turn++) {
        await (await yard.start({ request: turn === 0 ? "let turns = 1" : "++turns", thread })).wait();
      }
      return { linear: { "The next turn": await ask("turns * 1000", count * 1000, ["--thread", thread]) } };
    });
    return [...byRows, ...byTurns];
  },
} satisfies Case;
