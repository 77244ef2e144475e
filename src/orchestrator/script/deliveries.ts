import type { ErrorRecord } from "../../shared/errors.ts";
import type { Entry } from "../../shared/store/journal.ts";
import { readInput } from "../../shared/store/rows.ts";
import type { RunKeys } from "../../shared/store/run-keys.ts";
import type { RunSpec } from "../../shared/store/run-spec.ts";
import type { Delivery } from "../sandbox/protocol.ts";
import type { RowRange } from "./row-feed.ts";

export function outcomeDelivery({ kind, seq, timeMs, payload }: Entry): Delivery {
  return kind === "failed" || kind === "toolFailed"
    ? { type: "reject", timeMs, seq, error: JSON.parse(payload) as ErrorRecord }
    : { type: "resolve", timeMs, seq, value: payload };
}

export async function rowsDelivery(
  run: RunKeys,
  { input }: RunSpec,
  { seq, timeMs, payload }: Entry,
): Promise<Extract<Delivery, { type: "rows" }>> {
  const { start, count } = JSON.parse(payload) as RowRange;
  const rows = await readInput(run, start, count);
  return { type: "rows", timeMs, seq, start, rows, last: start + count === input?.rows };
}
