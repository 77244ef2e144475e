import type { JsonText } from "../../../json.ts";
import { fieldPages } from "../../scan.ts";
import type { RunKeys } from "../run-keys.ts";
import { isRowError } from "./rows.ts";

/** The values of the succeeded rows, a page at a time, in an order that has nothing to do with the input's. */
export async function* shuffledResults(run: RunKeys): AsyncIterable<{ row: number; result: JsonText }[]> {
  const seen = new Set<string>();
  for await (const page of fieldPages(run.redis, run.key("results"))) {
    const fresh = page.filter(
      ([index, result]) => !seen.has(index) && seen.add(index) && !isRowError(result),
    );
    yield fresh.map(([index, result]) => ({ row: Number(index) + 1, result }));
  }
}
