import { LRUCache } from "lru-cache";
import { LIMITS } from "../limits.ts";
import type { RunKeys } from "../store/runs/run-keys.ts";
import { readSnapshotPage } from "../store/runs/files/snapshots.ts";
import type { FileInfo, IndexEntry } from "./pack.ts";
import { foldersAbove } from "./paths.ts";

export interface ListedFile extends FileInfo {
  text(run: RunKeys): Promise<string>;
}

/** A folder as it was when a run was created. */
export interface Snapshot {
  /** In the order of their paths. */
  files: Map<string, ListedFile>;
  folders: Set<string>;
}

export const EMPTY_SNAPSHOT: Snapshot = { files: new Map(), folders: new Set() };

// Both are keyed by digest, so an entry is never stale, and runs with the same files share it.
const pages = new LRUCache<string, string>({
  maxSize: LIMITS.workspaceBytes * 1.25,
  sizeCalculation: (page) => page.length + 1,
});
const snapshots = new LRUCache<string, Snapshot, { digest: string; index: string; mount: string }>({
  maxSize: LIMITS.workspaceFiles * 4,
  sizeCalculation: ({ files }) => files.size + 1,
  memoMethod: (_key, _stale, { context }) => parse(context.digest, context.index, context.mount),
});
const loading = new Map<string, Promise<string>>();

export async function pageOf(run: RunKeys, digest: string, number: number): Promise<string> {
  const key = `${digest} ${number}`;
  const cached = pages.get(key);
  if (cached !== undefined) return cached;
  const request = `${run.key("snapshots")} ${key}`;
  if (!loading.has(request)) {
    loading.set(
      request,
      readSnapshotPage(run, digest, number).finally(() => loading.delete(request)),
    );
  }
  const page = await loading.get(request)!;
  pages.set(key, page);
  return page;
}

function parse(digest: string, index: string, mount: string): Snapshot {
  const snapshot: Snapshot = { files: new Map(), folders: new Set() };
  for (const [inside, bytes, kind, page, start, end] of JSON.parse(index) as IndexEntry[]) {
    const path = mount + inside;
    const text = async (run: RunKeys): Promise<string> => (await pageOf(run, digest, page)).slice(start, end);
    snapshot.files.set(path, { path, bytes, kind, text });
    for (const folder of foldersAbove(path)) snapshot.folders.add(folder);
  }
  return snapshot;
}

/** `mount` goes before each of its paths. */
export async function loadSnapshot(run: RunKeys, digest: string, mount = ""): Promise<Snapshot> {
  const key = digest + mount;
  return (
    snapshots.get(key) ??
    snapshots.memo(key, { context: { digest, mount, index: await pageOf(run, digest, 0) } })
  );
}
