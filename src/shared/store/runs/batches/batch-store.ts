import { chunksOf } from "../../../chunks.ts";
import { pairsOf } from "../../../redis/connection.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import type { Argument } from "../../store.ts";
import { type Lease, SupersededError } from "../lease.ts";
import { decodeOpenTasks, type TaskRef } from "../tasks/open-tasks.ts";
import type { BatchLine, BatchRecord } from "./batch-records.ts";
import { type BatchMode, modeOf, type StoredReply } from "./parked-tasks.ts";

const BATCHES_SCRIPT = luaScript(import.meta, "batches");
const SEQS_PER_WRITE = 2000;

/** How a batch run's open tasks stand. */
export interface Standing {
  mode: BatchMode;
  isCancelling: boolean;
  open: number;
  /** Those with a request that has no reply yet, in a batch or not. */
  parked: number;
  /** Those that are on a worker or on their way to one. */
  awake: number;
  /** Those that have had a reply. */
  replied: number;
}

export interface Answer {
  line: BatchLine;
  reply: StoredReply;
  /** What it would have cost more live. */
  savedUsd: number;
}

type WakeReply = [string[], (string | null)[], number, number, number, number];

/** The owner's writes about batches. Each throws a `SupersededError` if the run has another owner, or has ended. */
export class BatchStore {
  readonly #lease: Lease;

  constructor(lease: Lease) {
    this.#lease = lease;
  }

  /** Stores the intent to create a batch. False if the run is being wound up. */
  async begin(record: BatchRecord, lines: BatchLine[]): Promise<boolean> {
    return (await this.#order("save", [record.key, JSON.stringify(record), JSON.stringify(lines)])) === 1;
  }

  async save(record: BatchRecord): Promise<void> {
    await this.#order("save", [record.key, JSON.stringify(record)]);
  }

  async forget({ key }: BatchRecord): Promise<void> {
    await this.#order("forget", [key]);
  }

  /** Returns those that weren't stored before. */
  async answer(role: string, answers: Answer[]): Promise<Answer[]> {
    const values = answers.flatMap(({ line, reply, savedUsd }) => [
      line.seq,
      line.turn,
      JSON.stringify(reply),
      JSON.stringify({ ...reply.usage, batchSavedUsd: savedUsd }),
    ]);
    const stored = await this.#order<string>("answer", [role, ...values]);
    return answers.filter((_, index) => stored[index] === "1");
  }

  /** Lets parked tasks go on without a reply. */
  async dismiss(seqs: number[]): Promise<void> {
    for (const some of chunksOf(seqs, SEQS_PER_WRITE)) await this.#order("dismiss", some);
  }

  /** Wakes tasks that have their reply, until `most` are awake. The woken need jobs. */
  async wake(most: number): Promise<Standing & { woken: TaskRef[] }> {
    const [woken, fields, open, parked, awake, replied] = await this.#order<WakeReply>("wake", [most]);
    const [mode, isCancelling] = [modeOf(fields), fields[1] === "cancel"];
    return { woken: decodeOpenTasks(pairsOf(woken)), mode, isCancelling, open, parked, awake, replied };
  }

  async setScriptEnded(hasEnded: boolean): Promise<void> {
    await this.#order("stop", [hasEnded ? "script" : ""]);
  }

  async #order<Reply>(action: string, values: Argument[]): Promise<Reply> {
    const lease = this.#lease;
    lease.signal.throwIfAborted();
    const reply = await lease.run.script<Reply | "superseded">(BATCHES_SCRIPT, [
      lease.owner,
      action,
      ...values,
    ]);
    if (reply !== "superseded") return reply;
    lease.abandon();
    throw new SupersededError();
  }
}
