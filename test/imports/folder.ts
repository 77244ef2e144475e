import { join } from "node:path";
import { runScript } from "../../src/testing/index.ts";
import { scratchFolder } from "../support/folder.ts";

/** A folder `project` with these files, whose script is the first. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const top = scratchFolder(
    Object.fromEntries(Object.entries(files).map(([name, content]) => [join("project", name), content])),
  );
  const path = (name: string) => join(top, "project", name);
  const [[name, code]] = Object.entries(files);
  return { path, run: (options = {}) => runScript({ script: { code, name, file: path(name) }, ...options }) };
}

export const runFiles = (files, options = {}) => folderWith(files).run(options);
