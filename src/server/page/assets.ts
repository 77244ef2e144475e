import { readFile } from "node:fs/promises";

const FILES: Record<string, { name: string; type: string }> = {
  "/": { name: "index.html", type: "text/html" },
  "/main.js": { name: "main.js", type: "text/javascript" },
  "/first-paint.js": { name: "first-paint.js", type: "text/javascript" },
  "/app.css": { name: "app.css", type: "text/css" },
  "/icon.svg": { name: "icon.svg", type: "image/svg+xml" },
};

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

export const pagePaths = Object.keys(FILES);

let bundled: Promise<Map<string, Uint8Array>> | undefined;

/** The package ships the page built. A checkout builds it in memory, so it is never stale. */
async function contentsOf(name: string): Promise<Uint8Array> {
  if (!import.meta.filename.endsWith(".ts")) return readFile(new URL(`public/${name}`, import.meta.url));
  bundled ??= import("../../../scripts/bundle-page.js").then(({ bundlePage }) => bundlePage());
  return (await bundled).get(name)!;
}

/** What to answer for one of `pagePaths`. */
export async function pageAsset(
  path: string,
): Promise<{ headers: Record<string, string>; body: Uint8Array }> {
  const { name, type } = FILES[path]!;
  return {
    headers: {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": POLICY,
      "cache-control": "no-cache",
    },
    body: await contentsOf(name),
  };
}
