import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const ROOT = join(import.meta.dirname, "../..");
/** From here the copy finds the checkout's dependencies. */
const COPY = join(ROOT, "node_modules/.cache/taskyard-bench");

let isBuilt = false;

/** The command as the package ships it. In a checkout, each of its processes also loads a TypeScript compiler. */
export function builtCommand(): string {
  if (!isBuilt) {
    execFileSync(process.execPath, [join(ROOT, "scripts/build.js")], { stdio: "inherit" });
    rmSync(COPY, { recursive: true, force: true });
    for (const part of ["package.json", "bin", "dist", "examples"])
      cpSync(join(ROOT, part), join(COPY, part), { recursive: true });
    isBuilt = true;
  }
  return join(COPY, "bin/taskyard.js");
}

/** A module of the package, once `builtCommand` has built it in this process or another. */
export function importBuilt<Module>(path: string): Promise<Module> {
  return import(pathToFileURL(join(COPY, "dist", path)).href) as Promise<Module>;
}
