// A workflow's unfinished runs, with their tickets and their shares of the day's money.
import { type JsonText, wellFormedJson } from "../../shared/json.ts";
import { luaScript } from "../../shared/redis/lua-script.ts";
import type { WorkflowKeys } from "./keys.ts";
import { today } from "./state.ts";

const TAKE_SCRIPT = luaScript(import.meta, "take");
const COLLECT_SCRIPT = luaScript(import.meta, "collect");
const RAISE_SHARE_SCRIPT = luaScript(import.meta, "raise-share");

export interface OpenRun {
  id: string;
  /** Its share, under a daily cap. */
  capUsd?: number;
  /** The part of its cost that has been added to a day's spend. */
  spentUsd: number;
  /** Its script maps the rows once, so a row's value is final as soon as it is stored. */
  mapsOnce?: boolean;
  /** A dry run has no tickets, and whoever began it drives it. */
  isDry?: boolean;
}

/** `isolate` has the ticket wait for a run of its own. */
export type TicketOutcome = [key: string, outcome: "succeeded" | "failed" | "requeue" | "isolate", JsonText];

export interface Collected {
  spentUsd: number;
  isFinal: boolean;
  /** A task was paid for, so its tickets count towards the failure rate. */
  isPaid?: boolean;
  /** The rows that a dry run has finished, which count towards a ticket's average cost. */
  dryRows?: number;
}

/** Oldest first. */
export async function readOpenRuns(keys: WorkflowKeys): Promise<OpenRun[]> {
  const runs = (await keys.redis.hvals(keys.key("runs"))).map((text) => JSON.parse(text) as OpenRun);
  return runs.toSorted((a, b) => (a.id < b.id ? -1 : 1));
}

/** `earlierRun` is the run that these tickets failed in. */
export async function takeTickets(
  keys: WorkflowKeys,
  owner: string,
  run: OpenRun,
  most: number,
): Promise<{ rows: JsonText[]; earlierRun?: string; callRows: number[] }> {
  const values = [owner, run.id, wellFormedJson(run), most];
  const [earlierRun, rows, callRows] = await keys.script<[string, JsonText[], number[]]>(TAKE_SCRIPT, values);
  return { rows, earlierRun: earlierRun || undefined, callRows };
}

export async function openDryRun(keys: WorkflowKeys, run: OpenRun): Promise<void> {
  await keys.redis.hset(keys.key("runs"), run.id, wellFormedJson(run));
}

/** The key and row index of each ticket that still waits for this run. */
export async function readRunTickets(keys: WorkflowKeys, runId: string): Promise<[string, number][]> {
  const tickets = await keys.redis.hgetall(keys.key(`run:${runId}`));
  return Object.entries(tickets).map(([key, index]) => [key, Number(index)]);
}

export function storeCollected(
  keys: WorkflowKeys,
  runId: string,
  collected: Collected,
  outcomes: TicketOutcome[],
): Promise<void> {
  return keys.script(COLLECT_SCRIPT, [
    wellFormedJson({ ...collected, run: runId, day: today() }),
    ...outcomes.flat(),
  ]);
}

export async function raiseShare(
  keys: WorkflowKeys,
  owner: string,
  runId: string,
  capUsd: number,
): Promise<boolean> {
  return (await keys.script(RAISE_SHARE_SCRIPT, [owner, runId, capUsd])) === 1;
}

/** Those of the runs that the workflow has no more need of. */
export async function doneWith(keys: WorkflowKeys, runIds: string[]): Promise<string[]> {
  const [open, undelivered] = await Promise.all([
    keys.redis.hmget(keys.key("runs"), ...runIds),
    keys.redis.hmget(keys.key("undelivered"), ...runIds),
  ]);
  return runIds.filter((_, index) => !open[index] && !undelivered[index]);
}
