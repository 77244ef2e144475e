import { tool } from "langchain";
import { expect } from "vitest";
import { z } from "zod";
import { createProject, role } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";

export const task = (description: string, type = "clerk") =>
  `task({ description: ${JSON.stringify(description)}, subagentType: "${type}" })`;

/** A simulated clerk. For "refund:1 look:2" it makes those calls in one turn, then answers with their results. */
export function clerk(request) {
  const results = toolResults(request);
  const calls = request.user.split(" ").filter((word) => word.includes(":"));
  if (results.length > 0 || calls.length === 0) return results.join(" | ") || "nothing to do";
  return {
    toolCalls: calls.map((call) => ({
      name: call.split(":")[0],
      args: { order: Number(call.split(":")[1]) },
    })),
  };
}

/** Gives the first role of a config file two tools, which log their calls to calls.jsonl. */
const TOOLS_CODE = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { tool } from "@langchain/core/tools";
import { z } from "zod";
config.subagents[0].tools = ["refund", "look"].map((name) =>
  tool(
    async ({ order }, { configurable: { idempotencyKey, runId, taskId } }) => {
      appendFileSync("calls.jsonl", JSON.stringify({ name, order, idempotencyKey, runId, taskId }) + "\\n");
      while (existsSync("stall-" + order)) await sleep(20);
      return name + " " + order + " done";
    },
    { name, description: name, schema: z.object({ order: z.number() }) },
  ),
);`;

export async function commandDesk({ settings = {}, model = clerk as any, files = {} } = {}) {
  const project = await createProject({
    model,
    config: { subagents: [role("clerk", settings)] },
    code: TOOLS_CODE,
    files: { "calls.jsonl": "", ...files },
  });
  return { ...project, calls: () => project.readLines("calls.jsonl") };
}

/** The same in this process. `open` takes the role's settings, since workers may differ in them. */
export async function libraryDesk(
  model: any = clerk,
  result = (name, order) => `${name} ${order} done`,
  main = {},
) {
  const project = await createProject({ model, main });
  const calls: string[] = [];
  const tools = ["refund", "look"].map((name) =>
    tool(({ order }) => (calls.push(`${name}:${order}`), result(name, order)), {
      name,
      description: name,
      schema: z.object({ order: z.number() }),
    }),
  );
  const open = (settings: object = { interruptOn: { refund: true } }, more = {}, top = {}) =>
    project.open({
      config: { ...project.config, ...top, subagents: [role("clerk", { tools, ...settings })] },
      ...more,
    });
  return { ...project, calls, open };
}

export async function pending(yard, count: number) {
  await expect.poll(async () => (await yard.approvals()).length).toBe(count);
  return yard.approvals();
}

export const finish = async (yard, id: string) => (await yard.resume(id)).wait();
