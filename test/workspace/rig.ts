import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createProject, role, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";

/**
 * A simulated model that follows its description: a JSON list of steps, each a tool call `[name, args]` or a list of
 * calls to make at once. It answers with the tools' results. A step that is a string is handed to `hook`.
 */
function following(hook: (word: string) => unknown = () => {}) {
  return async (request) => {
    const results = toolResults(request);
    let done = 0;
    for (const step of JSON.parse(request.user)) {
      if (typeof step === "string") {
        const reply = done === results.length && (await hook(step));
        if (reply) return reply as any;
        continue;
      }
      const calls = Array.isArray(step[0]) ? step : [step];
      if (done === results.length) return { toolCalls: calls.map(([name, args]) => ({ name, args })) };
      done += calls.length;
    }
    return JSON.stringify(results);
  };
}

/** Script code for a task that takes these steps, and resolves to its tools' results. */
export const doing = (steps: unknown[], subagentType = "coder") =>
  `task(${JSON.stringify({ description: JSON.stringify(steps), subagentType })}).then(JSON.parse)`;

export const read = (file_path, more = {}) => ["read_file", { file_path, ...more }];
export const write = (file_path, content) => ["write_file", { file_path, content }];
export const edit = (file_path, old_string, new_string, more = {}) => [
  "edit_file",
  { file_path, old_string, new_string, ...more },
];
export const glob = (pattern, path?) => ["glob", { pattern, path }];

export function codingProject({ hook, ...options }: any = {}) {
  const config = {
    subagents: [role("coder", { attempts: 1 }), role("plain", { files: false })],
    ...options.config,
  };
  return createProject({ model: following(hook), ...options, config });
}

/** What one task's tools answer, on a workspace given in memory. */
export async function answersOn(workspace, steps: unknown[]) {
  const project = await codingProject();
  const { result, error } = await runScript(await project.open(), doing(steps), { workspace });
  if (error) throw new Error(error.message);
  return result as string[];
}

/** The files that a run wrote, by path. */
export async function exported(project, run) {
  const folder = join(project.directory, `out-${run.id}`);
  const paths = await run.exportFiles(folder);
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [path, await readFile(folder + path, "utf8")])),
  );
}
