import type { Api, Omissions } from "../../../model/client.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import type { Usage } from "../../../tasks/usage.ts";
import { fieldPages } from "../../scan.ts";
import type { RunKeys } from "../run-keys.ts";
import type { TaskRef } from "../tasks/open-tasks.ts";

const PARK_SCRIPT = luaScript(import.meta, "park");
const SCAN_FIELDS = 5000;
/** These go live, so that a mistake shows in seconds and the size of a reply is known. */
const LIVE_ROWS = 16;

/** A task with no row counts by its number, which starts at 1. */
export const goesLive = ({ seq, row = seq - 1 }: { seq: number; row?: number }): boolean => row < LIVE_ROWS;

/** What the owner needs to know of a request to put it in a batch. */
export interface RequestFacts {
  role: string;
  api: Api;
  bytes: number;
  /** There if anything is. */
  omitted?: Omissions;
  inputChars: number;
  maxOutputTokens?: number;
  /** `null` if it takes no limit. */
  leastOutputLimit?: number | null;
  cutAt?: number;
}

export interface Parking extends Omit<TaskRef, "role"> {
  /** How many replies the task has had. */
  turn: number;
  /** `null` if it only waits because the run is being wound up. */
  facts: RequestFacts | null;
  body: string;
}

export type ParkedRequest = Pick<Parking, "seq" | "turn" | "facts">;

/** What a batch gave for one request. A task keeps all of its own until it closes. */
export interface StoredReply {
  status: number;
  body: unknown;
  /** The run has counted it already. */
  usage?: Usage;
  omitted?: Omissions;
  /** What the cost cap limited it to. */
  outputLimit?: number;
}

/** `off`: what has no reply yet goes live. `stopping`: replies are read, and nothing more is asked or done. */
export type BatchMode = "on" | "off" | "stopping";

export function modeOf([off, stop]: (string | null)[]): BatchMode {
  return stop ? "stopping" : off ? "off" : "on";
}

export async function parkTasks(
  run: RunKeys,
  { uid, worker }: { uid: string; worker: string },
  tasks: Parking[],
): Promise<void> {
  const values = tasks.flatMap((task) => [
    task.seq,
    task.fingerprint,
    task.turn,
    JSON.stringify(task.facts),
    task.body,
  ]);
  await run.script(PARK_SCRIPT, [uid, worker, ...values]);
}

export async function readReplies(
  run: RunKeys,
  seqs: number[],
): Promise<{ mode: BatchMode; replies: StoredReply[] }[]> {
  const [fields, texts] = await Promise.all([
    run.redis.hmget(run.key("state"), "batchOff", "batchStop"),
    run.redis.hmget(run.key("batchReplies"), ...seqs.map(String)),
  ]);
  return texts.map((text) => ({
    mode: modeOf(fields),
    replies: (text?.split("\n").slice(0, -1) ?? []).map((line) => JSON.parse(line) as StoredReply),
  }));
}

/** Those with no reply yet, in a batch or not, in the order that they were asked for. */
export async function readParkedRequests(run: RunKeys): Promise<ParkedRequest[]> {
  const found = new Map<number, ParkedRequest>();
  for await (const page of fieldPages(run.redis, run.key("batchRequests"), SCAN_FIELDS)) {
    for (const [field, text] of page) {
      const seq = Number(field);
      const facts = JSON.parse(text.slice(text.indexOf(" "))) as ParkedRequest["facts"];
      found.set(seq, { seq, turn: Number.parseInt(text), facts });
    }
  }
  return [...found.values()].toSorted((a, b) => a.seq - b.seq);
}

/** `null` for a task that has closed meanwhile. */
export function readBodies(run: RunKeys, seqs: number[]): Promise<(string | null)[]> {
  return run.redis.hmget(run.key("batchBodies"), ...seqs.map(String));
}

/** The tasks that need no job, since they are parked for a batch. */
export async function readBatchedSeqs(run: RunKeys): Promise<number[]> {
  const parts = await Promise.all([
    run.redis.hkeys(run.key("batchRequests")),
    run.redis.smembers(run.key("batchAnswered")),
  ]);
  return parts.flat().map(Number);
}
