import { lstat, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isDiskFull, UsageError } from "../errors.ts";
import type { RunKeys } from "../store/runs/run-keys.ts";
import { listWritten, readWritten } from "../store/runs/files/written-files.ts";
import { explainingDisk } from "./disk-errors.ts";
import { foldersAbove, writablePath } from "./paths.ts";

const PATHS_NAMED = 10;

const statOf = (path: string) =>
  lstat(path).catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" ? undefined : Promise.reject(error),
  );

/** The mode of the file that is there, if one is. A link on the way could lead out of the folder. */
async function modeAt(folder: string, path: string): Promise<number | undefined> {
  for (const step of [...foldersAbove(path), path]) {
    const found = await statOf(join(folder, step));
    if (!found) break;
    if (step === path && found.isFile()) return found.mode;
    if (step !== path && found.isDirectory()) continue;
    const kind = found.isSymbolicLink() ? "a link" : found.isDirectory() ? "a folder" : "a file";
    throw new UsageError(
      `${join(folder, step)} is ${kind}, and is in the way of ${path.slice(1)}. Nothing was written. Choose another folder.`,
    );
  }
  return undefined;
}

async function write(run: RunKeys, folder: string, overwrite: boolean): Promise<string[]> {
  const paths = [...(await listWritten(run)).sizes.keys()].map(writablePath).toSorted();
  const contentOf = async (path: string): Promise<Buffer> => {
    const content = await readWritten(run, path);
    if (content === undefined) throw new UsageError(`Run "${run.id}" was deleted during the export.`);
    return Buffer.from(content);
  };

  const due: { path: string; mode?: number }[] = [];
  for (const path of paths) {
    const mode = await modeAt(folder, path);
    if (mode === undefined || !(await readFile(join(folder, path))).equals(await contentOf(path)))
      due.push({ path, mode });
  }
  const differing = due.filter(({ mode }) => mode !== undefined).map(({ path }) => path.slice(1));
  if (differing.length > 0 && !overwrite) {
    const more = differing.length > PATHS_NAMED ? ` and ${differing.length - PATHS_NAMED} more` : "";
    throw new UsageError(
      `${folder} has other versions of ${differing.slice(0, PATHS_NAMED).join(", ")}${more}. Nothing was written. Choose another folder, or add --overwrite.`,
    );
  }

  for (const { path, mode } of due) {
    const target = join(folder, path);
    await mkdir(dirname(target), { recursive: true });
    // The user's file is replaced whole or not at all.
    const first = mode === undefined ? target : join(dirname(target), `.${crypto.randomUUID()}.tmp`);
    await writeFile(first, await contentOf(path), { flag: "wx", mode }).catch(async (error: unknown) => {
      if (isDiskFull(error)) await rm(first, { force: true });
      throw error;
    });
    if (first !== target) await rename(first, target);
  }
  return paths;
}

/** Copies the files that a run has written into a folder, and returns their paths. */
export function exportFiles(run: RunKeys, folder: string, overwrite: boolean): Promise<string[]> {
  if (folder === "") throw new UsageError("The folder for the files has no name. Give one, such as changes.");
  return explainingDisk(`The files can't be written to ${folder}`, write(run, folder, overwrite));
}
