import { UsageError } from "../shared/errors.ts";

/** Larger pages of rows stay in memory long enough to pile up. */
export const PAGE_CHARS = 100_000;

export function deletedWhileRead(run: { id: string }): UsageError {
  return new UsageError(`Run "${run.id}" was deleted while its rows were being read.`);
}

/** Reads the range in pages, each with its start. Redis works on the next while this process works on the last. */
export async function* readAhead<Page>(
  from: number,
  end: number,
  size: number,
  read: (start: number, count: number) => Promise<Page>,
): AsyncIterable<[start: number, page: Page]> {
  const pageAt = (start: number): Promise<Page> | undefined =>
    start < end ? read(start, Math.min(size, end - start)) : undefined;
  for (let start = from, next = pageAt(start); next; start += size) {
    const page: Page = await next;
    next = pageAt(start + size);
    // If the caller stops early, nothing awaits it.
    next?.catch(() => {});
    yield [start, page];
  }
}
