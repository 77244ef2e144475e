import {
  ERASED_PAYLOAD,
  erasedDetails,
  erasedEntry,
  type HistoryEntry,
  historyPages,
  requestOf,
  rowOf,
} from "../../shared/store/runs/erasure/history.ts";
import type { StoredHit } from "../../shared/store/runs/script/hits.ts";
import type { RunErasure } from "./run-erasure.ts";
import type { Target } from "./target.ts";

/** Finds the rows' tasks and tool calls, and those of other rows that quote them as a search's hit. */
export async function surveyTasks(erasure: RunErasure, { quotes, fingerprints }: Target): Promise<void> {
  const { run, spec, indexes, left } = erasure;
  let [wasRead, wasHit] = [false, false];

  function erase(item: HistoryEntry): void {
    const { entry, details } = item;
    if (entry.payload !== ERASED_PAYLOAD) erasure.journal.push([entry.id, erasedEntry(item)]);
    if (details === undefined) return;
    if (erasedDetails(details) !== details) erasure.details.push([entry.id, erasedDetails(details)]);
    erasure.tasks.add(entry.seq);
    fingerprints.add(entry.mark);
    if (requestOf(details).attachments?.some((each) => "path" in each)) left.add("attachments");
  }

  for await (const page of historyPages(run)) {
    for (const item of page) {
      const { entry, details } = item;
      if (entry.kind === "hits")
        wasHit ||= (JSON.parse(entry.payload) as StoredHit[]).some(([index]) => indexes.has(index));
      wasRead ||= wasHit || (entry.kind === "rows" && indexes.size > 0);

      const row = rowOf(item);
      const isCall = details !== undefined || entry.kind === "toolDone" || entry.kind === "toolFailed";
      const isOwn = row !== undefined && indexes.has(row);
      const isQuoting = !isOwn && (quotes.areIn(entry.payload) || quotes.areIn(details ?? ""));
      // A crash may have come between the journal and the details, so what is erased there counts too.
      if (isOwn || (wasHit && row !== undefined && (isQuoting || entry.payload === ERASED_PAYLOAD)))
        erase(item);
      else if (wasRead && isCall && row === undefined) left.add(spec.createdInFormat ? "untied" : "format1");
      else if (isQuoting) left.add("quotedInTasks");
    }
  }
}
