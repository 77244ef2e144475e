import type { ErrorRecord } from "../../shared/errors.ts";
import { withRows } from "../../shared/store/runs/script/hits.ts";
import type { Entry } from "../../shared/store/runs/script/journal.ts";
import { readInput } from "../../shared/store/runs/script/rows.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import type { Delivery } from "../sandbox/protocol.ts";
import type { RowRange } from "./row-feed.ts";

function outcomeDelivery({ kind, seq, timeMs, payload }: Entry): Delivery {
  if (kind === "reused") return { type: "resolve", timeMs, seq, value: payload, isReused: true };
  return kind === "failed" || kind === "toolFailed" || kind === "searchFailed"
    ? { type: "reject", timeMs, seq, error: JSON.parse(payload) as ErrorRecord }
    : { type: "resolve", timeMs, seq, value: payload };
}

async function outcomeDeliveries(run: RunKeys, entries: Entry[]): Promise<Delivery[]> {
  if (entries[0]!.kind !== "hits") return entries.map(outcomeDelivery);
  const payloads = await withRows(
    run,
    entries.map(({ payload }) => payload),
  );
  return entries.map((entry, at) => outcomeDelivery({ ...entry, payload: payloads[at]! }));
}

async function rowsDelivery(
  run: RunKeys,
  { input }: RunSpec,
  { seq, timeMs, payload }: Entry,
): Promise<Extract<Delivery, { type: "rows" }>> {
  const { start, count } = JSON.parse(payload) as RowRange;
  const rows = await readInput(run, start, count);
  return { type: "rows", timeMs, seq, start, rows, last: start + count === input?.rows };
}

const MAX_OUTCOMES_PER_CALL = 250;
/** About a thousand hits, each of which brings a row. */
const MAX_HIT_CHARS_PER_CALL = 16_000;
const CALLS_AT_ONCE = 8;

/** What goes to the sandbox together. `outcomes` are its entries, unless it brings rows. */
export interface SandboxCall {
  deliveries: Delivery[];
  outcomes: Entry[];
}

/** Rows go in a call of their own, which shows what roles they go to first. */
function groupIntoCalls(entries: Entry[]): Entry[][] {
  const groups: Entry[][] = [];
  for (const entry of entries) {
    const last = groups.at(-1);
    if (last && joins(last, entry)) last.push(entry);
    else groups.push([entry]);
  }
  return groups;
}

function joins(group: Entry[], entry: Entry): boolean {
  const { kind } = group[0]!;
  if (group.length === MAX_OUTCOMES_PER_CALL || kind === "rows" || entry.kind === "rows") return false;
  if (kind !== "hits") return entry.kind !== "hits";
  const chars = group.reduce((sum, { payload }) => sum + payload.length, 0);
  return entry.kind === "hits" && chars < MAX_HIT_CHARS_PER_CALL;
}

/** The calls that deliver a script's entries, a few at a time, since each may bring a megabyte of rows. */
export async function* callsFor(
  run: RunKeys,
  spec: RunSpec,
  entries: Entry[],
  firstSeq: number,
): AsyncIterable<SandboxCall[]> {
  const groups = groupIntoCalls(entries.filter(({ seq }) => seq >= firstSeq));
  while (groups.length > 0) {
    yield Promise.all(
      groups
        .splice(0, CALLS_AT_ONCE)
        .map(async (group) =>
          group[0]!.kind === "rows"
            ? { deliveries: [await rowsDelivery(run, spec, group[0]!)], outcomes: [] }
            : { deliveries: await outcomeDeliveries(run, group), outcomes: group },
        ),
    );
  }
}
