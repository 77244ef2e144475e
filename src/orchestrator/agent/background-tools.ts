import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { tool } from "langchain";
import { z } from "zod";
import { BACKGROUND_TOOLS } from "../../shared/config/interpreter.ts";
import type { RunState } from "../../shared/store/runs/run-state.ts";
import { listOf, quoted } from "../sandbox/guest/wording.ts";
import { awaitInTool } from "./await-in-tool.ts";
import type { BackgroundTasks } from "./background-tasks.ts";
import { type Delegation, DELEGATION, MAX_ANSWER_CHARS } from "./delegation.ts";
import { callKeyOf } from "./interpreter.ts";
import { endText } from "./outcome-text.ts";

function statusText(id: string, state: RunState | undefined): string {
  return `${id}: ${state?.status ?? "deleted"}${state?.reason ? ` (${state.reason})` : ""}`;
}

function detailText(id: string, state: RunState | undefined): string {
  const { result, error, message } = state ?? {};
  return [
    statusText(id, state),
    result && endText({ ok: true, value: result }, MAX_ANSWER_CHARS),
    error && endText({ ok: false, error }, MAX_ANSWER_CHARS),
    message && `${message} The user can then continue it with "taskyard resume ${id}".`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function backgroundTools(
  tasks: BackgroundTasks,
  check: (delegation: Delegation) => void,
): StructuredToolInterface[] {
  const schema = z.object({ task_id: z.string() });
  const checkKnown = (id: string): void => {
    const ids = tasks.all.map((task) => task.id);
    if (!ids.includes(id))
      throw new Error(`There is no background task ${quoted(id)}. They are: ${listOf(ids)}.`);
  };
  const start = async (delegation: Delegation, config: RunnableConfig): Promise<string> => {
    check(delegation);
    const id = await awaitInTool(
      tasks.start(callKeyOf(config), delegation.subagent_type, delegation.description),
    );
    return `Started the background task ${id}`;
  };
  const look = async ({ task_id: id }: z.output<typeof schema>): Promise<string> => {
    checkKnown(id);
    return detailText(id, await tasks.stateOf(id));
  };
  const cancel = async (args: z.output<typeof schema>): Promise<string> => {
    checkKnown(args.task_id);
    await tasks.cancel(args.task_id);
    return look(args);
  };
  const list = async (): Promise<string> => {
    const lines = tasks.all.map(
      async ({ id, role, description }) =>
        `${statusText(id, await tasks.stateOf(id))}, ${role}: ${JSON.stringify(description)}`,
    );
    return (await Promise.all(lines)).join("\n") || "There are no background tasks.";
  };
  return [
    tool(start, {
      name: BACKGROUND_TOOLS.start,
      description:
        "Starts one subagent in the background, and returns its id at once. Use it only when the user doesn't want to wait for the answer.",
      schema: DELEGATION,
    }),
    tool(look, {
      name: BACKGROUND_TOOLS.check,
      description:
        "Gives a background task's status, and its answer once it has one. Don't poll: if it isn't done, say so.",
      schema,
    }),
    tool(list, {
      name: BACKGROUND_TOOLS.list,
      description: "Lists the background tasks, with their status.",
      schema: z.object({}),
    }),
    tool(cancel, { name: BACKGROUND_TOOLS.cancel, description: "Cancels a background task.", schema }),
  ];
}
