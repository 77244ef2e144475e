import { type BaseMessage, HumanMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { isInterrupted } from "@langchain/langgraph";
import { LRUCache } from "lru-cache";
import { buildGraph, type Graph, recursionLimitFor } from "../../shared/agent/langchain/build-graph.ts";
import { chatModelOf, modelOf } from "../../shared/agent/langchain/chat-models.ts";
import { Checkpointer } from "../../shared/agent/langchain/checkpointer.ts";
import { AgentScope } from "../../shared/agent/langchain/scope.ts";
import type { ConfiguredModel, LangChainModel, Role } from "../../shared/config/roles.ts";
import { getOrInsert } from "../../shared/get-or-insert.ts";
import { fromLangChain } from "../../shared/model/langchain/messages.ts";
import { type AttemptOutcome, configPause, isOutcome } from "../../shared/tasks/outcome.ts";
import { agentOf, type SubagentJob } from "./job.ts";
import { omittingAttachments } from "./omit-attachments.ts";
import { configOf, readAnswer, runInScope, toolsOfRole } from "./user-code.ts";

const graphs = new WeakMap<Role, LRUCache<string, Graph>>();

/** Runs a role that needs LangGraph: one with middleware, or a graph of its own. */
export async function runGraph(
  job: SubagentJob,
  model: ConfiguredModel | LangChainModel,
): Promise<AttemptOutcome> {
  const { pinned, role, attachments } = job;
  const runnable = model.kind === "own" ? role.runnable : undefined;
  const store =
    runnable && attachments && job.store ? omittingAttachments(job.store, attachments) : job.store;
  const guarded = Object.keys(pinned.interruptOn ?? {})[0];
  if (runnable && guarded !== undefined)
    return configPause(
      `The run holds calls to "${guarded}", which this worker can't do: its role "${pinned.name}" is a runnable. Give the role \`tools\` instead.`,
    );

  const checkpointer = new Checkpointer(
    { read: async () => store?.checkpoint ?? null, write: async (text) => store?.saveCheckpoint(text) },
    // Any node of a user's graph may cost money or change something.
    { sparing: !runnable },
  );
  await checkpointer.load();
  const scope = new AgentScope(agentOf(job, checkpointer.notes, () => checkpointer.save()));
  scope.checkpointed = () => checkpointer.saved();
  // A graph is shared between tasks, so each invocation lends it a checkpointer.
  const inThread = (thread: string): RunnableConfig & { durability: "sync" } => {
    const ids = { runId: store?.runId, taskId: store?.taskId };
    const configurable = {
      ...ids,
      thread_id: `${ids.taskId} ${thread}`,
      __pregel_checkpointer: checkpointer,
    };
    return { durability: "sync", configurable };
  };
  if (!runnable) return runInScope(job, scope, () => runAgentGraph(model, job, scope, inThread("task")));
  const { runRunnable } = await import("./run-runnable.ts");
  return runInScope(job, scope, () => runRunnable(runnable, job, scope, inThread));
}

async function runAgentGraph(
  model: ConfiguredModel | LangChainModel,
  job: SubagentJob,
  scope: AgentScope,
  thread: RunnableConfig,
): Promise<AttemptOutcome> {
  const { pinned, role, store } = job;
  const graph = await graphOf(job, model);
  if (isOutcome(graph)) return graph;
  const input = store?.checkpoint === undefined ? { messages: [new HumanMessage(job.description)] } : null;
  const recursionLimit = recursionLimitFor(pinned.maxSteps, role.middleware.length);
  const state = (await graph.invoke(input, { ...thread, ...configOf(job, scope), recursionLimit })) as {
    messages: BaseMessage[];
  };
  if (scope.failure) return scope.failure;
  if (scope.approvalIds.length > 0) {
    await scope.checkpointed();
    return { type: "parked", approvalIds: scope.approvalIds };
  }
  if (isInterrupted(state))
    throw new Error("it called interrupt(), which nobody can answer. Use the role's `interruptOn`");
  const last = state.messages.slice(-1).map(fromLangChain)[0];
  if (!last || last.role === "user" || "toolCalls" in last) throw new Error("it stopped with no answer");
  return readAnswer(job, last.text);
}

/** The graph for a role as a run has pinned it, built once. */
async function graphOf(
  job: SubagentJob,
  pinnedModel: ConfiguredModel | LangChainModel,
): Promise<Graph | AttemptOutcome> {
  const { pinned, role } = job;
  const tools = toolsOfRole(job);
  if (!Array.isArray(tools)) return tools;
  const model = await chatModelOf(pinnedModel, role);
  if (isOutcome(model)) return model;
  job.onModel?.(modelOf(model));

  const built = getOrInsert(graphs, role, () => new LRUCache({ max: 20 }));
  // The fingerprint leaves out what doesn't shape answers, such as the price.
  const key = `${pinned.fingerprint} ${JSON.stringify(pinnedModel)}`;
  const { systemPrompt } = pinned;
  return getOrInsert(built, key, () =>
    buildGraph({ model, systemPrompt, tools, middleware: role.middleware }),
  );
}
