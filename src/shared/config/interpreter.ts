import { UsageError } from "../errors.ts";
import { FILE_TOOL_NAMES } from "./file-tool-names.ts";
import type { CheckedConfig, InterpreterSettings } from "./schema.ts";

type Tool = CheckedConfig["tools"][number];

export const TASK_TOOL = "task";
export const BACKGROUND_TOOLS = {
  start: "start_async_task",
  check: "check_async_task",
  list: "list_async_tasks",
  cancel: "cancel_async_task",
} as const;
/** The main agent's own, beside the interpreter. */
export const DELEGATION_TOOLS: string[] = [TASK_TOOL, ...Object.values(BACKGROUND_TOOLS)];

const DEFAULT_PTC_CALLS = 256;
const DEFAULT_PTC_CALLS_PER_ROW = 10;

/** `null`: no limit. */
export function maxPtcCallsOf(
  { maxPtcCalls }: Pick<InterpreterSettings, "maxPtcCalls">,
  rows = 0,
): number | null {
  return maxPtcCalls === undefined ? DEFAULT_PTC_CALLS + DEFAULT_PTC_CALLS_PER_ROW * rows : maxPtcCalls;
}

export interface Interpreter {
  /** What a run pins. */
  interpreter: InterpreterSettings;
  /** The code behind `interpreter.ptc`, by name, but for the file tools. */
  scriptTools: Map<string, Tool>;
}

export function resolveInterpreter({ interpreter, tools }: CheckedConfig, source: string): Interpreter {
  const scriptTools = new Map<string, Tool>();
  const ptc = interpreter.ptc.map((entry, index) => {
    const name = typeof entry === "string" ? entry : entry.name;
    const tool = typeof entry === "string" ? tools.find((each) => each.name === name) : entry;
    const place = `${source}: interpreter.ptc[${index}]`;
    if (!tool && !FILE_TOOL_NAMES.includes(name)) {
      const known = [...tools.map((each) => each.name), ...FILE_TOOL_NAMES].join(", ");
      throw new UsageError(
        `${place}: there is no tool "${name}". Give the tool itself, or one of: ${known}.`,
      );
    }
    if (scriptTools.has(name) && scriptTools.get(name) !== tool)
      throw new UsageError(`${place}: two tools are called "${name}". Rename one.`);
    if (tool) scriptTools.set(name, tool);
    return name;
  });
  return { interpreter: { ...interpreter, ptc: [...new Set(ptc)] }, scriptTools };
}
