import type { Run } from "../library/run.ts";
import type { Taskyard } from "../library/taskyard.ts";
import type { ScriptOutcome } from "../orchestrator/agent/outcome-text.ts";
import type { Budget } from "../shared/config/schema.ts";
import { UsageError } from "../shared/errors.ts";
import type { JsonObject } from "../shared/json.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import { readNote, readStatus } from "../shared/store/runs/run-state.ts";
import { readScriptRecords } from "../shared/store/runs/script/script-records.ts";
import { Thread, ThreadBusyError } from "../shared/store/runs/script/thread.ts";
import { listWritten, readWritten } from "../shared/store/runs/files/written-files.ts";
import { digest } from "../shared/tasks/fingerprint.ts";
import type { GivenFiles } from "../shared/workspace/given-files.ts";
import { outsideGraph } from "./agent-tools.ts";
import { askAboutPause, takeAnswer } from "./questions.ts";
import { skillsOnDisk } from "./skills.ts";

/** One call of the interpreter's tool. It is one run, and the same one whenever the call is made again. */
export interface Evaluation {
  /** Names the agent's `invoke`, with its resumes. */
  turn: string;
  /** The graph's step, which the calls of one reply share. */
  step: number;
  key: string;
  code: string;
  /** Keeps the variables. */
  thread: string;
  budget?: Budget;
  context?: JsonObject;
  signal?: AbortSignal;
  /** `"unchecked"` if they have changed, and only the agent's next model call can tell which of them roles may read. */
  files(): Promise<GivenFiles | "unchecked" | undefined>;
}

const turnPrefix = ({ turn }: Evaluation): string => `eval-${digest(turn).slice(0, 10)}-`;
const stepPrefix = (evaluation: Evaluation): string => `${turnPrefix(evaluation)}${evaluation.step}-`;

const notRun = (why: string): ScriptOutcome => ({
  end: { ok: false, error: { name: "Error", message: `${why}, so this one did not run. Send it again.` } },
  console: { text: "", chars: 0 },
  tasks: { total: 0, succeeded: 0, failed: 0, cancelled: 0, reused: 0, distilled: 0, failures: {} },
  rows: null,
  notes: [],
});

/** Resolves to the run, or to why there can't be one yet. */
async function start(yard: Taskyard, id: string, evaluation: Evaluation): Promise<Run | string> {
  const { code, thread, budget, context, signal } = evaluation;
  const { store, config } = yard.project;
  const last = await new Thread(store, thread).checkFree().catch(async (error: unknown) => {
    if (!(error instanceof ThreadBusyError)) throw error;
    if (error.runId.startsWith(stepPrefix(evaluation))) return undefined;
    // The agent has gone on without answering.
    await (await yard.run(error.runId)).cancel();
    return error.runId;
  });
  if (last === undefined) return "An earlier script was paused";
  const [earlier] = last.startsWith(turnPrefix(evaluation))
    ? await readScriptRecords(new RunKeys(store, last))
    : [];
  const reuse = earlier && earlier.ending?.offered !== false ? last : undefined;
  const workspace = await evaluation.files();
  if (workspace === "unchecked") return "The files changed while a script waited";
  await using _ = await skillsOnDisk(config, workspace);
  const script = { code, name: config.interpreter.toolName };
  return await outsideGraph(() =>
    yard.start({
      id,
      script,
      byAgent: true,
      scriptThread: thread,
      workspace,
      budget,
      context,
      reuse,
      signal,
    }),
  );
}

/** Starts the call's run or goes on with it, to its end. A pause interrupts the agent. */
export async function evaluate(
  yard: Taskyard,
  evaluation: Evaluation,
): Promise<{ outcome: ScriptOutcome; written: Map<string, string> }> {
  const { key, code, signal } = evaluation;
  const keys = new RunKeys(yard.project.store, stepPrefix(evaluation) + digest([key, code]).slice(0, 10));
  const isNew = !(await readStatus(keys));
  const { budget, problem } = await takeAnswer(yard, keys);
  const run = isNew
    ? await start(yard, keys.id, evaluation)
    : await outsideGraph(() => yard.resume(keys.id, { budget, signal }));
  if (typeof run === "string") return { outcome: notRun(run), written: new Map() };

  const { status, error } = await run.wait();
  signal?.throwIfAborted();
  if (status === "paused") await askAboutPause(yard, keys, problem);
  const outcome = await readNote<ScriptOutcome>(keys, "outcome");
  if (!outcome)
    throw new UsageError(
      `Run ${run.id} is ${status}, and its script has not ended. ${error?.message ?? ""}`.trim(),
    );
  const paths = [...(await listWritten(keys)).sizes.keys()];
  const written = await Array.fromAsync(
    paths,
    async (path) => [path, (await readWritten(keys, path))!] as const,
  );
  return { outcome, written: new Map(written) };
}
