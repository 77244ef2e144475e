import {
  BaseChatModel,
  type BaseChatModelCallOptions,
  type BindToolsInput,
} from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import type { ConfiguredModel, LangChainModel, Role } from "../../config/roles.ts";
import { messageOf } from "../../errors.ts";
import { safeDetail } from "../../gateway/explain.ts";
import type { Answered } from "../../gateway/gateway.ts";
import { contextTokensOf } from "../../gateway/prices.ts";
import type { Model, WrappedModel } from "../../gateway/routes.ts";
import { getOrInsert } from "../../get-or-insert.ts";
import { addressOf, loadChatModel, secretsOf } from "../../model/langchain/chat-models.ts";
import { langChainClient } from "../../model/langchain/client.ts";
import { fromLangChain, GATEWAY_TAG, toLangChain, toolSpecOf } from "../../model/langchain/messages.ts";
import type { Request } from "../../model/message.ts";
import {
  type AttemptOutcome,
  configPause,
  failureOf,
  isOutcome,
  type PauseOutcome,
} from "../../tasks/outcome.ts";
import { askModel } from "../agent.ts";
import type { Entry } from "../history.ts";
import { AgentScope } from "./scope.ts";

interface ToolOptions extends BaseChatModelCallOptions {
  tools?: BindToolsInput[];
}

const models = new WeakMap<BaseChatModel, Model>();
const chatModels = new WeakMap<ConfiguredModel, BaseChatModel>();
const loaded = new Map<string, BaseChatModel>();

/** The gateway's way to a LangChain chat model. */
export function modelOf(chatModel: BaseChatModel, name?: string): Model {
  return getOrInsert(models, chatModel, () => wrap(chatModel, name));
}

function wrap(
  model: BaseChatModel,
  name = model.getLsParams({}).ls_model_name ?? model._llmType(),
): WrappedModel {
  const contextTokens = model.profile?.maxInputTokens;
  return {
    kind: "wrapped",
    name,
    client: langChainClient(model),
    address: addressOf(model),
    secrets: secretsOf(model),
    contextTokens,
  };
}

/** A pinned model as LangChain's graphs and middleware expect it. */
export async function chatModelOf(
  pinned: ConfiguredModel | LangChainModel,
  { chatModel }: Role,
): Promise<BaseChatModel | PauseOutcome> {
  if (pinned.kind === "gateway") {
    if (!chatModels.has(pinned))
      chatModels.set(pinned, new GatewayChatModel(pinned, await contextTokensOf(pinned.name)));
    return chatModels.get(pinned)!;
  }
  if (chatModel) return chatModel;
  const { name } = pinned;
  try {
    if (!loaded.has(name)) loaded.set(name, await loadChatModel(name));
  } catch (error) {
    const detail = safeDetail(messageOf(error), secretsOf());
    return configPause(
      `Model "${name}" can't be used (${detail}). Check that its package is installed and its key is set.`,
      "apiKey",
    );
  }
  // A model that is loaded by name doesn't know its name.
  modelOf(loaded.get(name)!, name);
  return loaded.get(name)!;
}

export function toolsOf(
  given: object[] = [],
  choice?: unknown,
  options: object = {},
): Omit<Request, "messages"> {
  const tools = given.flatMap((tool) => toolSpecOf(tool) ?? []);
  const extras = { tools: given.filter((tool) => !toolSpecOf(tool)), options };
  if (choice === undefined || choice === "auto" || choice === "none")
    return { tools, extras, toolChoice: choice };
  if (choice === "any" || choice === "required") return { tools, extras, toolChoice: "required" };
  const name = typeof choice === "string" ? choice : (choice as { function: { name: string } }).function.name;
  return { tools, extras, toolChoice: { name } };
}

export function entryOf(message: BaseMessage): Entry {
  const usage = AIMessage.isInstance(message) ? message.usage_metadata : undefined;
  const tokens = usage?.input_tokens ? usage.input_tokens + usage.output_tokens : undefined;
  return { ...fromLangChain(message), id: message.id, tokens };
}

/** Throws through the graph unless there is a reply. Middleware may catch a failure and try something else. */
export function aiMessageOf(scope: AgentScope, reply: Answered | AttemptOutcome): AIMessage {
  scope.failure = undefined;
  if (isOutcome(reply)) {
    const failure = failureOf(reply);
    if (!failure || failure.code === "step_limit") throw scope.end(reply);
    scope.failure = reply;
    throw new Error(failure.message);
  }
  const { id, content, tool_calls, additional_kwargs, response_metadata } = toLangChain(
    reply.message,
  ) as AIMessage;
  const { tokens } = reply;
  const usage_metadata = tokens && {
    input_tokens: tokens.input,
    output_tokens: tokens.output,
    total_tokens: tokens.input + tokens.output,
    input_token_details: { cache_read: tokens.cachedInput },
  };
  // A checkpoint keeps only what a message was constructed with.
  return new AIMessage({ id, content, tool_calls, additional_kwargs, response_metadata, usage_metadata });
}

/** A configured model, for middleware that calls the agent's model by itself. */
class GatewayChatModel extends BaseChatModel<ToolOptions> {
  readonly model: string;
  readonly #contextTokens: number | undefined;

  constructor(model: ConfiguredModel, contextTokens: number | undefined) {
    super({ tags: [GATEWAY_TAG] });
    this.model = model.name;
    this.#contextTokens = contextTokens;
    models.set(this, model);
  }

  override get profile(): BaseChatModel["profile"] {
    return { maxInputTokens: this.#contextTokens, toolCalling: true };
  }

  _llmType(): string {
    return "taskyard";
  }

  override bindTools(
    tools: BindToolsInput[],
    options?: Partial<ToolOptions>,
  ): ReturnType<this["withConfig"]> {
    return this.withConfig({ ...options, tools }) as ReturnType<this["withConfig"]>;
  }

  async _generate(messages: BaseMessage[], { tools, tool_choice }: ToolOptions): Promise<ChatResult> {
    const scope = AgentScope.current();
    const request = { messages: messages.map(fromLangChain), ...toolsOf(tools, tool_choice) };
    const message = aiMessageOf(scope, await scope.vital(askModel(scope.agent, modelOf(this), request)));
    return { generations: [{ message, text: message.text }] };
  }
}
