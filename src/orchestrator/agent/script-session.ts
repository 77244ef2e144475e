import type { ErrorRecord } from "../../shared/errors.ts";
import { mutex } from "../../shared/mutex.ts";
import { taskTotals, totalsSince } from "../../shared/store/runs/counts.ts";
import { readLastEntryId } from "../../shared/store/runs/script/journal.ts";
import { offerWithinRun } from "../../shared/store/runs/tasks/reuse.ts";
import { readState } from "../../shared/store/runs/run-state.ts";
import {
  type EndedScript,
  hasEnded,
  type ScriptEnding,
  scriptFields,
  type ScriptRecord,
} from "../../shared/store/runs/script/script-records.ts";
import { type Ownership, sandboxSettingsOf } from "../ownership.ts";
import { checkScript, ScriptError } from "../sandbox/compile.ts";
import type { Sandbox } from "../sandbox/protocol.ts";
import { driveScript } from "../script/script-driver.ts";
import { scriptSearches } from "../script/script-searches.ts";
import type { ScriptEnd } from "../script/script-state.ts";
import { scriptTools } from "../script/script-tools.ts";
import { ScriptWatch } from "./script-watch.ts";
import { seedOf, type Variables } from "./variables.ts";

export type ScriptRequest = Pick<ScriptRecord, "key" | "kind" | "code">;

export function delegation(description: string, subagentType: string): string {
  return `await task(${JSON.stringify({ description, subagentType }, undefined, 2)});`;
}

/** What is sure to go wrong with a script, if anything. */
export function syntaxErrorOf(code: string, roles: string[] | null): ErrorRecord | undefined {
  try {
    checkScript(code, roles);
    return undefined;
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    return { name: "SyntaxError", message: error.problem, line: error.line, column: error.column };
  }
}

/**
 * The main agent's scripts in one run. They run one at a time, each a segment of the journal, and only the last
 * record can be without an ending. Asking again under a key attaches to that script, or returns how it ended.
 */
export class ScriptSession {
  readonly records: ScriptRecord[];
  readonly #ownership: Ownership;
  readonly #variables: Variables;
  readonly #mutex = mutex();

  constructor(ownership: Ownership, records: ScriptRecord[], variables: Variables) {
    this.#ownership = ownership;
    this.records = records;
    this.#variables = variables;
  }

  /** Resolves to `undefined` if the run stops first. */
  run(request: ScriptRequest): Promise<EndedScript | undefined> {
    return this.#mutex(async () => {
      const last = this.records.at(-1);
      if (last && !last.ending && !(await this.#drive(last))) return undefined;
      const known = this.records.filter(hasEnded).find(({ key }) => key === request.key);
      return known ?? (await this.#begin(request));
    });
  }

  async #begin(request: ScriptRequest): Promise<EndedScript | undefined> {
    const { lease, onScript } = this.#ownership;
    const { status, nowMs, counts } = await lease.write({});
    if (status !== "running") return undefined;
    const record: ScriptRecord = {
      ...request,
      number: this.records.length + 1,
      firstSeq: this.records.at(-1)?.ending!.nextSeq ?? 0,
      afterId: await readLastEntryId(lease.run),
      timeMs: nowMs,
      tasksBefore: taskTotals(counts),
      lostVariables: request.kind === "script" && (await this.#variables.sandboxAfter(this.records)).lost,
    };
    await this.#store(record);
    onScript?.(record);
    return this.#drive(record);
  }

  async #drive(record: ScriptRecord): Promise<EndedScript | undefined> {
    const { lease, spec, onLog } = this.#ownership;
    const roles = record.kind === "task" ? spec.roles.map(({ name }) => name) : sandboxSettingsOf(spec).roles;
    const sandbox = await this.#sandboxFor(record, roles);
    const watch = new ScriptWatch(sandbox, record.firstSeq, spec.interpreter.maxResultChars);
    const syntaxError = syntaxErrorOf(record.code, roles);
    const segment = { ...record, seed: seedOf(spec.uid, record) };
    const end: ScriptEnd | undefined = syntaxError
      ? { ok: false, error: syntaxError }
      : await driveScript({
          config: this.#ownership.config,
          lease,
          spec,
          segment,
          onLog,
          sandbox: watch,
          callTool: scriptTools(this.#ownership),
          answerSearches: scriptSearches(this.#ownership),
        });

    const variables = end && !syntaxError ? this.#fateOfVariables(record, end, watch) : "undone";
    if (record.kind === "task") sandbox.dispose();
    else if (variables !== "kept" && !syntaxError) this.#variables.discard();
    if (!end) return undefined;
    const ending = {
      ...(await this.#settle(record, end, watch)),
      variables,
      refused: syntaxError !== undefined,
    };
    return this.#store({ ...record, ending });
  }

  async #sandboxFor({ kind }: ScriptRecord, roles: string[] | null): Promise<Sandbox> {
    if (kind === "script") return (await this.#variables.sandboxAfter(this.records)).sandbox;
    return this.#ownership.openSandbox({ ...sandboxSettingsOf(this.#ownership.spec), roles });
  }

  #fateOfVariables({ kind }: ScriptRecord, end: ScriptEnd, watch: ScriptWatch): ScriptEnding["variables"] {
    const { mode, maxSnapshotBytes, memoryLimitBytes } = this.#ownership.spec.interpreter;
    if (kind === "task" || mode === "call" || (!end.ok && end.fatal)) return "undone";
    const bytes = this.#variables.historyBytes(this.records) + watch.historyBytes;
    return bytes > (maxSnapshotBytes ?? memoryLimitBytes) ? "dropped" : "kept";
  }

  /** Withdraws what the script left open, counts, and offers its answers to whatever script corrects it. */
  async #settle(
    { firstSeq, tasksBefore }: ScriptRecord,
    end: ScriptEnd,
    { nextSeq, readInput, mappedRows, historyBytes, console }: ScriptWatch,
  ): Promise<Omit<ScriptEnding, "variables" | "refused">> {
    const { lease, spec } = this.#ownership;
    const { run } = lease;
    const { withdrawn, counts } = await lease.write({ withdraw: true });
    await run.store.queues.remove(run.id, spec, withdrawn);
    const tasks = totalsSince(tasksBefore, taskTotals(counts));
    const rows = mappedRows ? (await readState(run)).rows : null;
    const rowsUndone = rows !== null && rows.succeeded < spec.input!.rows;
    const offered = !end.ok || rowsUndone || tasks.failed + tasks.cancelled > 0;
    if (offered) await offerWithinRun(run, firstSeq, nextSeq);
    const lastId = await readLastEntryId(run);
    return { end, nextSeq, lastId, tasks, rows, readInput, console, historyBytes, offered };
  }

  async #store<Stored extends ScriptRecord>(record: Stored): Promise<Stored> {
    await this.#ownership.lease.write({ fields: scriptFields(record) });
    this.records[record.number - 1] = record;
    return record;
  }
}
