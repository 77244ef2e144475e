/** One call searches for about this long, and then says where to go on. */
const SCAN_MS = 200;

export interface PageQuery {
  /** Where to start: 0, or an earlier page's `next`. */
  cursor?: number;
  count?: number;
}

/** Things numbered from 0 to just before `end`, perhaps with gaps. */
export interface Scanned<Item> {
  end: number;
  /** The most to read at a time. */
  stride: number;
  /** The wanted items in a range, each with its number, in order. */
  read(start: number, count: number): Promise<[number, Item][]>;
}

/** A page may be short, or empty, before the end. `next` is `null` only at the end. */
export async function scanPage<Item>(
  source: Scanned<Item>,
  { cursor = 0, count = 50 }: PageQuery,
): Promise<{ items: Item[]; next: number | null }> {
  const deadline = performance.now() + SCAN_MS;
  const items: Item[] = [];
  let next = cursor;
  // An unfiltered page needs only the first, small read.
  for (let stride = count; next < source.end && items.length < count; stride *= 4) {
    const size = Math.min(stride, source.stride, source.end - next);
    const found = (await source.read(next, size)).slice(0, count - items.length);
    items.push(...found.map(([, item]) => item));
    next = items.length === count ? found.at(-1)![0] + 1 : next + size;
    if (performance.now() > deadline) break;
  }
  return { items, next: next < source.end ? next : null };
}
