import { tool } from "@langchain/core/tools";
import { createMiddleware } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { batchProject, LIVE_ROWS, resultsOf } from "../batch/rig.ts";
import { role, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { sentBy } from "./secrets.ts";

test.each([
  ["openai", []],
  ["anthropic", [createMiddleware({ name: "idle", beforeModel: () => {} })]],
])(
  "a batch at %s holds no value, and a task that it wakes has the same placeholders",
  async (vendor, middleware) => {
    const lookUp = tool(({ text }) => `boss.${text}`, {
      name: "look_up",
      schema: z.object({ text: z.string() }),
    });
    const project = await batchProject(vendor, {
      model(request) {
        const [boss] = toolResults(request);
        if (!boss) return { toolCalls: [{ name: "look_up", args: { text: request.user } }] };
        return {
          json: { from: request.user, boss: request.messages.at(-1)!.role === "tool" ? "nobody" : boss },
        };
      },
    });
    project.config.subagents = [role("echo", { tools: [lookUp], middleware, redact: ["email"] })];
    const responseSchema = JSON.stringify(z.toJSONSchema(z.object({ from: z.email(), boss: z.email() })));
    const script = `await mapRows((row) => task({ description: row.from, subagentType: "echo", responseSchema: ${responseSchema} }));`;
    const rows = Array.from({ length: LIVE_ROWS + 2 }, (_, index) => ({ from: `user${index}@example.com` }));
    const { run } = await runScript(await project.open(), script, { rows, batch: true });

    expect(await resultsOf(run)).toEqual(rows.map(({ from }) => ({ from, boss: `boss.${from}` })));
    expect(project.sizes()).toEqual([2, 2, 2]);
    expect(sentBy(project.provider) + JSON.stringify(project.service.batches)).not.toContain("@example");
  },
);
