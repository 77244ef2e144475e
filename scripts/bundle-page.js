// Plain JavaScript, because the build runs under any Node.
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export async function bundlePage() {
  const { outputFiles } = await build({
    absWorkingDir: fileURLToPath(new URL("../src/server/page/app", import.meta.url)),
    entryPoints: ["main.tsx", "first-paint.ts", "styles/app.css", "index.html", "icon.svg"],
    loader: { ".html": "copy", ".svg": "copy" },
    bundle: true,
    minify: true,
    target: "es2022",
    outdir: "public",
    write: false,
  });
  return new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
}
