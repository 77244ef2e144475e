import { chunksOf } from "../../shared/chunks.ts";
import type { RemoteBatch, RequestLine } from "../../shared/model/batch/batch-api.ts";
import { BatchApiError, hasStatus } from "../../shared/model/batch/batch-http.ts";
import type { BatchLine, BatchRecord } from "../../shared/store/runs/batches/batch-records.ts";
import type { Answer, BatchStore } from "../../shared/store/runs/batches/batch-store.ts";
import { readBodies } from "../../shared/store/runs/batches/parked-tasks.ts";
import type { Lease } from "../../shared/store/runs/lease.ts";
import type { BatchTarget } from "./batch-target.ts";
import { collect, customIdOf } from "./collect.ts";

export const TIMING = {
  firstPollMs: 1000,
  mostPollMs: 60_000,
  /** How long a batch may take to be listed after its creation was asked for, and how much longer for its size. */
  listedMs: 15_000,
  listedMsPerMegabyte: 500,
};
const POLL_GROWTH = 1.25;
const BODY_PAGE = { lines: 500, chars: 4_000_000 };

export interface BatchParts {
  lease: Lease;
  store: BatchStore;
  target: BatchTarget;
  /** The run's other batches. */
  others(): Batch[];
}

/**
 * One batch, from its stored intent until it is deleted at the provider. Its record says how far it has come:
 *
 * 1. Only the intent: nothing is paid for, and whoever finds it so discards it.
 * 2. `maybeCreated`: it must be looked for at the provider, and is discarded only once it surely isn't there.
 * 3. `id`: it is polled, and its results are stored. Storing them again changes nothing.
 * 4. `isRead`: it is deleted at the provider, and forgotten.
 *
 * Its requests stay parked until each has a reply, so those of a batch that comes to nothing simply wait for another.
 */
export class Batch {
  readonly record: BatchRecord;
  readonly lines: BatchLine[];
  readonly target: BatchTarget;
  /** When to call `advance` next, in `performance.now()`. */
  dueAt = 0;
  isGone = false;
  /** The provider has found room for it. */
  isAccepted = false;
  /** What the user should know while it waits. */
  notice: string | undefined;
  readonly #parts: BatchParts;
  readonly #foreign = new Set<string>();
  #pollMs = TIMING.firstPollMs;
  #missingSince: number | undefined;

  constructor(record: BatchRecord, lines: BatchLine[], parts: BatchParts) {
    this.record = record;
    this.lines = lines;
    this.target = parts.target;
    this.#parts = parts;
  }

  /** Its requests are at the provider, or may be. */
  get isOut(): boolean {
    return !this.isGone && !this.record.isRead;
  }

  async submit(): Promise<void> {
    const { lease } = this.#parts;
    try {
      const upload = await this.target.client.upload(this.record.key, this.#requestLines());
      await this.#save({ fileId: upload.fileId, maybeCreated: true });
      // Only the loss of the lease cuts this short, since a batch whose id never came has to be looked for.
      await this.#note(await upload.create(lease.signal));
      this.#pollLater();
    } catch (error) {
      if (!(error instanceof BatchApiError)) throw error;
      const isRefused = error.status >= 400 && error.status < 500 && error.status !== 408;
      if (!isRefused) throw error;
      await this.#save({ maybeCreated: undefined });
      await this.#discard();
      if (!error.isQueueFull) throw error;
      this.target.room.noteRefused(this.record.bytes);
    }
  }

  /** Looks how it stands, and does what follows. Unless it `isWanted`, it is cancelled at the provider. */
  async advance(isWanted: boolean): Promise<void> {
    const { record, target } = this;
    this.#pollLater();
    if (!record.maybeCreated) return this.#discard();
    try {
      const remote = record.id === undefined ? await this.#find() : await target.client.get(record.id);
      if (!remote) return;
      if (!record.isRead) await this.#note(remote);
      const isUnderWay = remote.phase === "validating" || remote.phase === "running";
      if (isUnderWay && !isWanted) await this.#cancel(remote);
      else if (!isUnderWay && remote.phase !== "cancelling") await this.#finish(remote, isWanted);
    } catch (error) {
      // A batch that is wanted may only seem to be gone, under another account's key.
      if (!hasStatus(error, 404) || (isWanted && !record.isRead)) throw error;
      await this.#forget();
    }
  }

  /** For a batch that has just become unwanted. */
  pollNow(): void {
    [this.dueAt, this.#pollMs] = [0, TIMING.firstPollMs];
  }

  #pollLater(): void {
    this.dueAt = performance.now() + this.#pollMs;
    this.#pollMs = Math.min(TIMING.mostPollMs, this.#pollMs * POLL_GROWTH);
  }

  async *#requestLines(): AsyncIterable<RequestLine[]> {
    const { lines, record, target } = this;
    const size = Math.min(BODY_PAGE.lines, Math.ceil((BODY_PAGE.chars * lines.length) / record.bytes));
    for (const page of chunksOf(lines, size)) {
      const bodies = await readBodies(
        this.#parts.lease.run,
        page.map(({ seq }) => seq),
      );
      if (bodies.includes(null)) throw new BatchApiError(0, "a task ended while its batch was being made");
      yield page.map((line, index) => ({
        customId: customIdOf(record.key, line),
        body: target.client.bodyFor(bodies[index]!, line.outputLimit),
      }));
    }
  }

  /** The provider may still be at work on the call that created it, so it has some time to turn up. */
  async #find(): Promise<RemoteBatch | undefined> {
    const { record } = this;
    const { client, model } = this.target;
    for (const other of this.#parts.others()) if (other.record.id) this.#foreign.add(other.record.id);
    this.#missingSince ??= performance.now();
    const graceMs = TIMING.listedMs + (TIMING.listedMsPerMegabyte * record.bytes) / 1e6;
    const isOverdue = performance.now() - this.#missingSince > graceMs;
    let found = await client.find(record, this.#foreign);
    if (!found && isOverdue) {
      // With its file gone, not even a former owner that wakes up can create it.
      await client.discard(record);
      found = await client.find(record, this.#foreign);
      if (!found) await this.#forget();
    }
    this.notice =
      found === "unproven"
        ? `A batch for model "${model}" may have been created just as the run was cut short. Only its results can tell, so the run waits for them.`
        : undefined;
    return found === "unproven" ? undefined : found;
  }

  async #note({ id, status, finished, phase }: RemoteBatch): Promise<void> {
    const { record } = this;
    if (!this.isAccepted && (phase === "running" || phase === "ended")) {
      this.isAccepted = true;
      this.target.room.noteAccepted();
    }
    if (id !== record.id || status !== record.status || finished !== record.finished)
      await this.#save({ id, status, finished });
  }

  async #cancel({ id }: RemoteBatch): Promise<void> {
    // It may have ended meanwhile, or be too near its end.
    await this.target.client.cancel(id).catch((error: unknown) => {
      if (!hasStatus(error, 400, 409)) throw error;
    });
  }

  async #finish(remote: RemoteBatch, isWanted: boolean): Promise<void> {
    const { record, target } = this;
    let failure;
    if (!record.isRead) {
      failure = await collect(record.key, this.lines, remote, target, (answers) => this.#store(answers));
      await this.#save({ isRead: true });
      if (remote.phase === "queueFull") target.room.noteRefused(record.bytes);
      else target.room.noteEnded();
      if (remote.phase === "failed" || remote.phase === "cancelled") {
        const detail = `${remote.id} is ${remote.phase}${remote.detail ? `: ${remote.detail}` : ""}`;
        failure ??= { scope: "config", detail } as const;
      }
    }
    // A pause must not be lost to a failed deletion, nor wait for one.
    const removal = this.#deleteAtProvider(() => target.client.remove(remote));
    if (!failure || !isWanted) return removal;
    await removal.catch(() => {});
    throw target.pauseFor(failure);
  }

  async #store(answers: Answer[]): Promise<void> {
    const { lease, store } = this.#parts;
    const source = { role: this.record.role, simulated: false };
    for (const { reply } of await store.answer(source.role, answers)) {
      const outcome = reply.status < 300 ? "ok" : "error";
      lease.run.store.tally.recordRequest(source, { model: this.target.model, outcome, usage: reply.usage });
    }
  }

  #discard(): Promise<void> {
    return this.#deleteAtProvider(() => this.target.client.discard(this.record));
  }

  /** A key that may not delete is no reason to stop the run. */
  async #deleteAtProvider(remove: () => Promise<void>): Promise<void> {
    try {
      await remove();
    } catch (error) {
      if (!(error instanceof BatchApiError) || error.isTransient) throw error;
      const { id, key } = this.record;
      this.#parts.lease.run.store.notify(
        `The files of batch ${id ?? key} could not be deleted at the provider (${this.target.safe(error.message)}).`,
      );
    }
    await this.#forget();
  }

  async #save(changes: Partial<BatchRecord>): Promise<void> {
    await this.#parts.store.save({ ...this.record, ...changes });
    Object.assign(this.record, changes);
  }

  async #forget(): Promise<void> {
    await this.#parts.store.forget(this.record);
    this.isGone = true;
  }
}
