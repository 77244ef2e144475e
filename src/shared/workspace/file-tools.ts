import type { RunnableConfig } from "@langchain/core/runnables";
import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import { z } from "zod";
import type { PinnedRole } from "../config/roles.ts";
import { LIMITS } from "../limits.ts";
import type { RunKeys } from "../store/runs/run-keys.ts";
import type { RunSpec } from "../store/runs/run-spec.ts";
import type { FileView } from "./file-view.ts";
import { normalPath, writablePath } from "./paths.ts";
import { listFolder, matchFiles, numberedLines, plainLines, searchFiles } from "./queries.ts";
import { RunFiles } from "./run-files.ts";
import { TaskFiles } from "./task-files.ts";
import { fileToolNamesOf } from "../config/file-tool-names.ts";

/** A model gets a bounded answer that says what it leaves out. A script gets all of it, or an error. */
type Reader = "model" | "script";

const MODEL_CHARS = 30_000;
const DEFAULT_LINES = 100;

// A default in a schema would be shown to the model as a required argument.
const folder = z.string().optional().describe("A folder or file; default /");
const file = z.string().describe("From the root, such as /src/main.js");

/** The same when a step or a script's call is made again after a crash. */
function callOf({ configurable = {}, toolCall }: RunnableConfig & { toolCall?: { id?: string } }): string {
  const { callKey, idempotencyKey, checkpoint_ns: step } = configurable as Record<string, string | undefined>;
  return callKey ?? idempotencyKey ?? (step && toolCall?.id ? `${step} ${toolCall.id}` : crypto.randomUUID());
}

async function joined(
  lines: Iterable<string> | AsyncIterable<string>,
  reader: Reader,
  maxCount?: number | null,
): Promise<string> {
  const kept: string[] = [];
  let chars = 0;
  for await (const line of lines) {
    chars += line.length + 1;
    if (kept.length === maxCount || chars > (reader === "model" ? MODEL_CHARS : LIMITS.fileBytes)) {
      if (reader === "model")
        kept.push(`[Cut after ${kept.length}. Narrow the path or the pattern for the rest.]`);
      else if (kept.length !== maxCount) throw new Error("There are too many results. Narrow the search.");
      break;
    }
    kept.push(line);
  }
  return kept.join("\n") || (reader === "model" ? "Nothing found." : "");
}

function fileTools(view: () => FileView, reader: Reader): StructuredToolInterface[] {
  const forModel = reader === "model";
  return [
    tool(async ({ path = "/" }) => joined(await listFolder(view(), path, forModel), reader), {
      name: "ls",
      description: "Lists the files and folders directly in a folder.",
      schema: z.object({ path: folder }),
    }),
    tool(
      async ({ pattern, path = "/" }) => {
        const paths = (await matchFiles(view(), pattern, path)).map((each) => each.path);
        return joined(paths, reader);
      },
      {
        name: "glob",
        description:
          "Finds files by a pattern such as **/*.{js,ts}. * stays within one folder; ** spans folders.",
        schema: z.object({ pattern: z.string(), path: folder }),
      },
    ),
    tool((search) => joined(searchFiles(view(), search, forModel), reader, search.max_count), {
      name: "grep",
      description:
        "Finds the lines that contain a text. It is literal and case-sensitive, not a regular expression.",
      schema: z.object({
        pattern: z.string(),
        path: folder,
        glob: z.string().nullish().describe("Only in files like this, such as *.py"),
        max_count: z.coerce.number().int().min(1).nullish(),
        output_mode: z.enum(["content", "files_with_matches", "count"]).optional(),
      }),
    }),
    tool(
      async ({ file_path, offset = 0, limit }) => {
        const text = await view().read(normalPath(file_path));
        return forModel
          ? numberedLines(text, offset, limit ?? DEFAULT_LINES, MODEL_CHARS)
          : plainLines(text, offset, limit);
      },
      {
        name: "read_file",
        description: "Reads a text file, with each line's number before it.",
        schema: z.object({
          file_path: file,
          offset: z.coerce.number().int().min(0).optional().describe("Lines to skip"),
          limit: z.coerce
            .number()
            .int()
            .min(1)
            .optional()
            .describe(`Lines to read; default ${DEFAULT_LINES}`),
        }),
      },
    ),
    tool(
      ({ file_path, content }, config) =>
        view().change({ path: writablePath(file_path), content }, callOf(config)),
      {
        name: "write_file",
        description: "Creates a text file, or replaces one whole.",
        schema: z.object({ file_path: file, content: z.string() }),
      },
    ),
    tool(
      ({ file_path, old_string: from, new_string: to, replace_all: everywhere = false }, config) =>
        view().change({ path: writablePath(file_path), from, to, everywhere }, callOf(config)),
      {
        name: "edit_file",
        description: "Replaces exact text in a file. old_string must occur once, unless replace_all is set.",
        schema: z.object({
          file_path: file,
          old_string: z.string().describe("Without the line numbers that read_file adds"),
          new_string: z.string(),
          replace_all: z.boolean().optional(),
        }),
      },
    ),
  ];
}

/** For the main agent and for scripts, whose writes are visible at once. */
export function runFileTools(run: RunKeys, spec: RunSpec, reader: Reader): StructuredToolInterface[] {
  const view = new RunFiles({ run, files: true, workspace: spec.workspace, skills: spec.skills });
  return fileTools(() => view, reader);
}

let ofTasks: StructuredToolInterface[] | undefined;

/** All tasks share these, since they take longer to make than a task does. Each call finds its own task's files. */
export function taskFileTools(role: PinnedRole): StructuredToolInterface[] {
  const names = fileToolNamesOf(role);
  ofTasks ??= fileTools(() => TaskFiles.current(), "model");
  return ofTasks.filter(({ name }) => names.includes(name));
}
