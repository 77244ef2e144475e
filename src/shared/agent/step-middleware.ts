import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { interrupt, isGraphBubbleUp } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware, type ModelRequest, type ToolCallRequest } from "langchain";
import { messageOf } from "../errors.ts";
import { ANSWER_TOOL, type Message, type Reply } from "../gateway/api.ts";
import { TaskFailed } from "../gateway/attempts.ts";
import { PauseError } from "../gateway/caller.ts";
import { troubleWithReply } from "../gateway/read-result.ts";
import { backoffMs, wait } from "../gateway/waits.ts";
import type { Reading } from "../schema/response-schema.ts";
import { digest } from "../tasks/fingerprint.ts";
import { AgentWork } from "./agent-work.ts";
import { askUntilValid } from "./answer-format.ts";
import { callAsDecided } from "./held-call.ts";
import { replyOfMessage } from "./own-model.ts";
import { ownModelTrouble } from "./own-requests.ts";
import { type History, withinContext } from "./summarise.ts";

type ModelTurn = Reply & { message: AIMessage };

const GOES_ON: Reading = { ok: true, value: "null" };

export function toLangChain({ role, content }: Message): BaseMessage {
  return role === "assistant" ? new AIMessage(content) : new HumanMessage(content);
}

/** The gateway retries its own requests, so the retries here are for models that send their own. */
async function callModel(work: AgentWork, call: () => AIMessage | Promise<AIMessage>): Promise<ModelTurn> {
  for (let tries = 1; ; tries++) {
    let trouble, lastReply;
    try {
      work.reply = undefined;
      const message = await call();
      const reply = work.reply ?? replyOfMessage(message);
      trouble =
        message.invalid_tool_calls?.length && reply.finish === "stop" ? undefined : troubleWithReply(reply);
      if (!trouble) return { ...reply, message };
      lastReply = reply.text;
    } catch (error) {
      trouble = ownModelTrouble(error);
      if (!trouble) throw error;
    }
    if ("code" in trouble)
      work.attempts.spend({ code: trouble.code, message: trouble.detail, lastReply }, trouble.retry);
    await wait(backoffMs(tries, Math.random()), work.caller.signal);
  }
}

function judge(work: AgentWork, { message, callsTools, text }: ModelTurn): Reading {
  const broken = message.invalid_tool_calls?.find((call) => call.name !== ANSWER_TOOL);
  if (broken)
    return { ok: false, problem: `the arguments for the tool ${broken.name} are not JSON: ${broken.args}` };
  return callsTools ? GOES_ON : work.settings.format.read(text);
}

/** However the answer came, the graph sees it as a plain last message. */
function asAnswer({ message, text }: ModelTurn): AIMessage {
  if (!message.tool_calls?.length && message.text === text) return message;
  return new AIMessage({ id: message.id, content: text, usage_metadata: message.usage_metadata });
}

/** A message with an earlier one's id would take its place in the history, and some servers give all replies one id. */
function withOwnId(message: AIMessage, history: BaseMessage[]): AIMessage {
  if (history.some(({ id }) => id === message.id)) message._updateId(crypto.randomUUID());
  return message;
}

/**
 * Tells the tool who is calling, and returns the call's idempotency key. LangGraph gives each call a config of its
 * own, and a namespace that derives from the checkpoint before it, which is stored by now.
 */
function identifyCall(work: AgentWork, configurable: Record<string, unknown> = {}): string {
  const { runId, taskId } = work.settings.durable ?? {};
  const idempotencyKey = digest([runId, taskId, configurable.checkpoint_ns]);
  Object.assign(configurable, { idempotencyKey, runId, taskId });
  return idempotencyKey;
}

/** One model call: saves progress, counts the step, fits the history, asks for the answer's format and repairs. */
export async function takeStep(
  request: ModelRequest,
  handler: (request: ModelRequest) => AIMessage | Promise<AIMessage>,
): Promise<AIMessage> {
  const work = AgentWork.current();
  await work.saveProgress();
  work.beginStep();
  const { instructions } = work.settings.format;
  const gap = request.systemMessage.text ? "\n\n" : "";
  const systemMessage = instructions
    ? request.systemMessage.concat(gap + instructions)
    : request.systemMessage;
  const modelSettings = { ...request.modelSettings, maxRetries: 0 };
  const send = (changes: Partial<typeof request>): Promise<ModelTurn> =>
    callModel(work, () => handler({ ...request, modelSettings, ...changes }));
  const history: History = {
    messages: request.messages,
    contextTokens: (request.model as Partial<BaseChatModel>).profile?.maxInputTokens,
    complete: async (system, user) =>
      (await send({ systemMessage: system, messages: [user], tools: [], toolChoice: undefined })).text,
  };
  const ask = (repair: Message[]): Promise<ModelTurn> =>
    withinContext(work, history, (shown) =>
      send({ systemMessage, messages: [...shown, ...repair.map(toLangChain)] }),
    );
  try {
    const { reply } = await askUntilValid(ask, (turn) => judge(work, turn), work.attempts);
    return withOwnId(reply.callsTools ? reply.message : asAnswer(reply), request.messages);
  } catch (error) {
    if (error instanceof TaskFailed) work.failure = error;
    throw error;
  }
}

/** One tool call: saves progress, and then makes the call, unless it is held or rejected. */
export async function takeToolCall<Result>(
  request: ToolCallRequest,
  handler: (request: ToolCallRequest) => Result | Promise<Result>,
): Promise<Result | ToolMessage | "held"> {
  const work = AgentWork.current();
  await work.saveProgress();
  const key = identifyCall(work, request.runtime.configurable);
  const call = await callAsDecided(work, request, key, (decided) => callTool(work, decided, handler));
  if ("heldAs" in call) {
    work.heldIds.push(call.heldAs);
    return "held";
  }
  work.reportTool(
    request.toolCall.name,
    call.args,
    ToolMessage.isInstance(call.result) ? call.result.text : "",
  );
  return call.result;
}

/** Innermost in every graph. */
export const stepMiddleware: AgentMiddleware = createMiddleware({
  name: "TaskyardStep",
  wrapModelCall: takeStep,
  async wrapToolCall(request, handler) {
    const result = await takeToolCall(request, handler);
    // Never resumed with a value: the call is made again, and finds its decision in the store.
    return result === "held" ? interrupt(result) : result;
  },
});

/** A tool's error goes back to the model. */
async function callTool<Result>(
  work: AgentWork,
  request: ToolCallRequest,
  handler: (request: ToolCallRequest) => Result | Promise<Result>,
): Promise<Result | ToolMessage> {
  const { name, id = "" } = request.toolCall;
  try {
    work.caller.signal.throwIfAborted();
    if (name === ANSWER_TOOL && !request.tool)
      throw new Error("call this alone, after the other tools have answered");
    return await handler(request);
  } catch (error) {
    if (error instanceof PauseError) work.halt(error);
    if (work.halted || isGraphBubbleUp(error)) throw error;
    return new ToolMessage({
      name,
      tool_call_id: id,
      status: "error",
      content: `Error: ${messageOf(error)}`,
    });
  }
}
