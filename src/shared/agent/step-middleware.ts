import { AIMessage, type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { type AgentMiddleware, createMiddleware } from "langchain";
import { messageOf } from "../errors.ts";
import { ANSWER_TOOL, type Message, type Reply } from "../gateway/api.ts";
import { TaskFailed } from "../gateway/attempts.ts";
import { PauseError } from "../gateway/caller.ts";
import { troubleWithReply } from "../gateway/read-result.ts";
import { backoffMs, wait } from "../gateway/waits.ts";
import type { Reading } from "../schema/response-schema.ts";
import { AgentWork } from "./agent-work.ts";
import { askUntilValid } from "./answer-format.ts";
import { replyOfMessage } from "./own-model.ts";
import { ownModelTrouble } from "./own-requests.ts";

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

/** Innermost in every agent: counts steps, asks for the answer's format, repairs, and contains tools' errors. */
export const stepMiddleware: AgentMiddleware = createMiddleware({
  name: "TaskyardStep",

  async wrapModelCall(request, handler) {
    const work = AgentWork.current();
    work.beginStep();
    const { instructions } = work.settings.format;
    const gap = request.systemMessage.text ? "\n\n" : "";
    const systemMessage = instructions
      ? request.systemMessage.concat(gap + instructions)
      : request.systemMessage;
    const modelSettings = { ...request.modelSettings, maxRetries: 0 };
    const ask = (repair: Message[]): Promise<ModelTurn> => {
      const messages = [...request.messages, ...repair.map(toLangChain)];
      return callModel(work, () => handler({ ...request, systemMessage, modelSettings, messages }));
    };
    try {
      const { reply } = await askUntilValid(ask, (turn) => judge(work, turn), work.attempts);
      return reply.callsTools ? reply.message : asAnswer(reply);
    } catch (error) {
      if (error instanceof TaskFailed) work.failure = error;
      throw error;
    }
  },

  async wrapToolCall(request, handler) {
    const work = AgentWork.current();
    const { name, args, id = "" } = request.toolCall;
    let result;
    try {
      if (name === ANSWER_TOOL && !request.tool)
        throw new Error("call this alone, after the other tools have answered");
      result = await handler(request);
    } catch (error) {
      if (error instanceof PauseError) work.halt(error);
      if (work.halted || isGraphBubbleUp(error)) throw error;
      result = new ToolMessage({
        name,
        tool_call_id: id,
        status: "error",
        content: `Error: ${messageOf(error)}`,
      });
    }
    work.reportTool(name, args, ToolMessage.isInstance(result) ? result.text : "");
    return result;
  },
});
