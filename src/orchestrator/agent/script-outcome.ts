import type { ErrorRecord } from "../../shared/errors.ts";
import type { EndedScript, ScriptRecord } from "../../shared/store/runs/script/script-records.ts";
import { unawaitedText } from "../../shared/unawaited.ts";
import type { Ownership } from "../ownership.ts";
import { hideCells } from "./hide-cells.ts";
import type { ScriptOutcome } from "./outcome-text.ts";

/** The sandbox's errors quote these. */
const TASK_KEYS = "description subagentType responseSchema label subagent_type response_schema";

function notesOn({ lostVariables, ending }: EndedScript, { spec }: Ownership): string[] {
  const { end, refused, variables, offered, tasks } = ending;
  return [
    refused && "The script did not run, and nothing was spent. Correct it.",
    end.ok && end.unawaited !== undefined && unawaitedText(end.unawaited),
    offered && tasks.succeeded > 0 && "A corrected script gets this one's finished tasks again at no cost.",
    lostVariables &&
      "The variables of earlier scripts could not be restored, so this script ran without them.",
    variables === "dropped" &&
      "All variables and functions have been dropped, because their history passed maxSnapshotBytes. The next script starts afresh.",
    variables === "undone" &&
      !refused &&
      spec.interpreter.mode !== "call" &&
      "This script's variables are gone. Those of earlier scripts are as they were before it.",
  ].filter((note) => note !== false);
}

/** A provider's or a validator's message may quote any part of a description. */
function withoutDetail(error: ErrorRecord): ErrorRecord {
  return error.taskId === undefined
    ? error
    : { ...error, message: `A task of ${error.subagentType} failed.` };
}

/** What the main agent is told of a script: everything but the cells that its errors quote. */
export async function outcomeOf(
  script: EndedScript,
  records: ScriptRecord[],
  ownership: Ownership,
): Promise<ScriptOutcome> {
  const { lease, spec } = ownership;
  const { input, roles, interpreter } = spec;
  const { end, console, tasks, rows, refused } = structuredClone(script.ending);
  if (input && !refused) {
    const holders = [...(end.ok ? [] : [end]), ...(rows?.failures ?? [])];
    const names = [...input.columns, ...roles.map(({ name }) => name), ...interpreter.ptc];
    const known = [...records.map(({ code }) => code), ...names, TASK_KEYS].join("\n");
    const messages = await hideCells(
      holders.map(({ error }) => withoutDetail(error).message),
      known,
      lease.run,
      input,
    );
    for (const [index, { error }] of holders.entries()) error.message = messages[index]!;
  }
  return {
    end,
    console,
    tasks,
    rows: rows && { ...rows, total: input!.rows },
    notes: notesOn(script, ownership),
  };
}
