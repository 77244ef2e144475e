import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type BaseMessage, SystemMessage } from "@langchain/core/messages";
import { wellFormedJson } from "../../json.ts";
import { argsObject } from "../adapter.ts";
import {
  answerFormat,
  type AnswerFormat,
  answerTool,
  choiceWithAnswerTool,
  type WireSchema,
} from "../answer-format.ts";
import { attachmentChars, attachmentsIn, isLinkedPdf } from "../attachments.ts";
import { cacheRuleOf, type Dialect } from "../dialects.ts";
import type { Message, Request } from "../message.ts";
import { type Cacheable, NO_CACHE, planCache, withMarker } from "../prompt-cache.ts";
import { type Limited, withOutputLimit } from "./limited-model.ts";
import { toLangChain } from "./messages.ts";

/** A request as a LangChain model takes it. */
export interface Call extends Omit<Limited, "options"> {
  messages: BaseMessage[];
  tools: object[];
  options: Record<string, unknown>;
  format: AnswerFormat;
  inputChars: number;
  cacheable?: Cacheable;
}

interface Settings {
  model?: string;
  thinking?: { type?: string };
  useResponsesApi?: boolean;
}

/** Claude has had a response format since 4.5, which LangChain's profiles mostly don't say. */
const CLAUDE_WITH_FORMAT = /^claude-[a-z]+-(4-[5-9]\b|[5-9])/;

const isOpenAi = (model: BaseChatModel): boolean => /^(azure_)?openai$/.test(model._llmType());
const wellFormed = <T extends object>(value: T): T => JSON.parse(wellFormedJson(value)) as T;

/** As in LangChain's own agents: the provider's response format where there is one, and otherwise a tool. */
function enforcedFormat(model: BaseChatModel, dialect: Dialect, request: Request): AnswerFormat {
  const { structuredOutput, toolCalling } = model.profile;
  const hasTools = Boolean(request.tools?.length || request.extras?.tools.length);
  const native = answerFormat(request.schema, "json_schema", dialect.subset);
  const fits = isOpenAi(model)
    ? structuredOutput !== false && !dialect.jsonModeOnly && (!hasTools || dialect.combinesToolsAndFormat)
    : model._llmType() === "anthropic" &&
      CLAUDE_WITH_FORMAT.test((model as Settings).model ?? "") &&
      native.wire?.strict;
  if (fits) return native;
  return answerFormat(
    request.schema,
    model.bindTools && toolCalling !== false ? "tool" : "prompt",
    dialect.subset,
  );
}

function formatOptions(model: BaseChatModel, { schema, strict }: WireSchema): object {
  const type = "json_schema";
  if (!isOpenAi(model)) return { outputConfig: { format: { type, schema } } };
  const spec = { name: "answer", schema, strict };
  // If ChatOpenAI sees a schema it has the SDK parse the reply, which throws away a cut-off or invalid one with its
  // usage. So the schema appears only as the body is written, in the form that the field of either API takes.
  const toJSON = (field: string): object =>
    field === "format" ? { type, ...spec } : { type, json_schema: spec };
  return { response_format: { toJSON } };
}

function toolChoiceOf(
  model: BaseChatModel,
  dialect: Dialect,
  choice: Request["toolChoice"],
): string | undefined {
  if (choice === undefined || choice === "auto" || choice === "none") return choice;
  const { model: name = "", thinking } = model as Settings;
  if ((thinking?.type ?? "disabled") !== "disabled" || dialect.refusesForcedTools?.test(name))
    return undefined;
  return choice === "required" ? "any" : choice.name;
}

/** LangChain leaves a call with broken arguments out of the history, and servers then refuse its result. */
function withValidCalls(message: Message): Message {
  if (message.role !== "assistant" || !message.toolCalls) return message;
  const toolCalls = message.toolCalls.map((call) => ({
    ...call,
    args: wellFormedJson(argsObject(call.args) ?? {}),
  }));
  return { ...message, toolCalls };
}

/** The system message keeps its blocks, which may mark what is to be cached. */
function messagesOf(history: Message[], instructions: string): BaseMessage[] {
  const said = history.filter(({ role, text }) => role !== "system" || text).map(withValidCalls);
  const messages = wellFormed(said).map(toLangChain);
  if (!instructions) return messages;
  const [first, ...rest] = messages;
  return SystemMessage.isInstance(first)
    ? [first.concat(`\n\n${instructions}`), ...rest]
    : [new SystemMessage(instructions), ...messages];
}

/** Claude caches only what is marked. Where the role's own middleware marks anything, that is left to it. */
function withCachedPrefix(
  model: BaseChatModel,
  dialect: Dialect,
  request: Request,
  head: object,
  messages: BaseMessage[],
): Pick<Call, "messages" | "cacheable"> {
  const [system] = messages;
  const rule = model._llmType() === "anthropic" && cacheRuleOf(dialect, (model as Settings).model ?? "");
  if (!rule || !SystemMessage.isInstance(system)) return { messages };
  const isMarked = JSON.stringify([request.extras, request.messages.map(({ opaque }) => opaque)]).includes(
    '"cache_control"',
  );
  const prefix: Message = { role: "system", text: system.text };
  const { cacheable, markers } = isMarked
    ? NO_CACHE
    : planCache(rule, JSON.stringify(head), [prefix], undefined, request.cacheMarks);
  const content = withMarker(system.content, markers.get(prefix)) as SystemMessage["content"];
  return {
    cacheable,
    messages: markers.size > 0 ? messages.with(0, new SystemMessage({ content })) : messages,
  };
}

/** With `promptOnly`, the provider is not asked to enforce the schema. */
export function callOf(model: BaseChatModel, dialect: Dialect, request: Request, promptOnly: boolean): Call {
  const format = promptOnly
    ? answerFormat(request.schema, "prompt")
    : enforcedFormat(model, dialect, request);
  const { wire } = format;
  const specs: object[] = [...(request.tools ?? [])];
  let choice = request.toolChoice;
  if (wire?.via === "tool") {
    specs.push({ ...answerTool(wire), ...(isOpenAi(model) && { strict: wire.strict }) });
    choice = choiceWithAnswerTool(choice);
  }
  const functions = wellFormed(specs).map((spec) => ({ type: "function", function: spec }));
  const tools = [...functions, ...(request.extras?.tools ?? [])];
  const toolChoice = tools.length > 0 && toolChoiceOf(model, dialect, choice);
  const limited = withOutputLimit(model, request.maxOutputTokens);
  const isShown = wire?.via === "tool" || (wire && dialect.showsSchema);
  const instructions = isShown ? format.reminder : format.instructions;
  const read = request.messages.map((message) => ({ ...message, opaque: undefined }));
  return {
    ...limited,
    ...withCachedPrefix(model, dialect, request, [tools, wire], messagesOf(request.messages, instructions)),
    tools,
    options: {
      ...request.extras?.options,
      ...(wire?.via === "json_schema" && formatOptions(model, wellFormed(wire))),
      ...(toolChoice && { tool_choice: toolChoice }),
      ...limited.options,
    },
    format,
    inputChars:
      JSON.stringify([read, instructions, specs, wire?.via === "json_schema" && wire.schema]).length +
      attachmentChars(request.messages),
  };
}

/** The name of an attachment that LangChain would leave out without a word. */
export function droppedAttachment(model: BaseChatModel, { messages }: Request): string | undefined {
  if (!isOpenAi(model) || (model as Settings).useResponsesApi) return undefined;
  return attachmentsIn(messages.filter(({ role }) => role === "user")).find(isLinkedPdf)?.name;
}
