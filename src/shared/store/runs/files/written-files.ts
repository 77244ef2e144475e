import { type JsonText, wellFormedJson } from "../../../json.ts";
import { digest } from "../../../tasks/fingerprint.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import type { RunKeys } from "../run-keys.ts";

const WRITE_FILES_SCRIPT = luaScript(import.meta, "write-files");
const ADD_TO_DRAFT_SCRIPT = luaScript(import.meta, "add-to-draft");

/** Stands for all the written files together. Its version changes with every write. */
export const EVERY_FILE = "*";

/** Which of its run's written files a task read, and what it wrote. */
export interface Footprint {
  /** The version of each path that it looked at. */
  saw: Record<string, string>;
  wrote: Record<string, { version: string; content: string }>;
}

/** A path that the run hasn't written has the empty version. */
export function versionOf(content: string | undefined): string {
  return content === undefined ? "" : `${Buffer.byteLength(content)} ${digest(content)}`;
}

export async function readWritten(run: RunKeys, path: string): Promise<string | undefined> {
  return (await run.redis.hget(run.key("written"), path)) ?? undefined;
}

export async function listWritten(run: RunKeys): Promise<{ version: string; sizes: Map<string, number> }> {
  const { [EVERY_FILE]: version = "", ...versions } = await run.redis.hgetall(run.key("versions"));
  const files = Object.entries(versions).filter(([path]) => !path.endsWith("/"));
  return { version, sizes: new Map(files.map(([path, each]) => [path, Number.parseInt(each)])) };
}

/** Which of these the run has written. A folder's path ends with a slash. */
export async function writtenAmong(run: RunKeys, paths: string[]): Promise<string[]> {
  const versions = await run.redis.hmget(run.key("versions"), ...paths);
  return paths.filter((_, index) => versions[index] !== null);
}

/** Writes at once, and keeps `result` for `call`. False if a file has changed since it was seen. */
export async function writeNow(
  run: RunKeys,
  footprint: Footprint,
  call: string,
  result: string,
): Promise<boolean> {
  return (await run.script<number>(WRITE_FILES_SCRIPT, [wellFormedJson(footprint), call, result])) === 1;
}

export function readCallResult(run: RunKeys, call: string): Promise<string | null> {
  return run.redis.hget(run.key("fileCalls"), call);
}

export interface DraftOwner {
  seq: number;
  fingerprint: string;
  worker: string;
}

/** Stores nothing if the task has closed, or has gone to another worker. */
export async function addToDraft(
  run: RunKeys,
  owner: DraftOwner,
  index: number,
  note: JsonText,
): Promise<void> {
  await run.script(ADD_TO_DRAFT_SCRIPT, [owner.seq, owner.fingerprint, owner.worker, index, note]);
}

export async function readDraft(run: RunKeys, seq: number): Promise<(JsonText | null)[]> {
  const length = Number(await run.redis.hget(run.key("drafts"), String(seq)));
  const fields = Array.from({ length }, (_, index) => `${seq} ${index}`);
  return length === 0 ? [] : run.redis.hmget(run.key("drafts"), ...fields);
}

/** Tasks' values as they are offered for reuse: each after its footprint, if it has one. files.lua takes them apart. */
export async function withFootprints(
  run: RunKeys,
  outcomes: { seq: number; payload: JsonText }[],
): Promise<string[]> {
  if (outcomes.length === 0) return [];
  const footprints = await run.redis.hmget(run.key("footprints"), ...outcomes.map(({ seq }) => String(seq)));
  return outcomes.map(({ payload }, index) =>
    footprints[index] ? `@${footprints[index]}\n${payload}` : payload,
  );
}
