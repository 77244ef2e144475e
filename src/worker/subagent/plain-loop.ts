import {
  type AIMessage,
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  SystemMessage,
  type ToolCall,
  ToolMessage,
} from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { isCommand } from "@langchain/langgraph";
import type { ModelRequest, ToolCallRequest } from "langchain";
import { AgentWork } from "../../shared/agent/agent-work.ts";
import type { AgentParts, Graph } from "../../shared/agent/build-agent.ts";
import { takeStep, takeToolCall } from "../../shared/agent/step-middleware.ts";

/** All of the loop's state, which is kept in the work's notes. */
interface PlainState {
  messages: BaseMessage[];
  /** While the last message's calls are being made: what each has answered so far. */
  turn?: { id: string; results: (BaseMessage[] | null)[] };
}

export function isPlain({ notes }: AgentWork): boolean {
  return notes.plain !== undefined;
}

/**
 * The loop of a role without middleware. It takes the same steps as the graph, which costs more than they do, and
 * its checkpoint is just the conversation.
 */
export function plainLoop({ model, systemPrompt, tools }: Omit<AgentParts, "middleware">): Graph {
  const systemMessage = new SystemMessage(systemPrompt);
  const withTools = model.bindTools!(tools);
  const callModel = (request: ModelRequest): Promise<AIMessage> => {
    const opening = request.systemMessage.text ? [request.systemMessage] : [];
    return (request.tools.length > 0 ? withTools : model).invoke([...opening, ...request.messages]);
  };
  const answersDirectly = (last: BaseMessage): boolean =>
    ToolMessage.isInstance(last) &&
    last.status !== "error" &&
    tools.some(({ name, returnDirect }) => returnDirect && name === last.name);

  return {
    async invoke(input, config) {
      const work = AgentWork.current();
      const state = (work.notes.plain ??= { messages: input!.messages.map(withId) }) as PlainState;
      const { messages } = state;
      for (;;) {
        if (state.turn) await finishTurn(work, state, tools, config);
        if (state.turn || answersDirectly(messages.at(-1)!)) return { messages };
        const request = { model, systemMessage, tools, messages } as unknown as ModelRequest;
        const reply = await takeStep(request, callModel);
        messages.push(withId(reply));
        if (!reply.tool_calls?.length) return { messages };
        state.turn = { id: crypto.randomUUID(), results: reply.tool_calls.map(() => null) };
        work.settings.durable?.checkpointer.noteChange();
      }
    },
  };
}

/** Makes the calls that have no result yet, together. The turn stays open if any is held. */
async function finishTurn(
  work: AgentWork,
  state: PlainState,
  tools: StructuredToolInterface[],
  config: RunnableConfig,
): Promise<void> {
  const { messages } = state;
  const { id, results } = state.turn!;
  const make = async (toolCall: ToolCall, index: number): Promise<void> => {
    if (results[index]) return;
    const configurable = { thread_id: config.configurable?.thread_id, checkpoint_ns: `${id}:${index}` };
    const tool = tools.find(({ name }) => name === toolCall.name);
    const request = { toolCall, tool, runtime: { configurable } } as unknown as ToolCallRequest;
    const runtime = { ...config, configurable, toolCallId: toolCall.id, state: { messages } };
    const result = await takeToolCall(request, async (decided) => {
      if (tool)
        return tool.invoke({ ...decided.toolCall, type: "tool_call" }, {
          ...runtime,
          config: runtime,
        } as RunnableConfig);
      throw new Error(
        `${toolCall.name} is not a valid tool, try one of [${tools.map(({ name }) => name).join(", ")}].`,
      );
    });
    if (result === "held") return;
    results[index] = messagesOf(result, toolCall).map(withId);
    work.settings.durable?.checkpointer.noteChange();
    // The last result is saved with the next step.
    if (results.includes(null)) await work.saveProgress();
  };
  await Promise.all((messages.at(-1) as AIMessage).tool_calls!.map(make));
  if (results.includes(null)) return;
  messages.push(...results.flatMap((result) => result!));
  state.turn = undefined;
}

/** With no middleware, messages are all the state that a tool's command could update. */
function messagesOf(result: unknown, { name, id = "" }: ToolCall): BaseMessage[] {
  if (ToolMessage.isInstance(result)) return [result];
  const update = isCommand(result)
    ? (result.update as { messages?: BaseMessageLike[] } | undefined)
    : undefined;
  if (update?.messages) return update.messages.map(coerceMessageLikeToMessage);
  return [
    new ToolMessage({
      name,
      tool_call_id: id,
      content: typeof result === "string" ? result : JSON.stringify(result ?? null),
    }),
  ];
}

/** A summary refers to messages by id. */
function withId<Message extends BaseMessage>(message: Message): Message {
  if (!message.id) message._updateId(crypto.randomUUID());
  return message;
}
