import type { ErrorRecord } from "../shared/errors.ts";
import type { Json } from "../shared/json.ts";
import type { StoredRow } from "../shared/store/runs/script/rows.ts";

/** What a table shows of a task. JSON Lines has its other fields too. */
export interface TaskResult {
  seq: number;
  role: string;
  label?: string;
  description: string;
  status: string;
  result?: Json;
  error?: ErrorRecord;
}

/** A run's rows, its tasks, or its script's result. `pages` can be called again. */
export type ResultSource =
  | { kind: "rows"; columns: string[]; pages(): AsyncIterable<StoredRow[]> }
  | { kind: "tasks"; pages(): AsyncIterable<TaskResult[]> }
  | {
      kind: "value";
      value: Json;
      /** Keys name their columns as they are, without `result.`. */
      plain?: boolean;
    };

export interface WriteCounts {
  /** Lines or table rows written, without the header. */
  count: number;
  /** Cells that were cut at Excel's limit. */
  cutCells: number;
}

/** Makes a file's content, and adds to `counts` as it goes. */
export type Encoder = (source: ResultSource, counts: WriteCounts) => AsyncIterable<string | Uint8Array>;

export function itemsOf(value: Json): Json[] {
  return Array.isArray(value) ? value : [value];
}
