// The writes that erase. Each can be made again, and none brings back what was deleted meanwhile.
import { randomUUID } from "node:crypto";
import { chunksOf } from "../../../chunks.ts";
import { ERASED_INPUT } from "../../../erased.ts";
import { UsageError } from "../../../errors.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import type { Store } from "../../store.ts";
import type { RunKeys } from "../run-keys.ts";
import { readStatus } from "../run-state.ts";
import { ERASED_RESULT } from "../script/rows.ts";

const CHANGE_SCRIPT = luaScript(import.meta, "change-fields");
const ROWS_SCRIPT = luaScript(import.meta, "erase-rows");
const REWRITE_SCRIPT = luaScript(import.meta, "rewrite-stream");
const PAGE = 100;

/** A field or an entry's id, with its new text. */
export type Change = [name: string, text: string];

/** An empty text deletes its field. */
export async function changeFields(store: Store, key: string, changes: Change[]): Promise<void> {
  for (const page of chunksOf(changes, PAGE)) await store.script(CHANGE_SCRIPT, [key], page.flat());
}

export async function eraseRows(run: RunKeys, uid: string, indexes: number[]): Promise<void> {
  for (const page of chunksOf(indexes, PAGE))
    await run.script(ROWS_SCRIPT, [uid, ERASED_INPUT, ERASED_RESULT, ...page]);
}

/**
 * Replaces entries, given in order, of a finished run's stream. Redis can't edit an entry, and keeps the bytes of a
 * deleted one in memory and in its files, so the whole stream is copied.
 */
export async function rewriteStream(
  run: RunKeys,
  uid: string,
  part: "journal" | "details",
  changes: Change[],
): Promise<void> {
  if (changes.length === 0) return;
  const rewriter = randomUUID();
  async function order(action: "begin" | "copy" | "swap", values: string[] = []): Promise<number> {
    const copied = await run.script<number>(REWRITE_SCRIPT, [uid, rewriter, action, part, ...values]);
    if (copied >= 0 || !(await readStatus(run))) return copied;
    throw new UsageError(`Another process is erasing rows of run "${run.id}". Try again once it has ended.`);
  }

  await order("begin");
  for (const page of chunksOf(changes, PAGE))
    while ((await order("copy", [page.at(-1)![0], ...page.flat()])) > 0);
  while ((await order("copy", ["+"])) > 0);
  await order("swap");
}
