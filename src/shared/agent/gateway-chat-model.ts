import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type BaseMessage, defaultToolCallParser } from "@langchain/core/messages";
import { ChatOpenAICompletions, ChatOpenAIResponses, type OpenAIClient } from "@langchain/openai";
import type { GatewayModel } from "../config/roles.ts";
import type { Conversation } from "../gateway/api.ts";
import { TaskFailed } from "../gateway/attempts.ts";
import { apiFor } from "../gateway/gateway.ts";
import { AgentWork } from "./agent-work.ts";

/** Marks the calls that the gateway gates and counts, so that callbacks don't do so again. */
export const GATEWAY_TAG = "taskyard:gateway";

/**
 * LangChain takes a message that has raw tool calls and no parsed ones for the work of an outdated package, and tells
 * the user to upgrade. A reply whose calls all have broken arguments looks like that, so it is built without them.
 */
class QuietCompletions extends ChatOpenAICompletions {
  protected override _convertCompletionsMessageToBaseMessage(
    message: OpenAIClient.ChatCompletionMessage,
    response: OpenAIClient.ChatCompletion,
  ): BaseMessage {
    const [parsed, broken] = defaultToolCallParser(message.tool_calls ?? []);
    if (parsed.length > 0) return super._convertCompletionsMessageToBaseMessage(message, response);
    const plain = super._convertCompletionsMessageToBaseMessage(
      { ...message, tool_calls: undefined },
      response,
    );
    return Object.assign(plain, { invalid_tool_calls: broken });
  }
}

/**
 * LangChain's OpenAI model, which converts messages and tools, with the gateway in place of the one method that
 * would reach the SDK. So neither LangChain's retries nor the SDK's ever run.
 */
export function gatewayChatModel(model: GatewayModel, hasTools: boolean): BaseChatModel {
  const api = apiFor(model, hasTools);

  async function send(conversation: Conversation): Promise<object> {
    const work = AgentWork.current();
    const { gateway, format, headers, limits } = work.settings;
    const request = {
      model,
      api,
      conversation,
      schema: work.isAside ? undefined : format.wire,
      headers,
      timeoutMs: limits.timeoutMs,
    };
    try {
      const { reply, body } = await gateway.send(request, work.caller, work.attempts);
      work.reply = reply;
      return { output_text: reply.text, ...body };
    } catch (error) {
      if (!(error instanceof TaskFailed)) work.halt(error);
      throw error;
    }
  }

  // The method's overloads also promise streams, which are switched off below.
  const transport = send as (request: object) => Promise<never>;
  const fields = { model: model.name, tags: [GATEWAY_TAG], disableStreaming: true, maxRetries: 0 };
  if (api.name === "chat") {
    return new (class extends QuietCompletions {
      override completionWithRetry = transport;
    })(fields);
  }
  return new (class extends ChatOpenAIResponses {
    override completionWithRetry = transport;
  })({ ...fields, zdrEnabled: true });
}
