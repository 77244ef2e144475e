// The interpreter for an agent that reaches Taskyard over HTTP: what it is taught, and what it is told of a script.
import { interpreterPrompt } from "../orchestrator/agent/interpreter-prompt.ts";
import { outcomeText, type ScriptOutcome } from "../orchestrator/agent/outcome-text.ts";
import { maxPtcCallsOf } from "../shared/config/interpreter.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import { readSpec } from "../shared/store/runs/run-spec.ts";
import { readNote } from "../shared/store/runs/run-state.ts";
import type { Project } from "./project.ts";

/** `rows` is the size of the input that its scripts will have, if they have one. */
export async function describeInterpreter(
  { config }: Project,
  rows: number | undefined,
): Promise<{ name: string; description: string }> {
  const { toJsonSchema } = await import("@langchain/core/utils/json_schema");
  const { interpreter, roles, scriptTools } = config;
  const tools = [...scriptTools].map(([name, { description, schema }]) => ({
    name,
    description,
    schema: toJsonSchema(schema),
  }));
  const api = {
    mode: "call" as const,
    maxPtcCalls: maxPtcCallsOf(interpreter, rows),
    roles: interpreter.subagents ? [...roles.values()].map(({ pinned }) => pinned) : null,
    tools,
    hasInput: rows !== undefined,
  };
  return { name: interpreter.toolName, description: interpreterPrompt(api, interpreter) };
}

/** `null` unless an agent wrote the run's script, and the script has ended. */
export async function readOutcomeText({ store }: Project, id: string): Promise<string | null> {
  const run = new RunKeys(store, id);
  const [spec, outcome] = await Promise.all([readSpec(run), readNote<ScriptOutcome>(run, "outcome")]);
  return outcome ? outcomeText(outcome, spec.interpreter) : null;
}
