import type { RunnableConfig } from "@langchain/core/runnables";
import { type AgentMiddleware, createMiddleware, tool } from "langchain";
import { z } from "zod";
import type { InterpreterSettings } from "../../shared/config/schema.ts";
import { interpreterPrompt, type ScriptApi } from "./interpreter-prompt.ts";
import { outcomeText, type ScriptOutcome } from "./outcome-text.ts";

/** Whatever runs the scripts: the main agent's own run, or a run that is started for another program's agent. */
export interface Evaluator {
  /** What the prompt teaches. */
  api: ScriptApi;
  /** LangGraph runs an interrupted tool again from its start, so a `key` that is seen again must attach to its script. */
  evaluate(script: { key: string; code: string }, config: RunnableConfig): Promise<ScriptOutcome>;
}

export interface InterpreterOptions extends Pick<
  InterpreterSettings,
  "toolName" | "captureConsole" | "maxResultChars"
> {
  /** In place of the prompt that teaches the script API. */
  systemPrompt?: string | null;
}

/** Some providers use the same call ids in every reply, so the key also has LangGraph's name for the step. */
export function callKeyOf(config: RunnableConfig & { toolCall?: { id?: string } }): string {
  return `${String(config.configurable?.checkpoint_ns)} ${config.toolCall?.id}`;
}

/** Gives an agent a tool that runs scripts, and the prompt that teaches it to write them. */
export function interpreterMiddleware(evaluator: Evaluator, options: InterpreterOptions): AgentMiddleware {
  const prompt = options.systemPrompt ?? interpreterPrompt(evaluator.api, options);
  const evalTool = tool(
    async ({ code }, config: RunnableConfig) =>
      outcomeText(await evaluator.evaluate({ key: callKeyOf(config), code }, config), options),
    {
      name: options.toolName,
      description: "Runs a JavaScript script in a sandbox, and returns the value of its last expression.",
      schema: z.object({ code: z.string().describe("The script. Top-level await works.") }),
    },
  );
  return createMiddleware({
    name: "CodeInterpreterMiddleware",
    tools: [evalTool],
    wrapModelCall: (request, handler) =>
      handler({ ...request, systemMessage: request.systemMessage.concat(`\n\n${prompt}`) }),
  });
}
