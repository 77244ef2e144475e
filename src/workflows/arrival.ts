import { clip } from "../shared/clip.ts";
import type { CheckedWorkflow } from "../shared/config/workflows.ts";
import { messageOf, UsageError } from "../shared/errors.ts";
import type { JsonObject } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { canonicalText } from "../shared/schema/values.ts";
import { digest } from "../shared/tasks/fingerprint.ts";
import type { Arrival, ArrivalOutcome } from "./store/tickets.ts";

const KEY_CHARS = 256;
const QUOTED_CHARS = 60;

/** What became of some rows. Only the `accepted` are run: the others are as before, older, or were erased. */
export type ArrivalCounts = Record<ArrivalOutcome, number>;

type Columns = Pick<CheckedWorkflow, "key" | "updatedAt" | "columns">;

export function countArrivals(
  outcomes: ArrivalOutcome[],
  counts: ArrivalCounts = { accepted: 0, unchanged: 0, stale: 0, erased: 0 },
): ArrivalCounts {
  for (const outcome of outcomes) counts[outcome]++;
  return counts;
}

function keyOf(row: Record<string, unknown>, column: string): string {
  const value = row[column];
  const key = typeof value === "string" || typeof value === "number" ? String(value).toWellFormed() : "";
  if (key !== "" && key.length <= KEY_CHARS) return key;
  throw new UsageError(
    `A row needs a number, or text of up to ${KEY_CHARS} characters, in its key column "${column}". Its columns are: ${clip(Object.keys(row).join(", "), KEY_CHARS)}.`,
  );
}

function timeOf(value: unknown, problem: string): number {
  const isNumber = typeof value === "number" || (typeof value === "string" && /^\d+(\.\d+)?$/.test(value));
  const time = isNumber || value instanceof Date ? Number(value) : Date.parse(value as string);
  if (Number.isFinite(time)) return time;
  throw new UsageError(`${problem}, but ${clip(JSON.stringify(value) ?? "nothing", QUOTED_CHARS)}.`);
}

/** A webhook and an API may give a key in different types, and an object's fields in different orders. */
function ticketOf(
  row: Record<string, unknown>,
  keyColumn: string,
  columns: readonly string[],
): Pick<Arrival, "input" | "digest"> {
  const input = JSON.stringify(
    Object.fromEntries([keyColumn, ...columns].map((name) => [name, row[name] ?? null])),
  );
  return {
    input,
    digest: digest(canonicalText({ ...(JSON.parse(input) as JsonObject), [keyColumn]: null })),
  };
}

/** Keeps a row's key and `columns`, and refuses a row that can't be a ticket. */
export function arrivalOf(given: unknown, { key: keyColumn, updatedAt, columns }: Columns): Arrival {
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new UsageError("A row is not an object. Give each row as { column: value }.");
  const row = given as Record<string, unknown>;
  const key = keyOf(row, keyColumn);
  if (columns.every((column) => row[column] === undefined))
    throw new UsageError(`Ticket ${key} has none of the columns ${columns.join(", ")}.`);

  let ticket: Pick<Arrival, "input" | "digest">;
  try {
    ticket = ticketOf(row, keyColumn, columns);
  } catch (error) {
    throw new UsageError(`Ticket ${key} can't be stored as JSON: ${messageOf(error)}`);
  }
  if (ticket.input.length > LIMITS.rowChars)
    throw new UsageError(
      `Ticket ${key} has ${ticket.input.length} characters; the limit is ${LIMITS.rowChars}.`,
    );
  if (!updatedAt) return { key, ...ticket };
  const problem = `Ticket ${key} has no time in its column "${updatedAt}"`;
  return { key, ...ticket, updatedAt: timeOf(row[updatedAt], problem) };
}
