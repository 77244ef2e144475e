import { resolveRules } from "../../shared/config/approval-rules.ts";
import type { Config } from "../../shared/config/resolve.ts";
import { faultError, UsageError } from "../../shared/errors.ts";
import { cancelRun } from "../../shared/store/runs/control.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { type AskSpec, readSpec, type Script } from "../../shared/store/runs/run-spec.ts";
import { readScriptRecords } from "../../shared/store/runs/script/script-records.ts";
import type { Thread } from "../../shared/store/runs/script/thread.ts";
import { removeRun } from "../removal.ts";
import type { RunOptions } from "./run-options.ts";

/** In place of the script of a run that has a request. */
export const ASK_SCRIPT: Script = { code: "", name: "ask" };

/** What a run pins of its request, if it has one. A simulated run has no part in a thread. */
export function askSpecOf(options: RunOptions, config: Config): AskSpec | undefined {
  const { request, thread, sample = 0, draft = false, confirmScripts = false, simulate } = options;
  if ((request === undefined) === (options.script === undefined))
    throw new UsageError("A run needs either a script or a request, and not both.");
  if (options.params && (request !== undefined || options.byAgent))
    throw new UsageError("params go with your own script, and not with a request or an agent's script.");
  if (request === undefined) {
    if (thread === undefined && sample === 0 && !draft && !confirmScripts) return undefined;
    throw new UsageError(
      "thread, sample, draft and confirmScripts go with a request, and not with a script.",
    );
  }
  const { pinned } = config.mainAgent;
  if (!pinned.model && !simulate) {
    throw faultError(
      { field: "simulate", problem: "The main agent has no model." },
      `Set "model" in ${config.source} ("taskyard init" writes one), or try --simulate.`,
    );
  }
  const confirmation = resolveRules({ [config.interpreter.toolName]: confirmScripts });
  const agent = { ...pinned, interruptOn: { ...confirmation, ...config.interruptOn } };
  return { request, thread: simulate ? undefined : thread, sample, draft, agent };
}

/** The last script of a run that is being reused. Only identical tasks reuse answers, so the main agent is shown it. */
export async function lastScriptOf(run: RunKeys): Promise<string | undefined> {
  const [{ script, ask }, records] = await Promise.all([readSpec(run), readScriptRecords(run)]);
  if (!ask) return script.code;
  const withTasks = records.findLast(({ kind, ending }) => kind === "script" && ending?.tasks.total !== 0);
  return withTasks?.code ?? ask.earlierScript;
}

/** Makes a new run the current turn of its thread. If another run got there first, this one is removed. */
export async function takeTurn(run: RunKeys, thread: Thread): Promise<void> {
  try {
    await thread.takeTurn(run.id);
  } catch (error) {
    const spec = await readSpec(run);
    await cancelRun(run, spec);
    await removeRun({ run, spec });
    throw error;
  }
}
