// The peer's process: Deep Agents with its QuickJS interpreter. The simulated provider has the main
// agent call `eval` once with the user's message, which is the script, and then repeat the result.
import { readFileSync, writeFileSync } from "node:fs";
import { enableCompileCache } from "node:module";
import type { ScriptFiles } from "../project.ts";
import { MAIN_AGENT, MODEL, promptFor, subagentsFor, type BenchRole } from "../roles.ts";

// Taskyard starts with this cache, so the peer's libraries get it too.
enableCompileCache();
const { ChatOpenAI } = await import("@langchain/openai");
const { createCodeInterpreterMiddleware } = await import("@langchain/quickjs");
const { createDeepAgent } = await import("deepagents");

const { script, input, out, roles } = JSON.parse(process.argv[2]!) as ScriptFiles & { roles: BenchRole[] };
const prelude = input ? readFileSync(new URL("prelude.js", import.meta.url), "utf8") : "";

const agent = createDeepAgent({
  model: new ChatOpenAI({ model: MODEL }),
  systemPrompt: promptFor(MAIN_AGENT),
  subagents: await subagentsFor(roles),
  middleware: [
    createCodeInterpreterMiddleware({
      // Its time limit counts waiting for tasks, and its heap has to hold every row and result.
      executionTimeoutMs: -1,
      memoryLimitBytes: 2 ** 30,
      ...(input && { ptc: await rowTools(input) }),
    }),
  ],
});
const { messages } = await agent.invoke({
  messages: [{ role: "user", content: prelude + readFileSync(script, "utf8") }],
});
console.log(messages.at(-1)?.text);

/** How the prelude reads the input, and writes results in the form that Taskyard does. */
async function rowTools(csvPath: string) {
  const { tool } = await import("@langchain/core/tools");
  const { default: Papa } = await import("papaparse");
  const { z } = await import("zod");
  const rows = Papa.parse(readFileSync(csvPath, "utf8"), { header: true, skipEmptyLines: true }).data;

  function save({ json }: { json: string }): string {
    const lines = (JSON.parse(json) as object[]).map(
      (outcome, index) => `${JSON.stringify({ row: index + 1, input: rows[index], ...outcome })}\n`,
    );
    if (out) writeFileSync(out, lines.join(""));
    return "saved";
  }
  return [
    tool(() => JSON.stringify(rows), {
      name: "load_rows",
      description: "Reads the rows",
      schema: z.object({}),
    }),
    tool(save, {
      name: "save_outcomes",
      description: "Saves the results",
      schema: z.object({ json: z.string() }),
    }),
  ];
}
