import { ERASED, ERASED_INPUT } from "../../../shared/erased.ts";
import type { ErrorRecord } from "../../../shared/errors.ts";
import { checkRowError, parseRow } from "./columns.ts";
import { errorFrom, recordOf } from "./errors.ts";
import { type Row, runAs } from "./row-context.ts";
import { calls, capabilities, emit, open, stuckError } from "./script.ts";
import { toJson } from "./to-json.ts";

type RowFunction = (row: unknown, index: number) => unknown;

interface RowCounts {
  total: number;
  succeeded: number;
  failed: number;
}

function requireInput(caller: string): void {
  if (!capabilities.columns)
    throw Object.assign(new Error(`${caller}(): this run has no input. Start it with some rows.`), {
      code: "no_input",
    });
}

export async function mapRows(fn: unknown): Promise<RowCounts> {
  requireInput("mapRows");
  if (typeof fn !== "function")
    throw new TypeError("mapRows() takes a function: mapRows(async (row) => ...).");
  return await mapEach(fn as RowFunction);
}

export async function readRows(): Promise<unknown[]> {
  requireInput("readRows");
  return await readAll();
}

function mapEach(fn: RowFunction): Promise<RowCounts> {
  const { promise, resolve, reject } = Promise.withResolvers<RowCounts>();
  const counts = { total: 0, succeeded: 0, failed: 0 };
  const running = new Set<number>();
  let sawLast = false;

  async function runRow(index: number, row: unknown): Promise<void> {
    running.add(index);
    const context: Row = { index };
    try {
      const value = toJson(await runAs(context, fn as () => unknown, [row, index]), "result");
      if (!calls.has(seq) || !running.delete(index)) return;
      counts.succeeded++;
      emit({ type: "rowValue", seq, index, value });
      resolveIfDone();
    } catch (error) {
      checkRowError(error);
      failRow(index, recordOf(error));
    } finally {
      context.index = undefined;
    }
  }

  function failRow(index: number, error: ErrorRecord): void {
    if (!calls.has(seq) || !running.delete(index)) return;
    counts.failed++;
    emit({ type: "rowError", seq, index, error });
    resolveIfDone();
  }

  function resolveIfDone(): void {
    if (!sawLast || running.size > 0) return;
    calls.delete(seq);
    resolve(counts);
  }

  const seq = open({
    rows(start, rows, last) {
      for (const [offset, text] of rows.entries()) {
        if (!calls.has(seq)) break;
        if (text === ERASED_INPUT) {
          emit({ type: "rowError", seq, index: start + offset, error: ERASED });
        } else {
          counts.total++;
          void runRow(start + offset, parseRow(text));
        }
      }
      sawLast = last;
      resolveIfDone();
    },
    reject: (error) => reject(errorFrom(error)),
    running: {
      get count() {
        return running.size;
      },
      abandon() {
        const error = recordOf(stuckError("The row's function"));
        for (const index of running) failRow(index, error);
      },
    },
  });
  emit({ type: "mapRows", seq });
  return promise;
}

function readAll(): Promise<unknown[]> {
  const { promise, resolve, reject } = Promise.withResolvers<unknown[]>();
  const all: unknown[] = [];
  const seq = open({
    rows(_start, rows, last) {
      for (const text of rows) if (text !== ERASED_INPUT) all.push(parseRow(text));
      if (!last) return;
      calls.delete(seq);
      resolve(all);
    },
    reject: (error) => reject(errorFrom(error)),
  });
  emit({ type: "readRows", seq });
  return promise;
}
