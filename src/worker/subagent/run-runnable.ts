import {
  type BaseMessage,
  type BaseMessageLike,
  coerceMessageLikeToMessage,
  ToolMessage,
} from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { countStep, type Notes, reportToolCall, stepLimit, stepsTaken } from "../../shared/agent/agent.ts";
import { type Graph, recursionLimitFor } from "../../shared/agent/langchain/build-graph.ts";
import { RequestMeter } from "../../shared/agent/langchain/request-meter.ts";
import type { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { repairOf } from "../../shared/agent/step.ts";
import { messageOf } from "../../shared/errors.ts";
import { Retries } from "../../shared/gateway/retries.ts";
import { answerFormat } from "../../shared/model/answer-format.ts";
import { errorCodeOf } from "../../shared/model/failure.ts";
import { rawReplyOf } from "../../shared/model/langchain/results.ts";
import { readReply } from "../../shared/model/reply.ts";
import { toLangChain } from "../../shared/model/langchain/messages.ts";
import { argsObject } from "../../shared/model/adapter.ts";
import { type AttemptOutcome, failed, failureOf } from "../../shared/tasks/outcome.ts";
import { isErrorMessage } from "../../shared/agent/langchain/tool-call.ts";
import { LIMITS } from "../../shared/limits.ts";
import { DEFAULT_TOOL_TIMEOUT_MS, tooLongMessage, toolTimeoutMessage } from "../../shared/tools/run-tool.ts";
import type { SubagentJob } from "./job.ts";
import { recordingCalls } from "./runnable-calls.ts";
import { configOf, readAnswer } from "./user-code.ts";

/** How many middleware a user's graph is assumed to have room for. */
const ASSUMED_MIDDLEWARE = 4;

type ToolStart = Parameters<NonNullable<RequestMeter["handleToolStart"]>>;

interface GraphState {
  messages?: BaseMessageLike[];
  structuredResponse?: unknown;
}

const textOf = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/** A user's graph has none of our middleware, so its steps and tool calls are seen through callbacks. */
class RunnableMeter extends RequestMeter {
  protected override readonly allowedAs = "runnable";
  readonly #tools = new Map<
    string,
    { name: string; input: string; startedAt: number; deadline: NodeJS.Timeout }
  >();

  protected override beginRequest(): void {
    const { agent } = this.scope;
    if (stepsTaken(agent) >= agent.limits.maxSteps) this.scope.end(stepLimit(agent.limits.maxSteps));
    else countStep(agent);
  }

  override handleToolStart(...[, input, runId, , , , name = "tool"]: ToolStart): void {
    const { toolTimeoutMs = DEFAULT_TOOL_TIMEOUT_MS } = this.scope.agent.limits;
    const message = `The tool ${name} failed: ${toolTimeoutMessage(toolTimeoutMs)}`;
    // A callback can't answer for the tool, so the whole task ends.
    const deadline = setTimeout(() => this.scope.end(failed({ code: "timeout", message })), toolTimeoutMs);
    this.#tools.set(runId, { name, input, startedAt: performance.now(), deadline: deadline.unref() });
  }

  override handleToolEnd(output: unknown, runId: string): void {
    this.#endTool(runId, output, isErrorMessage(output));
  }

  override handleToolError(error: unknown, runId: string): void {
    this.#endTool(runId, `Error: ${messageOf(error)}`, true);
  }

  #endTool(runId: string, output: unknown, hasFailed: boolean): void {
    const call = this.#tools.get(runId);
    this.#tools.delete(runId);
    clearTimeout(call?.deadline);
    const result = ToolMessage.isInstance(output) ? output.text : textOf(output);
    if (call && result.length > LIMITS.resultChars) {
      const message = `The tool ${call.name} failed: ${tooLongMessage(result.length)}`;
      this.scope.end(failed({ code: "agent_error", message }));
    }
    if (!call) return;
    const { agent } = this.scope;
    agent.caller.trace?.toolCall({ name: call.name, startedAt: call.startedAt, failed: hasFailed });
    reportToolCall(agent, call.name, argsObject(call.input) ?? call.input, result);
  }
}

/** An agent from `createAgent` holds its graph. Anything else that can be invoked has no steps to store. */
function isGraph(runnable: object): boolean {
  return "lg_is_pregel" in Object("graph" in runnable ? runnable.graph : runnable);
}

export async function runRunnable(
  runnable: Graph,
  job: SubagentJob,
  scope: AgentScope,
  inThread: (thread: string) => RunnableConfig,
): Promise<AttemptOutcome> {
  const { limits, caller } = scope.agent;
  const notes: Notes & { thread?: string } = scope.agent.notes;
  const retries = new Retries(limits.attempts, caller);
  const config = {
    ...configOf(job, scope, new RunnableMeter(scope)),
    recursionLimit: recursionLimitFor(limits.maxSteps, ASSUMED_MIDDLEWARE),
  };
  const { instructions } = answerFormat(job.schema, "prompt");
  const opening = instructions ? [toLangChain({ role: "system", text: instructions })] : [];
  opening.push(toLangChain({ role: "user", text: job.description, attachments: job.attachments }));

  // Each repair is a thread of its own, and a task that is taken over goes on with the latest.
  for (let messages = opening, resumes = notes.thread !== undefined; ; resumes = false) {
    if (!resumes) notes.thread = crypto.randomUUID();
    // A graph that is wrapped, and was compiled with a checkpointer, needs a thread too.
    const thread = isGraph(runnable)
      ? inThread(notes.thread!)
      : { configurable: { thread_id: notes.thread } };
    const state: GraphState = Object(
      await recordingCalls(scope, () =>
        runnable.invoke(resumes ? null : { messages }, { ...config, ...thread }),
      ),
    );
    const after = state.messages?.map(coerceMessageLikeToMessage) ?? [];
    const end =
      state.structuredResponse === undefined
        ? readLast(job, after.at(-1))
        : readAnswer(job, textOf(state.structuredResponse));
    const failure = failureOf(end);
    const outcome = failure ? retries.spend(failure, failure.code === "invalid_output") : end;
    if (outcome) return outcome;
    // A repair goes on from where the graph stopped, so that its tools don't run again.
    const repair = repairOf(failure!).map(toLangChain);
    messages = after.length > messages.length ? [...after, ...repair.slice(1)] : [...opening, ...repair];
  }
}

function readLast(job: SubagentJob, last: BaseMessage | undefined): AttemptOutcome {
  if (!last || last.type === "human")
    throw new Error("it returned neither a new message nor a structuredResponse");
  const read = readReply(rawReplyOf(last), { messages: [] }, answerFormat(undefined));
  if ("reply" in read && !read.reply.answer) throw new Error("it stopped at a tool call, with no answer");
  if ("reply" in read) return readAnswer(job, read.reply.message.text);
  const { failure, text: lastReply } = read;
  if (!lastReply.trim() && failure.scope === "task" && failure.retry) return readAnswer(job, "");
  return failed({
    code: errorCodeOf(failure),
    message: failure.detail,
    lastReply,
  });
}
