import { ERASED } from "../../../erased.ts";
import type { RunKeys } from "../run-keys.ts";
import { decodeEntry, encodeEntry, type Entry, JOURNAL_START } from "../script/journal.ts";
import { decodeRequest, encodeRequest, type TaskRequest } from "../tasks/open-tasks.ts";
import { withoutText } from "../tasks/closed-tasks.ts";

const PAGE_ENTRIES = 250;

export const ERASED_PAYLOAD = JSON.stringify(ERASED);

/** A journal entry. `details` is there if it closed a task. */
export interface HistoryEntry {
  entry: Entry;
  details?: string;
}

/** The whole journal, in order. */
export async function* historyPages(run: RunKeys): AsyncIterable<HistoryEntry[]> {
  for (let after = JOURNAL_START; ;) {
    const read = (part: "journal" | "details"): Promise<[string, string[]][]> =>
      run.redis.xrange(run.key(part), `(${after}`, "+", "COUNT", PAGE_ENTRIES);
    const [entries, details] = await Promise.all([read("journal"), read("details")]);
    const byId = new Map(details.map(([id, fields]) => [id, fields[1]]));
    yield entries.map(([id, fields]) => ({ entry: decodeEntry(id, fields[1]!), details: byId.get(id) }));
    if (entries.length < PAGE_ENTRIES) return;
    after = entries.at(-1)![0];
  }
}

/** The index of the row that a task or a tool call was for. It parses no description, so that a search is quick. */
export function rowOf({ entry, details }: HistoryEntry): number | undefined {
  if (details === undefined) return entry.row;
  const row = /^[^\n]*\n\[(\d+),/.exec(details)?.[1];
  return row === undefined ? undefined : Number(row);
}

export function requestOf(details: string): TaskRequest {
  return decodeRequest(details.slice(details.indexOf("\n") + 1));
}

/** As a failure, so that nothing reuses it or learns from it. */
export function erasedEntry({ entry, details }: HistoryEntry): string {
  const kind = details === undefined ? "toolFailed" : "failed";
  return encodeEntry({ ...entry, kind, payload: ERASED_PAYLOAD });
}

/** Keeps the role, the row and what the task cost. */
export function erasedDetails(details: string): string {
  const [role, , account] = details.split("\n") as [string, string, string];
  return `${role}\n${encodeRequest({ description: "", row: requestOf(details).row })}${withoutText(account)}`;
}
