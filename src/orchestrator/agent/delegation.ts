import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { tool } from "langchain";
import { z } from "zod";
import { TASK_TOOL } from "../../shared/config/interpreter.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import { unknownRole } from "../sandbox/guest/wording.ts";
import { awaitInTool } from "./await-in-tool.ts";
import { callKeyOf } from "./interpreter.ts";
import { errorText, truncated } from "./outcome-text.ts";
import { delegation, type ScriptSession } from "./script-session.ts";

export const MAX_ANSWER_CHARS = 50_000;

export const DELEGATION = z.object({
  description: z.string().describe("All that the subagent needs: it sees nothing else."),
  subagent_type: z.string().describe("One of the roles."),
});

export type Delegation = z.output<typeof DELEGATION>;

/** What it throws goes back to the model. */
export function checkDelegation({ description, subagent_type: role }: Delegation, { roles }: RunSpec): void {
  const names = roles.map(({ name }) => name);
  if (!names.includes(role)) throw new Error(unknownRole(role, names));
  if (description.trim() === "") throw new Error("the description is empty. Say what to do.");
}

export function taskTool(session: ScriptSession, spec: RunSpec): StructuredToolInterface {
  return tool(
    async (args: Delegation, config: RunnableConfig) => {
      checkDelegation(args, spec);
      const code = delegation(args.description, args.subagent_type);
      const { end } = (await awaitInTool(session.run({ key: callKeyOf(config), kind: "task", code }))).ending;
      if (end.ok) return truncated(JSON.parse(end.value) as string, MAX_ANSWER_CHARS);
      return errorText({ ...end.error, line: undefined }, MAX_ANSWER_CHARS);
    },
    {
      name: TASK_TOOL,
      description:
        "Has one subagent do one job, and returns its answer. For several jobs, write a script instead.",
      schema: DELEGATION,
    },
  );
}
