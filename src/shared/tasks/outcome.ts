import type { JsonText } from "../json.ts";

export const TASK_ERROR_CODES = [
  "invalid_output",
  "invalid_attachment",
  "refused",
  "truncated",
  "context_length",
  "timeout",
  "step_limit",
  "provider_error",
  "agent_error",
  "worker_lost",
] as const;
export type TaskErrorCode = (typeof TASK_ERROR_CODES)[number];

export interface TaskFailure {
  code: TaskErrorCode;
  message: string;
  /** The model's last reply, kept for inspection. */
  lastReply?: string;
}

export type TaskOutcome = { ok: true; value: JsonText } | ({ ok: false } & TaskFailure);

export const PAUSE_REASONS = ["budget", "failures", "approval", "billing", "config", "interrupted"] as const;
export type PauseReason = (typeof PAUSE_REASONS)[number];

export type Cap = "maxCostUsd" | "maxTasks";

/** Trouble that is not the task's own. The task stays open, and the message names the cause and the fix. */
export interface Pause {
  reason: PauseReason;
  message: string;
  /** For `budget`: the cap that was reached. */
  cap?: Cap;
  /** For `failures`: the causes that the run won't pause for again, once it is resumed. */
  excused?: string[];
}

/** One turn of a task's conversation, as shown to whoever inspects the task. */
export type Step =
  | { type: "tool"; name: string; args: JsonText; result: string }
  | { type: "failedRequest"; message: string };

export const INTERRUPTED: Pause = { reason: "interrupted", message: "The run was interrupted." };

/** How one attempt at a task ends. The main agent's turn ends in the same ways. */
export type AttemptOutcome =
  | { type: "closed"; outcome: TaskOutcome }
  /** It waits with no worker and no job, until one of these calls is decided, or else its batch is back. */
  | { type: "parked"; approvalIds: string[] }
  /** It goes back to its queue: it was told to stop, or its model is down or out of quota. */
  | { type: "requeue"; atBack?: true }
  | PauseOutcome;

/** The task goes back, and its run pauses. `setting` is the model's setting that is to blame, if one is. */
export interface PauseOutcome {
  type: "pause";
  pause: Pause;
  setting?: string;
}

/** For a task that waits for what the other jobs in its queue may not need. */
export const GIVE_WAY: AttemptOutcome = { type: "requeue", atBack: true };

export const REQUEUE: AttemptOutcome = { type: "requeue" };

export function answered(value: JsonText): AttemptOutcome {
  return { type: "closed", outcome: { ok: true, value } };
}

export function failed(failure: TaskFailure): AttemptOutcome {
  return { type: "closed", outcome: { ok: false, ...failure } };
}

export function configPause(message: string, setting?: string): PauseOutcome {
  return { type: "pause", pause: { reason: "config", message }, setting };
}

/** Tells an outcome from the result that would have let the attempt go on. */
export function isOutcome(result: object): result is AttemptOutcome {
  return "type" in result;
}

export function failureOf(result: object): TaskFailure | undefined {
  return isOutcome(result) && result.type === "closed" && !result.outcome.ok ? result.outcome : undefined;
}
