import { useState } from "preact/hooks";
import { type Query, withQuery } from "../address.ts";
import { get } from "../api/request.ts";
import { type Loading, type Refresh, useLoad } from "./use-load.ts";

export const PAGE_ITEMS = 50;

export interface Found<Item> {
  items: Item[];
  next: number | null;
}

export interface Search<Item> extends Loading<Found<Item>> {
  /** What has been found so far. */
  partial?: Found<Item>;
}

/** One page of rows or tasks. The server does bounded work for each request, so filling a page may take many. */
export function useSearch<Reply extends { next: number | null }, Item>(
  path: string,
  query: Query,
  itemsOf: (reply: Reply) => Item[],
  refresh: Refresh,
): Search<Item> {
  const key = withQuery(path, query);
  const [progress, setProgress] = useState<{ key: string; found: Found<Item> }>();
  const search = async (signal: AbortSignal): Promise<Found<Item>> => {
    let found: Found<Item> = { items: [], next: Number(query.cursor ?? 0) };
    while (found.next !== null && found.items.length < PAGE_ITEMS) {
      const count = PAGE_ITEMS - found.items.length;
      const reply: Reply = await get(withQuery(path, { ...query, cursor: found.next, count }), signal);
      found = { items: [...found.items, ...itemsOf(reply)], next: reply.next };
      setProgress({ key, found });
    }
    return found;
  };
  const loading = useLoad(key, search, refresh);
  return { ...loading, partial: progress?.key === key ? progress.found : undefined };
}
