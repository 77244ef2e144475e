import {
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import type { AgentWork } from "../../shared/agent/agent-work.ts";
import { askUntilValid } from "../../shared/agent/answer-format.ts";
import { checkpointedIn, type Graph, recursionLimitFor } from "../../shared/agent/build-agent.ts";
import { replyOfMessage } from "../../shared/agent/own-model.ts";
import { OwnRequests } from "../../shared/agent/own-requests.ts";
import { toLangChain } from "../../shared/agent/step-middleware.ts";
import { messageOf } from "../../shared/errors.ts";
import type { Message } from "../../shared/gateway/api.ts";
import { Attempts } from "../../shared/gateway/attempts.ts";
import { troubleWithReply } from "../../shared/gateway/read-result.ts";
import type { JsonText } from "../../shared/json.ts";
import { extractJson } from "../../shared/schema/reply-text.ts";
import { contextOf, type SubagentJob } from "./subagent-job.ts";

/** How many middleware a user's graph is assumed to have room for. */
const ASSUMED_MIDDLEWARE = 4;

const textOf = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/** A user's graph has none of our middleware, so its steps and tool calls are seen through callbacks. */
class RunnableWatcher extends OwnRequests {
  readonly #tools = new Map<string, { name: string; input: string }>();

  protected override async admit(): Promise<void> {
    this.work.beginStep();
    await super.admit();
  }

  override handleToolStart(...[, input, runId, , , , name = "tool"]: ToolStart): void {
    this.#tools.set(runId, { name, input });
  }

  override handleToolEnd(output: unknown, runId: string): void {
    const call = this.#tools.get(runId);
    this.#tools.delete(runId);
    if (!call) return;
    const parsed = extractJson(call.input);
    const args = parsed.ok ? parsed.json : call.input;
    this.work.reportTool(call.name, args, ToolMessage.isInstance(output) ? output.text : textOf(output));
  }

  override handleToolError(error: unknown, runId: string): void {
    this.handleToolEnd(`Error: ${messageOf(error)}`, runId);
  }
}

type ToolStart = Parameters<NonNullable<OwnRequests["handleToolStart"]>>;

/** An agent from `createAgent` holds its graph. Anything else that can be invoked has no steps to store. */
function isGraph(runnable: object): boolean {
  return "lg_is_pregel" in Object("graph" in runnable ? runnable.graph : runnable);
}

export async function runRunnable(runnable: Graph, job: SubagentJob, work: AgentWork): Promise<JsonText> {
  const { format, limits } = work.settings;
  const attempts = new Attempts(limits.attempts, work.caller);
  const options = {
    signal: work.caller.signal,
    context: contextOf(job),
    callbacks: [new RunnableWatcher(work)],
    recursionLimit: recursionLimitFor(limits.maxSteps, ASSUMED_MIDDLEWARE),
    // A graph that is wrapped, and was compiled with a checkpointer, needs a thread, and no two tasks may share one.
    configurable: { thread_id: crypto.randomUUID() },
  };
  const opening: BaseMessage[] = format.instructions ? [new SystemMessage(format.instructions)] : [];
  opening.push(new HumanMessage(job.description));
  let history = opening;
  const durable = isGraph(runnable) ? work.settings.durable : undefined;
  await durable?.checkpointer.load();

  /** Each repair is a thread of its own, and a task that is taken over goes on with the latest. */
  let resuming = work.notes.thread !== undefined;
  function invoke(messages: BaseMessage[]): Promise<unknown> {
    if (!durable) return runnable.invoke({ messages }, options);
    const input = resuming ? null : { messages };
    if (!resuming) work.notes.thread = crypto.randomUUID();
    resuming = false;
    return runnable.invoke(input, { ...options, ...checkpointedIn(durable, String(work.notes.thread)) });
  }

  async function ask(repair: Message[]): Promise<{ text: string }> {
    const answerIsInHistory = history !== opening;
    const messages = [...history, ...repair.slice(answerIsInHistory ? 1 : 0).map(toLangChain)];
    const state = Object(await invoke(messages)) as {
      messages?: BaseMessageLike[];
      structuredResponse?: unknown;
    };
    const after = state.messages?.map(coerceMessageLikeToMessage) ?? [];
    // A repair goes on from where the graph stopped, so that its tools don't run again.
    history = after.length > messages.length ? after : opening;
    if (state.structuredResponse !== undefined) return { text: textOf(state.structuredResponse) };

    const last = after.at(-1);
    if (!last || last.type === "human")
      throw new Error("it returned neither a new message nor a structuredResponse");
    const reply = replyOfMessage(last);
    if (reply.callsTools) throw new Error("it stopped at a tool call, with no answer");
    const trouble = troubleWithReply(reply);
    if (trouble?.whose === "task" && !trouble.retry) {
      attempts.spend({ code: trouble.code, message: trouble.detail, lastReply: reply.text }, false);
    }
    return reply;
  }

  return (await askUntilValid(ask, ({ text }) => format.read(text), attempts)).value;
}
