import { chunksOf } from "../../shared/chunks.ts";
import type { ErrorRecord } from "../../shared/errors.ts";
import type { JsonText } from "../../shared/json.ts";
import { pairsOf } from "../../shared/redis/connection.ts";
import { type LuaScript, luaScript } from "../../shared/redis/lua-script.ts";
import type { WorkflowKeys } from "./keys.ts";

const ARRIVE_SCRIPT = luaScript(import.meta, "arrive");
const RETRY_SCRIPT = luaScript(import.meta, "retry");
const ERASE_SCRIPT = luaScript(import.meta, "erase");
const PAGE = 500;

/** A ticket as it comes from a webhook or a poll. */
export interface Arrival {
  key: string;
  digest: string;
  updatedAt?: number;
  input: JsonText;
}

export type ArrivalOutcome = "accepted" | "unchanged" | "stale" | "erased";

/** workflow.lua describes it. */
export interface TicketRecord {
  revision: number;
  status?: "waiting" | "running" | "pending" | "refused" | "failed";
  arrivedAt: number;
  run?: string;
  /** Since its last delivery succeeded. */
  attempts?: number;
  /** Of this revision's delivery. */
  failures?: number;
}

export type Queue = "waiting" | "outbox" | "retrying" | "refused" | "failed";

export interface QueuedTicket extends TicketRecord {
  key: string;
  /** Its score in the queue. */
  time: number;
  error?: ErrorRecord;
}

export function storeArrivals(
  keys: WorkflowKeys,
  arrivals: Arrival[],
  mode: "real" | "dry" = "real",
): Promise<ArrivalOutcome[]> {
  const values = arrivals.flatMap(({ key, digest, updatedAt = "", input }) => [
    key,
    digest,
    updatedAt,
    input,
  ]);
  return keys.script(ARRIVE_SCRIPT, [mode, ...values]);
}

export function countQueue(keys: WorkflowKeys, queue: Queue): Promise<number> {
  return keys.redis.zcard(keys.key(queue));
}

/** By time. As in Redis, a negative position counts from the end. */
export async function readQueue(
  keys: WorkflowKeys,
  queue: Queue,
  first: number,
  last: number,
): Promise<QueuedTicket[]> {
  const entries = pairsOf(await keys.redis.zrange(keys.key(queue), first, String(last), "WITHSCORES"));
  const ids = entries.map(([key]) => key);
  const [records, errors] = await Promise.all([
    readPart(keys, "tickets", ids),
    readPart(keys, "errors", ids),
  ]);
  return entries.flatMap(([key, time], index) => {
    const [record, error] = [records[index], errors[index]];
    if (!record) return [];
    const ticket = { ...(JSON.parse(record) as TicketRecord), key, time: Number(time) };
    return [error ? { ...ticket, error: JSON.parse(error) as ErrorRecord } : ticket];
  });
}

export async function readPart(
  keys: WorkflowKeys,
  part: "tickets" | "inputs" | "results" | "errors" | "delivered" | "saved",
  ids: string[],
): Promise<(JsonText | null)[]> {
  return ids.length === 0 ? [] : keys.redis.hmget(keys.key(part), ...ids);
}

/** Up to `count` waiting tickets, drawn at random. */
export async function sampleWaiting(keys: WorkflowKeys, count: number): Promise<Map<string, JsonText>> {
  const ids = await keys.redis.zrandmember(keys.key("waiting"), count);
  const inputs = await readPart(keys, "inputs", ids);
  return new Map(ids.flatMap((id, index) => (inputs[index] ? [[id, inputs[index]]] : [])));
}

/** The key and row of each ticket that is not delivered yet. */
export async function* undeliveredInputs(keys: WorkflowKeys): AsyncIterable<[string, JsonText]> {
  for await (const flat of keys.redis.hscanStream(keys.key("inputs"), { count: PAGE }))
    yield* pairsOf(flat as string[]);
}

async function sumOverPages(keys: WorkflowKeys, script: LuaScript, ids: string[]): Promise<number> {
  let total = 0;
  for (const page of chunksOf(ids, PAGE)) total += await keys.script<number>(script, page);
  return total;
}

/** Gives the tickets that have failed, or those of them in `ids`, another try. Returns how many. */
export async function retryTickets(keys: WorkflowKeys, ids?: string[]): Promise<number> {
  const queues = ["failed", "refused", "retrying"] as const;
  ids ??= (await Promise.all(queues.map((queue) => keys.redis.zrange(keys.key(queue), 0, "-1")))).flat();
  return sumOverPages(keys, RETRY_SCRIPT, ids);
}

/** Erases all that the workflow holds of these tickets, apart from its runs, and turns them away from now on. */
export function eraseTickets(keys: WorkflowKeys, ids: string[]): Promise<number> {
  return sumOverPages(keys, ERASE_SCRIPT, ids);
}
