import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "../index.ts";
import { dataFolderOf, prepareDataFolder } from "../library/server-parts.ts";
import { messageOf } from "../shared/errors.ts";

/** The token that a server made in this folder before, or else `made`, which is kept. So a restart signs nobody out. */
export async function keptToken(directory: string, made: string, logger?: Logger): Promise<string> {
  const folder = dataFolderOf(directory);
  const path = join(folder, "token");
  const earlier = (await readFile(path, "utf8").catch(() => "")).trim();
  if (earlier) return earlier;
  try {
    await prepareDataFolder(folder);
    await writeFile(path, `${made}\n`, { mode: 0o600 });
  } catch (error) {
    logger?.warn(`The token can't be kept, so it lasts only until this server stops: ${messageOf(error)}`);
  }
  return made;
}
