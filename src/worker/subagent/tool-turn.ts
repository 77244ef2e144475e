import {
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  ToolMessage,
} from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { isCommand } from "@langchain/langgraph";
import type { Agent } from "../../shared/agent/agent.ts";
import type { Entry } from "../../shared/agent/history.ts";
import { chatModelOf, modelOf, toolsOf } from "../../shared/agent/langchain/chat-models.ts";
import { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { makeToolCall } from "../../shared/agent/langchain/tool-call.ts";
import type { ConfiguredModel, LangChainModel } from "../../shared/config/roles.ts";
import { getOrInsert } from "../../shared/get-or-insert.ts";
import { fromLangChain, toLangChain } from "../../shared/model/langchain/messages.ts";
import type { AssistantMessage, ToolCall, ToolSpec } from "../../shared/model/message.ts";
import { argsObject } from "../../shared/model/adapter.ts";
import { type AttemptOutcome, isOutcome } from "../../shared/tasks/outcome.ts";
import type { SubagentJob } from "./job.ts";
import { type LoopState, runLoop } from "./loop.ts";
import { configOf, readAnswer, runInScope, toolsOfRole } from "./user-code.ts";

/** Clients keep what they have made of a list of tools, so a role's tasks share one. */
const specsByRole = new WeakMap<SubagentJob["pinned"], ToolSpec[]>();

/** The loop, for a role that has LangChain tools or a LangChain model. */
export async function runLoopWithTools(
  job: SubagentJob,
  agent: Agent,
  pinnedModel: ConfiguredModel | LangChainModel,
  state: LoopState,
): Promise<AttemptOutcome> {
  const tools = toolsOfRole(job);
  if (!Array.isArray(tools)) return tools;
  const chosen = pinnedModel.kind === "gateway" ? pinnedModel : await chatModelOf(pinnedModel, job.role);
  if (isOutcome(chosen)) return chosen;
  const model = "kind" in chosen ? chosen : modelOf(chosen);
  const scope = new AgentScope(agent);
  const specs = getOrInsert(specsByRole, job.pinned, () => toolsOf(tools).tools!);
  const loopTools = { specs, finishTurn: () => finishTurn(job, scope, tools, state) };
  return runInScope(job, scope, () => runLoop(job, scope.agent, model, state, loopTools));
}

/** Makes the calls that have no result yet, together. The turn stays open if any waits for approval. */
async function finishTurn(
  job: SubagentJob,
  scope: AgentScope,
  tools: StructuredToolInterface[],
  state: LoopState,
): Promise<AttemptOutcome | undefined> {
  const { durable } = scope.agent;
  const { messages } = state;
  const { id, results } = state.turn!;
  const toolNamed = (name: string): StructuredToolInterface | undefined =>
    tools.find((tool) => tool.name === name);
  const graphState = {
    get messages(): BaseMessage[] {
      return [{ role: "user", text: job.description } as const, ...messages].map(toLangChain);
    },
  };

  async function make(call: ToolCall, index: number): Promise<void> {
    if (results[index]) return;
    const tool = toolNamed(call.name);
    const configurable = { thread_id: `${durable?.taskId} task`, checkpoint_ns: `${id}:${index}` };
    const runtime = { ...configOf(job, scope), configurable, toolCallId: call.id, state: graphState };
    const toolCall = { ...call, args: argsObject(call.args)! };
    const result = await makeToolCall(scope, { toolCall, tool, configurable }, async (args, signal) => {
      if (!tool)
        throw new Error(
          `${call.name} is not a valid tool, try one of [${tools.map(({ name }) => name).join(", ")}].`,
        );
      const config = { ...runtime, config: runtime, signal } as RunnableConfig;
      const output: unknown = await tool.invoke({ ...toolCall, args, type: "tool_call" }, config);
      return output ?? null;
    });
    if (result === undefined) return;
    results[index] = entriesOf(result, call).map((entry, at) => ({ ...entry, id: `${id}:${index}:${at}` }));
    // The last result is saved with the finished turn.
    if (results.includes(null)) await durable?.save();
  }

  await Promise.all((messages.at(-1) as AssistantMessage).toolCalls!.map(make));
  if (results.includes(null)) return { type: "parked", approvalIds: scope.approvalIds };
  const last = results.at(-1)!.at(-1);
  if (last?.role === "tool" && !last.isError && toolNamed(last.name)?.returnDirect)
    return readAnswer(job, last.text);
  messages.push(...results.flatMap((result) => result!));
  state.turn = undefined;
  await durable?.save();
  return undefined;
}

/** With no middleware, messages are all the state that a tool's command could update. */
function entriesOf(result: unknown, { name, id }: ToolCall): Entry[] {
  if (ToolMessage.isInstance(result)) return [fromLangChain(result)];
  const update = isCommand(result)
    ? (result.update as { messages?: BaseMessageLike[] } | undefined)
    : undefined;
  if (update?.messages)
    return update.messages.map((message) => fromLangChain(coerceMessageLikeToMessage(message)));
  return [
    { role: "tool", name, callId: id, text: typeof result === "string" ? result : JSON.stringify(result) },
  ];
}
