import { AsyncLocalStorage } from "node:async_hooks";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface as Tool } from "@langchain/core/tools";
import { isCommand, type LangGraphRunnableConfig } from "@langchain/langgraph";
import { TASK_TOOL } from "../shared/config/interpreter.ts";
import { FILE_TOOL_NAMES } from "../shared/config/file-tool-names.ts";
import { readState } from "./graph.ts";

/**
 * Runs `work` apart from whatever graph is running. LangChain passes its config down implicitly, so a worker that
 * was started inside the agent's step would stream into it and write to its checkpoints.
 */
export const outsideGraph = AsyncLocalStorage.snapshot();

/** A model that was given by name comes in a wrapper, which would hide that name from queues and prices. */
export async function unwrapModel(model: object): Promise<BaseChatModel> {
  const wrapper = model as { _getModelInstance?(): Promise<object> };
  return ((await wrapper._getModelInstance?.()) ?? model) as BaseChatModel;
}

/** The tools that the agent was given itself. LangChain lists them before those of its middleware. */
export function declaredTools(tools: Tool[], interpreterName: string): Tool[] {
  // Without the middleware that brings one of these, a tool of that name is the user's.
  const ofMiddleware = [
    interpreterName,
    ...(readState("files") === undefined ? [] : FILE_TOOL_NAMES),
    ...(readState("todos") === undefined ? [] : ["write_todos"]),
    ...(subagentNames(tools).length === 0 ? [] : [TASK_TOOL]),
  ];
  const end = tools.findIndex(({ name }) => ofMiddleware.includes(name));
  return end === -1 ? tools : tools.slice(0, end);
}

/** The subagents that Deep Agents' `task` tool offers. */
export function subagentNames(tools: Tool[]): string[] {
  const schema = tools.find(({ name }) => name === TASK_TOOL)?.schema as
    | { shape?: { subagent_type?: { description?: string } } }
    | undefined;
  return /Available: (.+)$/.exec(schema?.shape?.subagent_type?.description ?? "")?.[1]!.split(", ") ?? [];
}

/** The message of a tool that answers with a state update. */
export function messageIn(output: unknown): unknown {
  return isCommand(output)
    ? (output.update as { messages?: unknown[] } | undefined)?.messages?.at(-1)
    : output;
}

/** The tool as a script calls it: with the agent's state, store, context and callbacks. */
export function forScripts(tool: Tool, agent: LangGraphRunnableConfig & { state?: unknown }): Tool {
  const { state, store, context, callbacks } = agent;
  const settings = Object.entries(agent.configurable ?? {}).filter(
    ([key]) => !/^(__pregel|checkpoint)/.test(key),
  );
  async function invoke(args: unknown, call: RunnableConfig): Promise<unknown> {
    const configurable = { ...Object.fromEntries(settings), ...call.configurable };
    const config = { ...call, state, store, context, callbacks, configurable };
    return messageIn(await tool.invoke(args, config));
  }
  return { name: tool.name, description: tool.description, schema: tool.schema, invoke } as Tool;
}
