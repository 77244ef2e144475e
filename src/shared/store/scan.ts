import { type Connection, mastersOf } from "../redis/clients.ts";
import { pairsOf } from "../redis/connection.ts";

const SCAN_KEYS = 1000;

/** The names that match a pattern, a page at a time. It reads every key's name. */
export async function* keyPages(redis: Connection, match: string): AsyncIterable<string[]> {
  for (const master of mastersOf(redis))
    yield* master.scanStream({ match, count: SCAN_KEYS }) as AsyncIterable<string[]>;
}

/** A hash's fields with their values, about `count` at a time. One may come twice. */
export async function* fieldPages(
  redis: Connection,
  key: string,
  count = 250,
  match = "*",
): AsyncIterable<[field: string, value: string][]> {
  let cursor = "0";
  do {
    const [next, flat] = await redis.hscan(key, cursor, "MATCH", match, "COUNT", count);
    cursor = next;
    yield pairsOf(flat);
  } while (cursor !== "0");
}
