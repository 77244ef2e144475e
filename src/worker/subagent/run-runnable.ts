import { type BaseMessage, type BaseMessageLike, coerceMessageLikeToMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { Notes } from "../../shared/agent/agent.ts";
import { type Graph, recursionLimitFor } from "../../shared/agent/langchain/build-graph.ts";
import type { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { textOf } from "../../shared/agent/langchain/tool-result.ts";
import { repairOf } from "../../shared/agent/step.ts";
import { Retries } from "../../shared/gateway/retries.ts";
import { answerFormat } from "../../shared/model/answer-format.ts";
import { errorCodeOf } from "../../shared/model/failure.ts";
import { rawReplyOf } from "../../shared/model/langchain/results.ts";
import { readReply } from "../../shared/model/reply.ts";
import { toLangChain } from "../../shared/model/langchain/messages.ts";
import { type AttemptOutcome, failed, failureOf } from "../../shared/tasks/outcome.ts";
import type { SubagentJob } from "./job.ts";
import { recordingCalls, wrapToolsLike } from "./runnable-calls.ts";
import { RunnableMeter } from "./runnable-meter.ts";
import { configOf, readAnswer } from "./user-code.ts";

/** How many middleware a user's graph is assumed to have room for. */
const ASSUMED_MIDDLEWARE = 4;

interface Nodes {
  nodes?: Record<string, { bound?: { tools?: object[] } }>;
}

interface GraphState {
  messages?: BaseMessageLike[];
  structuredResponse?: unknown;
}

/** An agent from `createAgent` holds its graph. Anything else that can be invoked has no steps to store. */
function graphIn(runnable: object): Nodes | undefined {
  const graph: object = Object("graph" in runnable ? runnable.graph : runnable);
  return "lg_is_pregel" in graph ? (graph as Nodes) : undefined;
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
  const graph = graphIn(runnable);
  for (const { bound } of Object.values(graph?.nodes ?? {})) bound?.tools?.forEach(wrapToolsLike);
  const meter = new RunnableMeter(scope);
  const config = {
    ...configOf(job, scope),
    recursionLimit: recursionLimitFor(limits.maxSteps, ASSUMED_MIDDLEWARE),
  };
  const { instructions } = answerFormat(job.schema, "prompt");
  const opening = instructions ? [toLangChain({ role: "system", text: instructions })] : [];
  opening.push(toLangChain({ role: "user", text: job.description, attachments: job.attachments }));

  // Each repair is a thread of its own, and a task that is taken over goes on with the latest.
  for (let messages = opening, resumes = notes.thread !== undefined; ; resumes = false) {
    if (!resumes) notes.thread = crypto.randomUUID();
    // A graph that is wrapped, and was compiled with a checkpointer, needs a thread too.
    const thread = graph ? inThread(notes.thread!) : { configurable: { thread_id: notes.thread } };
    const state: GraphState = Object(
      await recordingCalls(scope, (recorder) =>
        runnable.invoke(resumes ? null : { messages }, {
          ...config,
          ...thread,
          callbacks: [meter, recorder],
        }),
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
