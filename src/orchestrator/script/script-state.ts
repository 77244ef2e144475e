import type { ErrorRecord } from "../../shared/errors.ts";
import type { JsonText } from "../../shared/json.ts";
import type { Entry } from "../../shared/store/runs/script/journal.ts";
import type { Changes } from "../../shared/store/runs/lease.ts";
import { encodeRowError } from "../../shared/store/runs/script/rows.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import type { AttachmentRef } from "../../shared/tasks/attachment.ts";
import type { Command, Delivery, Sandbox } from "../sandbox/protocol.ts";
import { callsFor, type SandboxCall } from "./deliveries.ts";
import { FailureWatch } from "./failure-watch.ts";
import { ReplayMismatchError } from "./mismatch.ts";
import { roomForRows, RowFeed } from "./row-feed.ts";
import { RowTally } from "./row-tally.ts";
import { RowsUnderWay } from "./rows-under-way.ts";
import { TaskLedger } from "./task-ledger.ts";
import { Timers } from "./timers.ts";
import { ToolLedger } from "./tool-ledger.ts";

export type ScriptEnd =
  | { ok: true; value: JsonText; unawaited?: number }
  | { ok: false; error: ErrorRecord; fatal?: true };
export type LogLine = Omit<Extract<Command, { type: "log" }>, "type">;

/** What the script has done since this was last stored. */
interface Effects extends Required<Pick<Changes, "issued" | "results" | "clearResults">> {
  logs: LogLine[];
}

function noEffects(): Effects {
  return {
    issued: Object.create(null) as Record<string, number>,
    results: [],
    clearResults: false,
    logs: [],
  };
}

function hasAttachments(command: Command): boolean {
  return command.type === "task" && command.attachments !== undefined;
}

/**
 * A script in its sandbox, and what it is waiting for. It depends on nothing but the entries delivered so far,
 * and it writes nothing, so the same journal always rebuilds it.
 */
export class ScriptState {
  readonly tasks: TaskLedger;
  readonly tools = new ToolLedger();
  readonly searches = new ToolLedger();
  readonly timers = new Timers();
  readonly feeds = new Map<number, RowFeed>();
  readonly rows = new RowsUnderWay();
  readonly failures = new FailureWatch();
  /** The latest `mapRows` call: the one whose rows are stored. */
  mapping?: { seq: number; tally: RowTally };
  end?: ScriptEnd;
  nextSeq = 0;
  readonly #run: RunKeys;
  readonly #spec: RunSpec;
  readonly #sandbox: Sandbox;
  #firstSeq = 0;
  #effects = noEffects();
  /** Loaded with the first task that has attachments. */
  #identify?: (ref: AttachmentRef) => unknown;

  constructor(run: RunKeys, spec: RunSpec, sandbox: Sandbox) {
    this.#run = run;
    this.#spec = spec;
    this.#sandbox = sandbox;
    this.tasks = new TaskLedger(spec.roles);
  }

  /** Rows have been released, and not yet delivered. */
  get awaitsRows(): boolean {
    return this.feeds.values().some((feed) => feed.releasing);
  }

  takeEffects(): Effects {
    const effects = this.#effects;
    this.#effects = noEffects();
    return effects;
  }

  async start(script: Omit<Extract<Delivery, { type: "script" }>, "type">): Promise<void> {
    this.nextSeq = this.#firstSeq = script.firstSeq;
    const commands = await this.#sandbox.deliver([
      { ...script, type: "script", format: this.#spec.createdInFormat },
    ]);
    if (commands.some(hasAttachments)) await this.#prepareAttachments();
    for (const command of commands) this.#apply(command);
  }

  async deliver(entries: Entry[]): Promise<void> {
    for await (const calls of callsFor(this.#run, this.#spec, entries, this.#firstSeq)) {
      if (!this.end) await this.#makeCalls(calls);
    }
  }

  /** All are sent at once, so that the sandbox computes while the commands of earlier ones are taken in. */
  async #makeCalls(calls: SandboxCall[]): Promise<void> {
    const replies = calls.map(({ deliveries }) => this.#sandbox.deliver(deliveries));
    void Promise.allSettled(replies);
    for (const [index, call] of calls.entries()) {
      const commands = await replies[index]!;
      if (commands.some(hasAttachments)) await this.#prepareAttachments();
      if (call.deliveries[0]?.type === "rows") this.#noteRows(call.deliveries[0], commands);
      // Tasks are settled first where they can be, so that what follows is seen to carry a row on.
      const { known = [], later = [] } = Object.groupBy(call.outcomes, ({ seq }) =>
        this.tasks.has(seq) ? "known" : "later",
      );
      for (const outcome of known) this.#settle(outcome);
      for (const command of commands) this.#apply(command);
      for (const outcome of later) this.#settle(outcome);
      for (const command of commands) this.#judgeRow(command);
      if (this.end) return;
    }
  }

  async #prepareAttachments(): Promise<void> {
    if (this.#identify) return;
    const { attachmentIdentifier } = await import("../../shared/workspace/attachments.ts");
    this.#identify = await attachmentIdentifier(this.#run, this.#spec);
  }

  /** One entry may answer a call that an earlier one led to, so it is checked afterwards, before any effect is stored. */
  #settle(entry: Entry): void {
    const { kind, seq, mark, payload } = entry;
    if (this.tasks.has(seq)) this.tasks.distilling?.noteOutcome(this.tasks.roleOf(seq), entry);
    if (this.tasks.has(seq)) this.#noteAnswer(seq, kind, payload);
    if (kind === "timer" && !this.tasks.has(seq)) this.timers.clear(seq);
    else if (
      !this.tasks.settle(seq, mark) &&
      !this.tools.settle(seq, mark) &&
      !this.searches.settle(seq, mark) &&
      !this.#diedBefore(seq)
    )
      throw new ReplayMismatchError(this.#run.id, seq);
  }

  #noteAnswer(seq: number, kind: Entry["kind"], payload: JsonText): void {
    for (const feed of this.feeds.values()) feed.noteAnswered(payload.length, this.tasks.rowOf(seq));
    const [row, isPaid] = [this.tasks.rowOf(seq), kind !== "reused" && kind !== "distilled"];
    if (row !== undefined || this.rows.size > 0) this.rows.noteAnswer(row, isPaid);
    else if (isPaid)
      this.failures.note("tasks", kind === "failed" ? (JSON.parse(payload) as ErrorRecord) : undefined);
  }

  #judgeRow(command: Command): void {
    if ((command.type === "rowValue" || command.type === "rowError") && this.rows.finish(command.index))
      this.failures.note("rows", command.type === "rowError" ? command.error : undefined);
  }

  #noteRows({ seq, start, rows }: Extract<Delivery, { type: "rows" }>, commands: Command[]): void {
    const rolesAsked = commands.flatMap((command) => (command.type === "task" ? command.role : []));
    const ended = commands.filter(({ type }) => type === "rowValue" || type === "rowError");
    if (!this.feeds.get(seq)?.noteDelivered(start, rows, rolesAsked, ended.length))
      throw new ReplayMismatchError(this.#run.id, seq);
    if (this.feeds.get(seq)!.mapsRows) this.rows.start(start, rows.length);
  }

  /** A script that hits the time or memory limit on replay makes fewer calls than its journal holds. That is no mismatch. */
  #diedBefore(seq: number): boolean {
    return this.end?.ok === false && this.end.fatal === true && seq >= this.nextSeq;
  }

  #apply(command: Command): void {
    if ("seq" in command) this.nextSeq = Math.max(this.nextSeq, command.seq + 1);
    switch (command.type) {
      case "task":
        this.tasks.issue(
          command,
          command.row !== undefined && !this.rows.hasAnswer(command.row),
          command.attachments?.map(this.#identify!),
        );
        for (const feed of this.feeds.values()) feed.noteAsked(command.row, command.description.length);
        this.#effects.issued[command.role] = (this.#effects.issued[command.role] ?? 0) + 1;
        break;
      case "timer":
        this.timers.set(command.seq, command.dueMs);
        break;
      case "clearTimer":
        this.timers.clear(command.seq);
        break;
      case "readRows":
        this.#addFeed(command.seq, Number.POSITIVE_INFINITY);
        break;
      case "mapRows":
        this.#addFeed(command.seq, roomForRows(this.#spec.interpreter.memoryLimitBytes, this.#spec.batch));
        this.mapping = { seq: command.seq, tally: new RowTally() };
        Object.assign(this.#effects, { clearResults: true, results: [] });
        break;
      case "rowValue":
      case "rowError":
        this.#finishRow(command);
        break;
      case "log":
        this.#effects.logs.push({ level: command.level, text: command.text });
        break;
      case "returned":
        this.end = { ok: true, value: command.value, unawaited: command.unawaited };
        break;
      case "threw":
        this.end = { ok: false, error: command.error, fatal: command.fatal };
        break;
      case "search":
        this.searches.issue(command);
        break;
      case "tool":
        this.tools.issue(command);
    }
  }

  #addFeed(seq: number, roomBytes: number): void {
    this.feeds.set(seq, new RowFeed(seq, this.#spec.input!, roomBytes, this.#spec.batch));
  }

  #finishRow(command: Extract<Command, { type: "rowValue" | "rowError" }>): void {
    this.feeds.get(command.seq)?.noteFinished(command.index);
    if (command.seq !== this.mapping?.seq) return;
    if (command.type === "rowValue") this.mapping.tally.succeed();
    else this.mapping.tally.fail(command.index, command.error);
    this.#effects.results.push([
      command.index,
      command.type === "rowValue" ? command.value : encodeRowError(command.error),
    ]);
  }
}
