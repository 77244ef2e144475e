import { hash, randomUUID } from "node:crypto";
import type { ApprovalRule } from "../../../config/approval-rules.ts";
import { type Json, wellFormedJson } from "../../../json.ts";
import type { Pause } from "../../../tasks/outcome.ts";
import { pairsOf } from "../../../redis/connection.ts";
import type { Counts } from "../counts.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import { decodeOpenTasks, type TaskRef } from "./open-tasks.ts";
import type { RunKeys } from "../run-keys.ts";
import type { RunStatus } from "../run-state.ts";

const APPROVAL_SCRIPT = luaScript(import.meta, "approval");
const KEY_CHARS = 12;
const APPROVAL_ID = new RegExp(`^(.+)\\.([\\da-f]{${KEY_CHARS}})$`);

export type Decision =
  | { type: "approve" }
  | { type: "edit"; args: Json }
  | { type: "reject"; message?: string };
export type ApprovalState = Decision | { type: "pending"; id: string };

export interface Asker {
  /** Of the run. */
  uid: string;
  role: string;
  /** The script's call that it is for: a task or a `tools.*` call. The main agent has none. */
  seq?: number;
}

export interface TaskAsker extends Asker, TaskRef {
  seq: number;
  worker: string;
}

export interface GuardedCall {
  /** The same whenever this call is made again, so the worker that makes it after a decision finds that decision. */
  key: string;
  tool: string;
  args: unknown;
  /** The JSON Schema that edited arguments must match. */
  schema?: unknown;
  /** Without one, the call is held only if it was held before, by a process that had a rule. */
  rule: ApprovalRule | undefined;
}

export interface PendingApproval extends ApprovalRule {
  id: string;
  seq?: number;
  ofTask: boolean;
  role: string;
  tool: string;
  args: Json;
  schema?: Json;
  createdAt: number;
}

function order<Reply>(run: RunKeys, request: object, text = ""): Promise<Reply> {
  return run.script(APPROVAL_SCRIPT, [wellFormedJson(request), text]);
}

export function parseApprovalId(id: string): { runId: string; key: string } | undefined {
  const [, runId, key] = APPROVAL_ID.exec(id) ?? [];
  return runId && key ? { runId, key } : undefined;
}

const keyOf = (id: string): string => id.slice(-KEY_CHARS);

/** Asking again changes nothing. The key covers the arguments, so a decision never applies to any but those shown. */
export async function askApproval(
  run: RunKeys,
  asker: Asker | TaskAsker,
  call: GuardedCall,
): Promise<ApprovalState> {
  const { tool, args = null, schema, rule } = call;
  const key = hash("sha256", JSON.stringify([asker.uid, asker.seq, call.key, tool, args])).slice(
    0,
    KEY_CHARS,
  );
  const request = rule && { ...rule, tool, args, schema, ofTask: "worker" in asker, createdAt: Date.now() };
  const reply = await order<string>(run, { ...asker, action: "ask", key }, JSON.stringify(request));
  if (reply === "pending") return { type: "pending", id: `${run.id}.${key}` };
  return reply === "unasked" ? { type: "approve" } : (JSON.parse(reply) as { decision: Decision }).decision;
}

/** Takes a task off its worker. False if one of the calls is decided already, so that the task can go on. */
export async function holdTask(run: RunKeys, task: TaskAsker, ids: string[]): Promise<boolean> {
  return (await order<number>(run, { ...task, action: "hold", keys: ids.map(keyOf) })) === 1;
}

/** `served`: a server is up, so a run that is paused for approval is queued again. `woken` needs a job. */
export async function recordDecision(
  run: RunKeys,
  id: string,
  decision: Decision,
  served: boolean,
): Promise<"unknown" | "decided" | { status: RunStatus; woken: TaskRef[] }> {
  const reply = await order<"unknown" | "decided" | [RunStatus, string[]]>(
    run,
    { action: "decide", key: keyOf(id), served },
    JSON.stringify({ decision, nonce: randomUUID() }),
  );
  return typeof reply === "string" ? reply : { status: reply[0], woken: decodeOpenTasks(pairsOf(reply[1])) };
}

/** For that long, someone is at a prompt, and the run waits for decisions without pausing. */
export async function attendApprovals(run: RunKeys, forMs: number): Promise<void> {
  await order(run, { action: "attend", forMs });
}

/** Redis ignores it if a decision has been made since these counts, or while someone is at a prompt. */
export function approvalPause({ decided }: Counts): Pause & { decided: number } {
  return { reason: "approval", message: "Tool calls were held for approval.", decided };
}

function decodeApproval(run: RunKeys, key: string, text: string): PendingApproval {
  const lineEnd = text.indexOf("\n");
  const [seq, role] = text.slice(0, lineEnd).split(" ") as [string, string];
  const request = JSON.parse(text.slice(lineEnd + 1)) as PendingApproval;
  return { ...request, id: `${run.id}.${key}`, role, seq: seq === "-" ? undefined : Number(seq) };
}

export async function readApprovals(run: RunKeys): Promise<PendingApproval[]> {
  const fields = await run.redis.hgetall(run.key("approvals"));
  return Object.entries(fields).map(([key, text]) => decodeApproval(run, key, text));
}

export async function readApproval(run: RunKeys, id: string): Promise<PendingApproval | undefined> {
  const text = await run.redis.hget(run.key("approvals"), keyOf(id));
  return text === null ? undefined : decodeApproval(run, keyOf(id), text);
}

export async function readDecision(run: RunKeys, id: string): Promise<Decision | undefined> {
  const text = await run.redis.hget(run.key("decisions"), keyOf(id));
  return text === null ? undefined : (JSON.parse(text) as { decision: Decision }).decision;
}

export async function readHeldSeqs(run: RunKeys): Promise<Set<number>> {
  return new Set((await run.redis.smembers(run.key("held"))).map(Number));
}

/** What the caller of a rejected tool is told. */
export function rejectionText({ message }: { message?: string }): string {
  return `The user rejected this call, so it did not run.${message ? ` Their message: ${message}` : ""}`;
}
