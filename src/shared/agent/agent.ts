import { clip } from "../clip.ts";
import type { ApprovalRules } from "../config/approval-rules.ts";
import type { PinnedRole } from "../config/roles.ts";
import type { Caller } from "../gateway/caller.ts";
import type { Answered, Gateway, ModelCall } from "../gateway/gateway.ts";
import { Retries, type RetryState } from "../gateway/retries.ts";
import type { Model } from "../gateway/routes.ts";
import type { JsonText } from "../json.ts";
import type { Attachment, Message, Request } from "../model/message.ts";
import type { PlaceholderEntry, Redaction } from "../redaction/rules.ts";
import type { CallRequest, RecordedCall } from "../store/runs/calls/call-log.ts";
import type { ApprovalState, GuardedCall } from "../store/runs/tasks/approvals.ts";
import { type AttemptOutcome, failed } from "../tasks/outcome.ts";
import type { Summary } from "./history.ts";

/** What is checkpointed beside an agent's messages. */
export interface Notes {
  /** A thread's notes outlive a run, and its count of steps must not. */
  steps?: { runId: string | undefined; count: number };
  summary?: Summary;
  placeholders?: PlaceholderEntry[];
  /** Of a step that was left unfinished. `repair` shows the model its last reply, and what was wrong with it. */
  retry?: RetryState & { repair?: Message[]; repairsAnswer?: boolean };
  /** How many of its replies from batches it has used up. */
  batchReplies?: number;
}

/** What lets an agent stop between two steps, for a decision or a crash, and go on in another process. */
export interface Durability {
  runId: string;
  /** `null` for the main agent. */
  taskId: string | null;
  /** The run's and this process's. */
  rules: (ApprovalRules | undefined)[];
  askApproval: (call: GuardedCall) => Promise<ApprovalState>;
  beginCall: (call: CallRequest) => Promise<RecordedCall>;
  /** Stores the agent's messages and notes. If the task is no longer ours, the caller's signal aborts. */
  save: () => Promise<void>;
}

/** What a role's `examples` and `knowledge` give one task. */
export interface References {
  /** Shown before the first user message. Like attachments, they are kept out of the history. */
  examples?: string;
  search?: (query: string) => Promise<string | AttemptOutcome>;
}

/** A subagent at one task, or the main agent in one turn. */
export interface Agent {
  gateway: Gateway;
  caller: Caller;
  limits: Pick<PinnedRole, "attempts" | "timeoutMs" | "toolTimeoutMs" | "maxSteps">;
  headers: Record<string, string>;
  redact: PinnedRole["redact"];
  /** Of the final answer. */
  schema?: JsonText;
  /** Shown with the first user message. They are kept out of the history, so that no checkpoint holds them. */
  attachments?: Attachment[];
  references?: References;
  /** Tells the user's tools, whose calls are limited and recorded, from Taskyard's own. Default: all are the user's. */
  isUsersTool?: (name: string) => boolean;
  notes: Notes;
  durable?: Durability;
  /** Carries its steps' requests, in a batch run. */
  batch?: ModelCall["batch"];
  /** Until a step begins here, any tool call comes from a step that began in another process. */
  hasStepped?: boolean;
}

const STEP_TEXT_CHARS = 4000;

export function redactionOf({ redact, notes }: Agent): Redaction | undefined {
  return redact && { rules: redact, notes };
}

/** Sends a request within the agent's limits. Without `retries`, it has attempts of its own. */
export function askModel(
  agent: Agent,
  model: Model,
  request: Request,
  options: Partial<Pick<ModelCall, "retries" | "failsFast" | "batch">> = {},
): Promise<Answered | AttemptOutcome> {
  const { gateway, caller, headers } = agent;
  const { attempts, timeoutMs } = agent.limits;
  const { retries = new Retries(attempts, caller), failsFast, batch } = options;
  const redaction = redactionOf(agent);
  return gateway.send({ model, request, redaction, headers, timeoutMs, caller, retries, failsFast, batch });
}

export function stepsTaken({ notes: { steps }, durable }: Agent): number {
  return steps && steps.runId === durable?.runId ? steps.count : 0;
}

export function countStep(agent: Agent): void {
  agent.notes.steps = { runId: agent.durable?.runId, count: stepsTaken(agent) + 1 };
}

export function stepLimit(maxSteps: number): AttemptOutcome {
  const message = `No answer within ${maxSteps} model calls. Raise the role's maxSteps, or ask for less at once.`;
  return failed({ code: "step_limit", message });
}

export function reportToolCall({ caller }: Agent, name: string, args: unknown, result: string): void {
  const json = JSON.stringify(args ?? null);
  const bounded = json.length > STEP_TEXT_CHARS ? JSON.stringify(clip(json, STEP_TEXT_CHARS)) : json;
  caller.step({ type: "tool", name: clip(name, 200), args: bounded, result: clip(result, STEP_TEXT_CHARS) });
}
