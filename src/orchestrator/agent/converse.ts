import {
  type BaseMessage,
  HumanMessage,
  mapChatMessagesToStoredMessages,
  mapStoredMessagesToChatMessages,
  type StoredMessage,
} from "@langchain/core/messages";
import { buildGraph, type Graph, recursionLimitFor } from "../../shared/agent/langchain/build-graph.ts";
import { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { safeDetail } from "../../shared/gateway/explain.ts";
import { secretsOf } from "../../shared/model/langchain/chat-models.ts";
import { type AttemptOutcome, failed, isOutcome, REQUEUE } from "../../shared/tasks/outcome.ts";
import { RequestMeter } from "../../shared/agent/langchain/request-meter.ts";
import type { ApprovalRules } from "../../shared/config/approval-rules.ts";
import { MAIN_AGENT } from "../../shared/config/main-agent.ts";
import { messageOf } from "../../shared/errors.ts";
import { Gateway } from "../../shared/gateway/gateway.ts";
import { CallLog } from "../../shared/store/runs/calls/call-log.ts";
import { askApproval } from "../../shared/store/runs/tasks/approvals.ts";
import { runCheckpoints } from "../../shared/store/runs/tasks/checkpoints.ts";
import { Checkpointer } from "../../shared/agent/langchain/checkpointer.ts";
import { readStatus } from "../../shared/store/runs/run-state.ts";
import { untilDecided } from "../await-decision.ts";
import { AgentCaller } from "./agent-caller.ts";
import { agentPartsOf } from "./agent-parts.ts";
import type { Answer, Turn } from "./turn.ts";

interface GraphState {
  messages: BaseMessage[];
  __interrupt__?: unknown[];
}

/** Runs the main agent from its latest checkpoint to its answer, or to the outcome that stops it. */
export async function converse(turn: Turn): Promise<Answer | AttemptOutcome> {
  const { lease, spec, config } = turn.ownership;
  const { run } = lease;
  const graph = buildGraph(await agentPartsOf(turn));
  const checkpointer = new Checkpointer(runCheckpoints(lease, MAIN_AGENT));
  const gateway = new Gateway({ endpoints: config.endpoints, store: run.store });
  await using caller = new AgentCaller(turn.ownership);
  const scope = new AgentScope({
    gateway,
    caller,
    limits: turn.ask.agent,
    headers: {},
    redact: turn.ask.agent.redact ?? config.mainAgent.pinned.redact,
    isUsersTool: (name) => turn.ask.agent.tools.includes(name),
    notes: checkpointer.notes,
    durable: {
      runId: run.id,
      taskId: null,
      rules: [turn.ask.agent.interruptOn, config.interruptOn].map((rules) => applying(rules, turn)),
      askApproval: (call) => askApproval(run, { uid: spec.uid, role: MAIN_AGENT }, call),
      beginCall: (call) => new CallLog(run, spec).begin(call),
      save: () => checkpointer.save(),
    },
  });
  scope.checkpointed = () => checkpointer.saved();
  const end = await untilAnswered(turn, graph, scope, checkpointer).finally(() => gateway.close());
  if (isOutcome(end)) {
    lease.signal.throwIfAborted();
    return end.type === "closed" && end.outcome.ok ? { text: JSON.parse(end.outcome.value) as string } : end;
  }
  const { text } = end.messages.at(-1)!;
  if (turn.ask.draft) return failure(`it wrote no script. Its answer was: ${text}`);
  return {
    text,
    memory: { messages: mapChatMessagesToStoredMessages(end.messages), notes: checkpointer.notes },
  };
}

async function untilAnswered(
  { ownership: { lease, spec, config }, ask, before }: Turn,
  graph: Graph,
  scope: AgentScope,
  checkpointer: Checkpointer,
): Promise<GraphState | AttemptOutcome> {
  const options = {
    durability: "sync",
    configurable: { thread_id: lease.run.id, __pregel_checkpointer: checkpointer },
    signal: scope.signal,
    context: spec.context,
    callbacks: [new RequestMeter(scope)],
    recursionLimit: recursionLimitFor(ask.agent.maxSteps, 1),
  };
  const hasBegun = (await checkpointer.getTuple(options)) !== undefined;
  if (!hasBegun) Object.assign(checkpointer.notes, before.notes, { steps: undefined });
  const earlier = mapStoredMessagesToChatMessages(before.messages as StoredMessage[]);
  let input = hasBegun ? null : { messages: [...earlier, new HumanMessage(ask.request)] };
  for (; ; input = null) {
    const state = await scope
      .run(() => graph.invoke(input, options) as Promise<GraphState>)
      .catch((error: unknown) => {
        // What ended the scope is the run's own trouble, such as a lost lease. Any other error is the agent's.
        scope.signal.throwIfAborted();
        return scope.failure ?? failure(safeDetail(messageOf(error), secretsOf(config.mainAgent.chatModel)));
      });
    if (isOutcome(state) || !state.__interrupt__?.length) return state;
    if (scope.approvalIds.length === 0 && (await readStatus(lease.run)) === "running")
      return failure("one of its tools called interrupt(). Use interruptOn in the config instead.");
    if (!(await untilDecided(lease, scope.approvalIds))) return REQUEUE;
  }
}

function failure(detail: string): AttemptOutcome {
  return failed({ code: "agent_error", message: `The main agent failed: ${detail}` });
}

/** A draft's script doesn't run, so there is nothing in it to approve. */
function applying(rules: ApprovalRules = {}, { ask, ownership }: Turn): ApprovalRules {
  const { [ownership.spec.interpreter.toolName]: _, ...others } = rules;
  return ask.draft ? others : rules;
}
