import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../index.ts";
import { redirectSaying, say, shellWord } from "./terminal.ts";

/** A shell command, which may have arguments: `code --wait`. */
export function usersEditor(): string | undefined {
  return process.env.VISUAL || process.env.EDITOR || undefined;
}

/** Resolves to the script as the user saved it. The editor has the terminal meanwhile, so what is said waits. */
export async function editScript(editor: string, code: string): Promise<string> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "taskyard-"));
  const path = join(folder.path, "script.js");
  const said: string[] = [];
  const restore = redirectSaying((line) => said.push(line));
  try {
    await writeFile(path, code);
    const child = spawn(`${editor} ${shellWord(path)}`, { shell: true, stdio: "inherit" });
    const [exitCode] = await once(child, "exit");
    if (exitCode !== 0) throw new UsageError(`The editor "${editor}" failed. The script is still held.`);
    return await readFile(path, "utf8");
  } finally {
    restore();
    for (const line of said) say(line);
  }
}
