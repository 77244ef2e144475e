import { runPath } from "./api/request.ts";

/** All that says what is on screen is in the address, so a link can be shared and Back works. */
export interface Address {
  segments: string[];
  query: Query;
}

export type Query = Record<string, string | undefined>;

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function parseAddress(hash: string): Address {
  const [path = "", ...search] = hash.slice(1).split("?");
  return {
    segments: path.split("/").filter(Boolean).map(decoded),
    query: Object.fromEntries(new URLSearchParams(search.join("?"))),
  };
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search ? `${path}?${search}` : path;
}

export function runLink(id: string, ...below: (string | number)[]): string {
  return ["#", runPath(id), ...below].join("/");
}

export function go(link: string): void {
  location.hash = link;
}
