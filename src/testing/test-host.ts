import type { Command, Delivery, Sandbox } from "../orchestrator/sandbox/protocol.ts";
import type { ErrorRecord } from "../shared/errors.ts";
import type { Json } from "../shared/json.ts";
import { FORMAT } from "../shared/store/runs/run-spec.ts";
import { type Answer, answerTask, answerTool, testTaskOf } from "./answers.ts";
import type { TestOptions, TestTask } from "./options.ts";
import type { TestInput } from "./test-input.ts";
import { type AnswerSearch, testSearch } from "./test-search.ts";

/** A row of `mapRows`. One that the script left unfinished has neither a result nor an error. */
export interface TestRow {
  /** From 1. */
  row: number;
  input: Json;
  result?: Json;
  error?: ErrorRecord;
}

export interface TestRun {
  /** The script's own. */
  result: Json;
  rows: TestRow[];
  /** In the order of the calls. */
  tasks: TestTask[];
  /** The console's lines. */
  logs: string[];
}

type End = Extract<Command, { type: "returned" | "threw" }>;

const ROWS_AT_ONCE = 256;
const LONGEST_WAIT_MS = 60_000;

/** Stands where the script driver does, with a queue in memory for a journal. */
export class TestHost {
  readonly run: TestRun = { result: null, rows: [], tasks: [], logs: [] };
  readonly #sandbox: Sandbox;
  readonly #options: TestOptions;
  readonly #rows: string[];
  readonly #search: AnswerSearch;
  readonly #ready: Delivery[] = [];
  /** When each is due, by its number. */
  readonly #timers = new Map<number, number>();
  /** How many rows each `mapRows` call has been given. */
  readonly #feeds = new Map<number, number>();
  #latestFeed?: number;
  /** What ends the test, such as an assertion that failed in its `task` function. */
  #failure?: Error;
  #unanswered = 0;
  #skippedMs = 0;
  #wake = (): void => {};

  constructor(
    sandbox: Sandbox,
    options: TestOptions,
    input: TestInput | undefined,
    memoryLimitBytes: number,
  ) {
    this.#sandbox = sandbox;
    this.#options = options;
    this.#rows = input?.rows ?? [];
    this.#search = testSearch(input, memoryLimitBytes);
  }

  get #nowMs(): number {
    return Date.now() + this.#skippedMs;
  }

  async drive(code: string): Promise<End> {
    this.#ready.push({
      type: "script",
      timeMs: this.#nowMs,
      code,
      seed: "test",
      firstSeq: 0,
      format: FORMAT,
    });
    for (;;) {
      for (const command of await this.#sandbox.deliver(this.#ready.splice(0))) {
        if (command.type === "returned") this.run.result = JSON.parse(command.value) as Json;
        if (command.type === "returned" || command.type === "threw") return command;
        this.#apply(command);
      }
      while (this.#ready.length === 0 && !this.#failure) await this.#wait();
      if (this.#failure) throw this.#failure;
    }
  }

  /** While nothing but timers is outstanding, the clock jumps to the next one. */
  async #wait(): Promise<void> {
    const [seq, dueMs] = this.#timers
      .entries()
      .reduce((first, each) => (each[1] < first[1] ? each : first), [-1, Infinity]);
    if (this.#unanswered === 0 && seq >= 0) this.#skippedMs += Math.max(0, dueMs - this.#nowMs);
    if (dueMs <= this.#nowMs) {
      this.#timers.delete(seq);
      this.#ready.push({ type: "resolve", timeMs: this.#nowMs, seq, value: "null" });
      return;
    }
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, Math.min(dueMs - this.#nowMs, LONGEST_WAIT_MS));
    this.#wake = resolve;
    await promise;
    clearTimeout(timer);
  }

  #apply(command: Exclude<Command, End>): void {
    switch (command.type) {
      case "task":
        this.run.tasks.push(testTaskOf(command));
        return void this.#settle(command.seq, answerTask(command, this.#options));
      case "tool":
        return void this.#settle(command.seq, answerTool(command, this.#options));
      case "search":
        return void this.#settle(command.seq, this.#search(command));
      case "timer":
        return void this.#timers.set(command.seq, command.dueMs);
      case "clearTimer":
        return void this.#timers.delete(command.seq);
      case "log":
        return void this.run.logs.push(command.text);
      case "readRows":
        return this.#give(command.seq, 0, this.#rows.length);
      case "mapRows":
        this.#latestFeed = command.seq;
        this.#feeds.set(command.seq, ROWS_AT_ONCE);
        this.run.rows = this.#rows.map((row, index) => ({ row: index + 1, input: JSON.parse(row) as Json }));
        return this.#give(command.seq, 0, ROWS_AT_ONCE);
      default:
        return this.#finishRow(command);
    }
  }

  async #settle(seq: number, answering: Promise<Answer>): Promise<void> {
    this.#unanswered++;
    try {
      const answer = await answering;
      this.#ready.push({ ...answer, seq, timeMs: this.#nowMs });
    } catch (error) {
      this.#failure ??= error as Error;
    }
    this.#unanswered--;
    this.#wake();
  }

  #give(seq: number, start: number, count: number): void {
    const rows = this.#rows.slice(start, start + count);
    this.#ready.push({
      type: "rows",
      timeMs: this.#nowMs,
      seq,
      start,
      rows,
      last: start + count >= this.#rows.length,
    });
  }

  /** Each row that ends lets another start. */
  #finishRow(command: Extract<Command, { type: "rowValue" | "rowError" }>): void {
    const next = this.#feeds.get(command.seq)!;
    if (next < this.#rows.length) this.#give(command.seq, next, 1);
    this.#feeds.set(command.seq, next + 1);
    if (command.seq !== this.#latestFeed) return;
    const row = this.run.rows[command.index]!;
    if (command.type === "rowValue") row.result = JSON.parse(command.value) as Json;
    else row.error = command.error;
  }
}
