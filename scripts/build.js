// Compiles src into dist. It runs under any Node and checks no types, since an install from git
// builds too, and on an old Node isolated-vm's types are missing.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { bundlePage } from "./bundle-page.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/.bin/tsc", "--noCheck"], { stdio: "inherit" });
cpSync("src", "dist", {
  recursive: true,
  filter: (path) => !path.endsWith(".ts") && path !== "src/server/page/app",
});

mkdirSync("dist/server/page/public");
for (const [name, contents] of await bundlePage()) writeFileSync(`dist/server/page/public/${name}`, contents);
