import assert from "node:assert/strict";
import { open } from "node:fs/promises";
import type { ProviderRecord } from "./provider/start.ts";
import { MAIN_AGENT } from "./roles.ts";
import type { Ticket } from "./tickets.ts";

/** Throws unless the results file has a line for each ticket, in order, with the expected result. */
export async function checkResults(
  path: string,
  tickets: Iterator<Ticket>,
  resultFor: (ticket: Ticket) => unknown,
): Promise<void> {
  await using file = await open(path);
  let row = 0;
  for await (const line of file.readLines()) {
    const next = tickets.next();
    assert(!next.done, `${path} has more lines than there are tickets.`);
    const { id, text } = next.value;
    assert.deepEqual(JSON.parse(line), { row: ++row, input: { id, text }, result: resultFor(next.value) });
  }
  assert(tickets.next().done, `${path} ends early, after ${row} lines.`);
}

/** Throws unless the provider saw exactly these requests for each role, the peer's main agent aside. */
export function checkRequests(record: ProviderRecord, expectedByRole: Record<string, number>): void {
  const { [MAIN_AGENT]: _main, ...byRole } = record.requestsByRole;
  assert.deepEqual(byRole, expectedByRole);
}
