import { randomInt } from "node:crypto";
import type { Budget } from "../../config/schema.ts";
import { wellFormedJson } from "../../json.ts";
import type { Pause } from "../../tasks/outcome.ts";
import { pairsOf } from "../../redis/connection.ts";
import { type Counts, decodeCounts } from "./counts.ts";
import { luaScript } from "../../redis/lua-script.ts";
import { decodeOpenTasks, encodeRequest, type TaskRef, type TaskRequest } from "./tasks/open-tasks.ts";
import type { RunKeys } from "./run-keys.ts";
import { FORMAT } from "./run-spec.ts";
import type { RunStatus } from "./run-state.ts";

const ACQUIRE_SCRIPT = luaScript(import.meta, "acquire");
const ADVANCE_SCRIPT = luaScript(import.meta, "advance");

export const LEASE_MS = 6000;
const RENEW_MS = 1000;

/** Another process owns the run now, or Redis lost writes. What this process holds in memory is stale. */
export class SupersededError extends Error {
  override name = "SupersededError";
}

/** One atomic write of a run's owner. */
export interface Changes {
  /** The last journal entry that the script has seen, which must still be there. */
  seen?: string;
  /** Of the run's state. Setting `status` finishes the run. */
  fields?: Record<string, string | number>;
  /** More tasks asked for, by role. */
  issued?: Record<string, number>;
  /** More to count against `maxTasks`. */
  charged?: number;
  /** One with an `answer` is closed with it, as distilled, unless there is one to reuse. */
  tasks?: (TaskRef & TaskRequest & { answer?: string })[];
  /** Fields of the run's `guesses`. */
  guesses?: [field: string, value: string][];
  /** With `guesses`, by role: what an answer of the model cost in earlier runs. */
  answerUsd?: Record<string, number>;
  clearResults?: boolean;
  results?: [index: number, stored: string][];
  entries?: string[];
  pause?: Pause;
  /** The checkpoints of an agent that the owner drives. */
  checkpoints?: { name: string; text: string };
  /** Cancels every task that has no outcome. */
  withdraw?: boolean;
}

/** The run as it was just after a write. */
export interface RunView {
  nowMs: number;
  status: RunStatus;
  budget: Budget;
  counts: Counts;
  /** Those of the written tasks that weren't reused or distilled. */
  opened: TaskRef[];
  withdrawn: TaskRef[];
}

type AdvanceReply = "superseded" | [number, RunStatus, string, string[], string, string[]];

/** The right to drive a run. It renews itself, and Redis checks it on every write. */
export class Lease {
  readonly run: RunKeys;
  readonly owner: string;
  readonly #ended = new AbortController();
  readonly #renewal = setInterval(() => this.#renew(), RENEW_MS);
  #writes: number;
  #unanswered = 0;
  #lastWrite: Promise<unknown> = Promise.resolve();

  static async acquire(run: RunKeys, owner: string): Promise<Lease | { heldBy: string } | "stopped"> {
    // Write numbers start at random, so that Redis never mistakes this lease for an earlier one of the same owner.
    const writes = randomInt(2 ** 40);
    const holder = await run.script<string | null>(ACQUIRE_SCRIPT, [owner, LEASE_MS, writes, FORMAT]);
    if (holder === null) return "stopped";
    return holder === owner ? new Lease(run, owner, writes) : { heldBy: holder };
  }

  private constructor(run: RunKeys, owner: string, writes: number) {
    this.#writes = writes;
    this.run = run;
    this.owner = owner;
  }

  /** Aborts when the lease is lost or released, or the run is cancelled. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  write(changes: Changes): Promise<RunView> {
    return this.#enqueue(changes, LEASE_MS);
  }

  /** Makes a last write, after which another owner can take the run at once. */
  async release(changes: Changes = {}): Promise<RunView> {
    try {
      return await this.#enqueue(changes, 0);
    } finally {
      this.abandon();
    }
  }

  abandon(): void {
    clearInterval(this.#renewal);
    this.#ended.abort(new SupersededError());
  }

  #renew(): void {
    if (this.#unanswered === 0) this.write({}).catch(() => this.abandon());
  }

  /** One write at a time, since Redis detects a resent or a lost one by its number. */
  #enqueue(changes: Changes, leaseMs: number): Promise<RunView> {
    this.#unanswered++;
    const written = this.#lastWrite
      .then(() => this.#send(changes, leaseMs))
      .finally(() => this.#unanswered--);
    this.#lastWrite = written.catch(() => {});
    return written;
  }

  async #send(changes: Changes, leaseMs: number): Promise<RunView> {
    this.signal.throwIfAborted();
    const { tasks = [], results = [], entries = [], fields = {}, issued = {}, ...rest } = changes;
    const sizes = { taskCount: tasks.length, resultCount: results.length, entryCount: entries.length };
    const answers = rest.guesses && tasks.map(({ answer = "" }) => answer);
    const header = {
      ...rest,
      ...sizes,
      answers,
      fields,
      issued,
      owner: this.owner,
      number: ++this.#writes,
      leaseMs,
    };
    const reply = await this.run.script<AdvanceReply>(ADVANCE_SCRIPT, [
      wellFormedJson(header),
      ...tasks.flatMap((task) => [task.seq, task.fingerprint, task.role, encodeRequest(task)]),
      ...results.flat(),
      ...entries,
    ]);
    if (reply === "superseded" || reply[1] === "cancelled") {
      this.abandon();
      throw new SupersededError();
    }
    const [nowMs, status, budget, counts, stillOpen, withdrawn] = reply;
    return {
      nowMs,
      status,
      budget: JSON.parse(budget) as Budget,
      counts: decodeCounts(pairsOf(counts)),
      opened: tasks.filter((_, index) => stillOpen[index] === "1"),
      withdrawn: decodeOpenTasks(pairsOf(withdrawn)),
    };
  }
}
