// A workspace's images and PDFs. They are a snapshot of their own, so that the other one's digest covers only what
// file tools can see. Its pages are the index, then the files' base64 end to end, cut to one length.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { LIMITS } from "../limits.ts";
import type { Packed } from "../store/runs/files/snapshots.ts";
import type { RunKeys } from "../store/runs/run-keys.ts";
import { digest } from "../tasks/fingerprint.ts";
import { PAGE_CHARS, type SourceFile } from "./pack.ts";
import { byPath } from "./paths.ts";
import { pageOf } from "./snapshot.ts";

interface Stored {
  /** Of the content. */
  digest: string;
  start: number;
  end: number;
}

export interface MediaFile {
  path: string;
  bytes: number;
  type: string;
  /** Missing for a file that was past a limit. */
  stored?: Stored;
}

/** By path. */
export type MediaIndex = ReadonlyMap<string, MediaFile>;

const indexes = new LRUCache<string, MediaIndex, string>({
  maxSize: LIMITS.workspaceFiles * 4,
  sizeCalculation: ({ size }) => size + 1,
  memoMethod: (_digest, _stale, { context: text }) =>
    new Map((JSON.parse(text) as MediaFile[]).map((file) => [file.path, file])),
});

/** Smallest first, so that as many as possible fit. Copies are stored once. */
export async function packMedia(files: SourceFile[]): Promise<Packed> {
  const index: MediaFile[] = [];
  const byDigest = new Map<string, Stored>();
  const pages: string[] = [];
  let roomBytes = LIMITS.workspaceMediaBytes;
  let chars = 0;

  function store(content: Buffer): Stored {
    const key = hash("sha256", content, "base64url");
    if (!byDigest.has(key)) {
      const base64 = content.toString("base64");
      const rest = (pages.pop() ?? "") + base64;
      for (let at = 0; at < rest.length; at += PAGE_CHARS) pages.push(rest.slice(at, at + PAGE_CHARS));
      byDigest.set(key, { digest: key, start: chars, end: (chars += base64.length) });
      roomBytes -= content.length;
    }
    return byDigest.get(key)!;
  }

  const found = files.filter(({ media }) => media).toSorted((a, b) => a.bytes - b.bytes || byPath(a, b));
  for (const { path, bytes, media } of found) {
    const fits = bytes <= Math.min(LIMITS.attachmentBytes, roomBytes);
    index.push({ path, bytes, type: media!.type, stored: fits ? store(await media!.read()) : undefined });
  }
  return { digest: digest(["media", index]), pages: [JSON.stringify(index), ...pages] };
}

export async function loadMediaIndex(run: RunKeys, snapshot: string): Promise<MediaIndex> {
  return indexes.get(snapshot) ?? indexes.memo(snapshot, { context: await pageOf(run, snapshot, 0) });
}

export async function readBase64(run: RunKeys, snapshot: string, { start, end }: Stored): Promise<string> {
  const parts: Promise<string>[] = [];
  for (let at = start - (start % PAGE_CHARS); at < end; at += PAGE_CHARS) {
    const page = pageOf(run, snapshot, 1 + at / PAGE_CHARS);
    parts.push(page.then((text) => text.slice(Math.max(0, start - at), end - at)));
  }
  return (await Promise.all(parts)).join("");
}
