import { ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface as Tool } from "@langchain/core/tools";
import { getConfig, isCommand } from "@langchain/langgraph";
import { UsageError } from "../shared/errors.ts";
import type { GivenFiles } from "../shared/workspace/given-files.ts";
import { foldersAbove, isLeftOut, normalPath } from "../shared/workspace/paths.ts";
import { checkCount } from "../shared/workspace/size-limits.ts";
import { messageIn } from "./agent-tools.ts";
import { readState, writeState } from "./graph.ts";

type Later<T> = T | Promise<T>;

/** What a snapshot needs of a Deep Agents backend. */
export interface Backend {
  glob(
    pattern: string,
    path?: string,
  ): Later<{ error?: string; truncated?: boolean; files?: { path: string; is_dir?: boolean }[] }>;
  downloadFiles?(
    paths: string[],
  ): Later<{ path: string; content: Uint8Array | null; error: string | null }[]>;
}

type StateFiles = Record<string, { content: string | string[] | Uint8Array; encoding?: string }>;

const WITHOUT = "or `files: false` if the roles need none of them";

function unreadable(why: string): UsageError {
  return new UsageError(
    `The agent's backend can't be copied for the workers: ${why}. Use another, ${WITHOUT}.`,
  );
}

/** What Deep Agents' file tools and backend factories take. It has no callbacks, since the model made no such call. */
export function fileRuntime(): object {
  return { ...getConfig(), callbacks: [], state: { files: readState("files") ?? {} } };
}

export function hasFiles(tools: Tool[]): boolean {
  return readState("files") !== undefined && tools.some(({ name }) => name === "read_file");
}

function isCopied(path: string): boolean {
  return !path.split("/").some(isLeftOut);
}

async function pathsIn(backend: Backend | undefined): Promise<string[]> {
  if (!backend) return Object.keys(readState<StateFiles>("files") ?? {}).filter(isCopied);
  if ("virtualMode" in backend && !backend.virtualMode)
    throw unreadable("without `virtualMode: true`, its root is the whole disk's");
  const { error, truncated, files = [] } = await backend.glob("**/*", "/");
  if (error || truncated) throw unreadable(error ?? "it lists only some of its files");
  return files.filter((file) => !file.is_dir && isCopied(file.path)).map(({ path }) => path);
}

function isError(output: unknown): output is ToolMessage {
  return ToolMessage.isInstance(output) && output.status === "error";
}

/**
 * Checks that the files are where we look for them, and returns those that the agent may not read. Its backend and
 * permissions are private to its file tools, so those are asked.
 */
export async function forbiddenPaths(tools: Tool[], backend: Backend | undefined): Promise<string[]> {
  const named = (name: string): Tool | undefined => tools.find((tool) => tool.name === name);
  if (named("execute")) throw unreadable("it is a sandbox, and roles have no `execute` tool");
  const paths = await pathsIn(backend);
  checkCount(
    paths.map((path) => ({ path })),
    "The agent's backend",
  );
  const runtime = fileRuntime();

  const known = new Set(paths.flatMap((path) => [path, ...foldersAbove(path)]));
  const listing: unknown = await named("ls")?.invoke({ path: "/" }, runtime);
  const entries = [
    ...(typeof listing === "string" ? listing : "").matchAll(
      /^(\/.*?)\/?( \(directory\)| \(\d+ bytes\))?$/gm,
    ),
  ];
  // A backend's folder may be empty. The state has no such thing.
  const stranger = entries.find(
    ([, path, kind]) => isCopied(path!) && !known.has(path!) && !(backend && kind === " (directory)"),
  );
  if (stranger) {
    throw new UsageError(
      `The agent has ${stranger[1]}, which is not in ${backend ? "the middleware's `backend`" : "its state"}. Give the middleware the agent's \`backend\`, ${WITHOUT}.`,
    );
  }

  const forbidden = [];
  for (const path of paths) {
    const output: unknown = await named("read_file")!.invoke({ file_path: path, limit: 1 }, runtime);
    if (isError(output)) forbidden.push(path);
  }
  return forbidden;
}

export async function snapshot(backend: Backend | undefined, forbidden: string[]): Promise<GivenFiles> {
  const hidden = new Set(forbidden);
  const paths = (await pathsIn(backend)).filter((path) => !hidden.has(path));
  if (!backend) {
    const files = readState<StateFiles>("files")!;
    return Object.fromEntries(paths.map((path) => [normalPath(path), contentOf(files[path]!)]));
  }
  if (!backend.downloadFiles) throw unreadable("it has no downloadFiles");
  const files: GivenFiles = {};
  for (const { path, content, error } of await backend.downloadFiles(paths)) {
    if (!content) throw unreadable(`${path} gives ${error}`);
    files[normalPath(path)] = content;
  }
  return files;
}

function contentOf({ content, encoding }: StateFiles[string]): string | Uint8Array {
  if (Array.isArray(content)) return content.join("\n");
  return typeof content === "string" && encoding === "base64" ? Buffer.from(content, "base64") : content;
}

/** Writes through the agent's own tool, so under its permissions. Returns a note on each file that it refuses. */
export async function writeBack(tools: Tool[], written: Map<string, string>): Promise<string[]> {
  const writeFile = tools.find(({ name }) => name === "write_file");
  const runtime = fileRuntime();
  const notes = [];
  for (const [path, content] of written) {
    const output: unknown = await writeFile?.invoke({ file_path: path, content }, runtime);
    const message = messageIn(output);
    if (!writeFile) notes.push(`${path} was not saved: the agent has no write_file tool.`);
    else if (isError(message)) notes.push(`${path} was not saved: ${message.text}`);
    else if (isCommand(output)) writeState("files", (output.update as { files: StateFiles }).files);
  }
  return notes;
}
