import type { StructuredToolInterface as Tool } from "@langchain/core/tools";
import { UsageError } from "../shared/errors.ts";
import { LIMITS } from "../shared/limits.ts";
import { foldersAbove, normalPath } from "../shared/workspace/paths.ts";
import { type Backend, type Copy, download, isCopied, pathsIn, unreadable, WITHOUT } from "./agent-files.ts";
import { AgentView } from "./agent-view.ts";

/** A file can change between the two reads that are compared. */
const TRIES = 3;

const ADVICE = `Give the middleware the agent's \`backend\`, ${WITHOUT}.`;

/** The first files that turn up in a folder. One is enough to tell another backend by. */
async function someFilesIn(view: AgentView, folder: string): Promise<string[]> {
  const { files = [], folders = [] } = (await view.list(folder)) ?? {};
  let found = files.filter(isCopied);
  for (const inner of folders.filter(isCopied))
    if (found.length === 0) found = await someFilesIn(view, inner);
  return found;
}

/** Files that the agent lists, and that are not among `paths`. */
async function* otherFiles(view: AgentView, paths: string[]): AsyncGenerator<string> {
  const knownFiles = new Set(paths);
  const knownFolders = new Set(["/", ...paths.flatMap(foldersAbove)]);
  for (const folder of knownFolders) {
    const { files = [], folders = [] } = (await view.list(folder)) ?? {};
    yield* files.filter((path) => isCopied(path) && !knownFiles.has(path));
    for (const inner of folders)
      if (isCopied(inner) && !knownFolders.has(inner)) yield* await someFilesIn(view, inner);
  }
}

/** The file, if the agent reads the same. `undefined` if the agent can't read it at all. */
async function agreedContent(
  view: AgentView,
  backend: Backend | undefined,
  path: string,
): Promise<Buffer | undefined> {
  for (let tries = 1; ; tries++) {
    const page = await view.read(path);
    if (!page) return undefined;
    const content = (await download(backend, [path])).get(path);
    // Roles never get the content of a larger one.
    if (content && (content.length > LIMITS.fileBytes || (await view.shows(path, page, content))))
      return content;
    if (tries < TRIES) continue;
    const place = backend ? "the middleware's `backend`" : "its state";
    throw new UsageError(
      `The agent has ${path}, which is ${content ? "different" : "not"} in ${place}. ${ADVICE}`,
    );
  }
}

/** Copies the files that the agent may read. Refuses if its own tools show other files than `backend` has. */
export async function checkedCopy(
  tools: Tool[],
  backend: Backend | undefined,
): Promise<{ copy: Copy; forbidden: string[] }> {
  if (tools.some(({ name }) => name === "execute"))
    throw unreadable("it is a sandbox, and roles have no `execute` tool");
  const paths = await pathsIn(backend);
  const view = new AgentView(tools);
  if (!backend && !(await view.list("/"))) {
    throw new UsageError(
      `The agent can't list /, so there is no telling where its files are. ${ADVICE} For files in its state, that is \`new StateBackend()\`.`,
    );
  }
  for await (const path of otherFiles(view, paths.map(normalPath))) await agreedContent(view, backend, path);

  const copy: Copy = new Map();
  for (const path of paths) {
    const content = await agreedContent(view, backend, path);
    if (content) copy.set(path, content);
  }
  return { copy, forbidden: paths.filter((path) => !copy.has(path)) };
}
