import type { StructuredToolInterface } from "@langchain/core/tools";
import { messageOf } from "../../shared/errors.ts";
import { PauseError } from "../../shared/gateway/caller.ts";
import { LIMITS } from "../../shared/limits.ts";
import { FILE_TOOL_NAMES } from "../../shared/workspace/tool-names.ts";
import type { Ownership } from "../ownership.ts";
import type { CallTool } from "./tool-runner.ts";

/** The code behind a name in the run's `interpreter.ptc`. */
export async function scriptToolNamed(
  name: string,
  { lease, spec, config }: Ownership,
): Promise<StructuredToolInterface> {
  const own = config.scriptTools.get(name);
  if (own) return own;
  if (!FILE_TOOL_NAMES.includes(name)) {
    const message = `The run's scripts need the tool "${name}", which ${config.source} lacks. Add it to interpreter.ptc.`;
    throw new PauseError({ reason: "config", message });
  }
  const { runFileTools } = await import("../../shared/workspace/file-tools.ts");
  return runFileTools(lease.run, spec, "script").find((tool) => tool.name === name)!;
}

/** What a model would be shown: a message's content, the text of content blocks, or else JSON. */
function textOf(output: unknown): string {
  if (typeof output === "string") return output;
  if (output instanceof Object && "tool_call_id" in output && "content" in output)
    return textOf(output.content);
  const blocks = [output].flat() as ({ type?: unknown; text?: unknown } | null | undefined)[];
  const isText =
    blocks.length > 0 && blocks.every((block) => block?.type === "text" && typeof block.text === "string");
  return isText ? blocks.map((block) => block!.text).join("\n") : (JSON.stringify(output) ?? "");
}

export function scriptTools(ownership: Ownership): CallTool {
  const { lease, spec, config } = ownership;
  return async ({ seq, name, args }) => {
    if (spec.simulated && (config.scriptTools.has(name) || !FILE_TOOL_NAMES.includes(name)))
      return { ok: true, text: `[simulated] The tool ${name} was not called.` };
    const tool = await scriptToolNamed(name, ownership);
    try {
      const options = {
        signal: lease.signal,
        context: spec.context,
        configurable: { callKey: `script ${seq}` },
      };
      const text = textOf(await tool.invoke(JSON.parse(args), options));
      if (text.length <= LIMITS.resultChars) return { ok: true, text };
      throw new Error(`its result has ${text.length} characters, and the limit is ${LIMITS.resultChars}.`);
    } catch (error) {
      return {
        ok: false,
        error: { name: "ToolError", message: `The tool ${name} failed: ${messageOf(error)}` },
      };
    }
  };
}
