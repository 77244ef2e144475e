import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { shellWord } from "./terminal.ts";

const LAUNCHER = join(import.meta.dirname, "..", "..", "bin", "taskyard.js");
const LOCAL_BINS = join("node_modules", ".bin");
/** A message names a command in quotes, or after a colon. */
const MENTION = /(?<="|: )taskyard(?= [a-z])/g;

function withParents(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...withParents(dirname(folder))];
}

function leadsHere(folders: string[]): boolean {
  const found = folders.map((folder) => join(folder, "taskyard")).find((path) => existsSync(path));
  return found !== undefined && realpathSync(found) === LAUNCHER;
}

/** What starts this very copy from the user's shell. Anywhere else, npx would fetch a package by that name. */
export function commandName(): string {
  // npm adds its own folders to PATH, and the user's shell lacks them.
  const path = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.endsWith(LOCAL_BINS));
  if (leadsHere(path)) return "taskyard";
  if (leadsHere(withParents(process.cwd()).map((folder) => join(folder, LOCAL_BINS)))) return "npx taskyard";
  return `node ${shellWord(LAUNCHER)}`;
}

/** One of Taskyard's own messages, with each command that it names as the user must type it. */
export function asStarted(message: string): string {
  return message.replace(MENTION, commandName);
}
