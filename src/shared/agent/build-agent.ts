import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type BaseMessage, SystemMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { type AgentMiddleware, createAgent } from "langchain";
import type { Durability } from "./agent-work.ts";
import { stepMiddleware } from "./step-middleware.ts";

export interface AgentParts {
  model: BaseChatModel;
  systemPrompt: string;
  tools: StructuredToolInterface[];
  middleware: readonly AgentMiddleware[];
}

export interface Graph {
  /** `null` goes on from the latest checkpoint. */
  invoke(input: { messages: BaseMessage[] } | null, options: RunnableConfig): Promise<unknown>;
}

/** A LangGraph agent that serves any number of tasks, each inside its own `AgentWork.run`. */
export function buildAgent({ model, systemPrompt, tools, middleware }: AgentParts): Graph {
  const chain: AgentMiddleware[] = [...middleware, stepMiddleware];
  // As a string the prompt would be sent as a list of parts, which some servers refuse.
  const prompt: SystemMessage = new SystemMessage(systemPrompt);
  return createAgent({ model, tools, systemPrompt: prompt, middleware: chain });
}

/** Options that lend a shared graph one invocation's checkpointer, and make each step wait for it. */
export function checkpointedIn(
  { checkpointer, runId, taskId }: Durability,
  thread: string,
): RunnableConfig & { durability: "sync" } {
  const configurable = {
    thread_id: `${taskId} ${thread}`,
    __pregel_checkpointer: checkpointer,
    runId,
    taskId,
  };
  return { durability: "sync", configurable };
}

/** Room for the model, the tools and every hook in each step, so that `maxSteps` is what ends a loop. */
export function recursionLimitFor(maxSteps: number, middlewareCount: number): number {
  return (maxSteps + 2) * (2 + 2 * middlewareCount);
}
