import { addAbortListener } from "node:events";
import { z } from "zod";
import type { ApprovalRule } from "../shared/config/approval-rules.ts";
import { checked } from "../shared/config/check.ts";
import { UsageError } from "../shared/errors.ts";
import type { Json, JsonObject } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { isObject, shapeProblem } from "../shared/schema/values.ts";
import {
  attendApprovals,
  type Decision,
  parseApprovalId,
  type PendingApproval,
  readApproval,
  readApprovals,
  readDecision,
  recordDecision,
} from "../shared/store/runs/tasks/approvals.ts";
import { readMembers } from "../shared/store/fleet/members.ts";
import { taskIdOf } from "../shared/store/runs/tasks/open-tasks.ts";
import { listUnfinishedRunIds } from "../shared/store/runs/run-index.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import { readSpec } from "../shared/store/runs/run-spec.ts";
import type { Store } from "../shared/store/store.ts";

const ATTEND_EVERY_MS = 1000;
const ATTEND_FOR_MS = 10_000;

/** A tool call that is held until someone decides on it. */
export interface Approval {
  id: string;
  runId: string;
  /** `null` for a call by the main agent or by a script. */
  taskId: string | null;
  subagentType: string;
  tool: string;
  args: Json;
  description: string | null;
  allowedDecisions: ApprovalRule["allowedDecisions"];
  createdAt: number;
}

export interface ApprovalFilter {
  runId?: string;
  limit?: number;
}

export type ApprovalStatus =
  | { status: "pending" | "approved" }
  | { status: "edited"; args: Json }
  | { status: "rejected"; message?: string };

export interface DecisionReceipt {
  runId: string;
  /** The run is paused, and stays so until it is resumed. */
  needsResume: boolean;
}

export class ApprovalNotFoundError extends UsageError {
  constructor(id: string) {
    const problem = `There is no approval "${id}", or its task or run has ended.`;
    super(`${problem} "taskyard approvals" lists them.`, { fault: { problem } });
  }
}

export class ApprovalDecidedError extends UsageError {
  constructor(id: string) {
    super(`Approval "${id}" has been decided already, and that decision stands.`);
  }
}

function approvalOf(runId: string, pending: PendingApproval): Approval {
  const { id, seq, ofTask, role, tool, args, description = null, allowedDecisions, createdAt } = pending;
  const taskId = ofTask ? taskIdOf(runId, seq!) : null;
  return { id, runId, taskId, subagentType: role, tool, args, description, allowedDecisions, createdAt };
}

export async function listApprovals(store: Store, { runId, limit }: ApprovalFilter): Promise<Approval[]> {
  const runIds = runId === undefined ? await listUnfinishedRunIds(store) : [runId];
  const ofRuns = runIds.map(async (id) =>
    (await readApprovals(new RunKeys(store, id))).map((pending) => approvalOf(id, pending)),
  );
  return (await Promise.all(ofRuns))
    .flat()
    .toSorted((a, b) => a.createdAt - b.createdAt || (a.id < b.id ? -1 : 1))
    .slice(0, limit);
}

function runOf(store: Store, id: string): RunKeys {
  const runId = parseApprovalId(id)?.runId;
  if (runId === undefined) throw new ApprovalNotFoundError(id);
  return new RunKeys(store, runId);
}

export async function approvalStatus(store: Store, id: string): Promise<ApprovalStatus> {
  const run = runOf(store, id);
  if (await readApproval(run, id)) return { status: "pending" };
  const decision = await readDecision(run, id);
  if (!decision) throw new ApprovalNotFoundError(id);
  if (decision.type === "approve") return { status: "approved" };
  return decision.type === "edit"
    ? { status: "edited", args: decision.args }
    : { status: "rejected", message: decision.message };
}

export async function approve(
  store: Store,
  id: string,
  options: { args?: JsonObject },
): Promise<DecisionReceipt> {
  checked(z.strictObject({ args: z.unknown().optional() }), options, "The options");
  const { args } = options;
  return decide(store, id, args === undefined ? { type: "approve" } : { type: "edit", args });
}

export async function reject(
  store: Store,
  id: string,
  options: { message?: string },
): Promise<DecisionReceipt> {
  const schema = z.strictObject({ message: z.string().max(LIMITS.descriptionChars).optional() });
  return decide(store, id, { type: "reject", ...checked(schema, options, "The options") });
}

async function decide(store: Store, id: string, decision: Decision): Promise<DecisionReceipt> {
  const run = runOf(store, id);
  const [approval, members] = await Promise.all([readApproval(run, id), readMembers(store)]);
  if (!approval)
    throw (await readDecision(run, id)) ? new ApprovalDecidedError(id) : new ApprovalNotFoundError(id);
  await checkDecision(approval, decision);

  const served = members.some(({ kind }) => kind === "server");
  const recorded = await recordDecision(run, id, decision, served);
  if (recorded === "unknown") throw new ApprovalNotFoundError(id);
  if (recorded === "decided") throw new ApprovalDecidedError(id);
  // A run that is not running gives its open tasks jobs when it goes on.
  if (recorded.status === "running" && recorded.woken.length > 0)
    await store.queues.add(run.id, await readSpec(run), recorded.woken, () => true);
  return { runId: run.id, needsResume: recorded.status === "paused" };
}

async function checkDecision(
  { tool, allowedDecisions, schema }: PendingApproval,
  decision: Decision,
): Promise<void> {
  if (!allowedDecisions.includes(decision.type)) {
    throw new UsageError(
      `The rule for "${tool}" does not allow "${decision.type}". It allows: ${allowedDecisions.join(", ")}.`,
    );
  }
  const problem = decision.type === "edit" && (await problemWithArgs(decision.args, schema));
  if (problem)
    throw new UsageError(`The arguments for "${tool}" are not valid: ${problem}. The call is still held.`);
}

async function problemWithArgs(args: Json, schema: Json | undefined): Promise<string | undefined> {
  if (!isObject(args)) return "they must be a JSON object";
  const misshapen = shapeProblem(args, LIMITS.valueDepth);
  if (misshapen) return `the object ${misshapen}`;
  if (JSON.stringify(args).length > LIMITS.descriptionChars)
    return `they are over the limit of ${LIMITS.descriptionChars} characters`;
  if (schema === undefined) return undefined;
  const validator = (await import("../shared/schema/validator.ts")).validatorFor(JSON.stringify(schema));
  return validator.bounded(() => validator.problemWith(args));
}

/** Until it is disposed of, the run waits for decisions without pausing. */
export function attendRun(run: RunKeys, closed: AbortSignal): AsyncDisposable {
  const attend = (forMs: number): Promise<void> => attendApprovals(run, forMs).catch(() => {});
  void attend(ATTEND_FOR_MS);
  const timer = setInterval(() => void attend(ATTEND_FOR_MS), ATTEND_EVERY_MS).unref();
  const onClose = addAbortListener(closed, () => clearInterval(timer));
  return {
    async [Symbol.asyncDispose]() {
      clearInterval(timer);
      onClose[Symbol.dispose]();
      if (run.store.reachable && !closed.aborted) await attend(0);
    },
  };
}
