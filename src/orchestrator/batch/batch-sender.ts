import { randomBytes } from "node:crypto";
import type { Config } from "../../shared/config/resolve.ts";
import { costCapPause } from "../../shared/gateway/explain.ts";
import { BatchApiError } from "../../shared/model/batch/batch-http.ts";
import {
  type BatchLine,
  type BatchRecord,
  readBatchLines,
  readBatchRecords,
} from "../../shared/store/runs/batches/batch-records.ts";
import type { BatchStore } from "../../shared/store/runs/batches/batch-store.ts";
import { type ParkedRequest, readParkedRequests } from "../../shared/store/runs/batches/parked-tasks.ts";
import { noCounts, spentUsd } from "../../shared/store/runs/counts.ts";
import type { Lease } from "../../shared/store/runs/lease.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import { reserveCost } from "../../shared/store/runs/usage/reservations.ts";
import { PauseError } from "../pause-error.ts";
import { Batch } from "./batch.ts";
import { type BatchTarget, BatchTargets } from "./batch-target.ts";
import { type Plan, planBatch, type WaitingRequest } from "./plan.ts";

/** A reservation for batches outlives any process. */
const RESERVATION = { holder: "batches", laterUsd: 0, lifeMs: 1e12 };
/** With less than this share of a cap left, batches would get so small that each day bought next to nothing. */
const LAST_SHARE = 0.05;
/** How soon to try again to send what could not be. The end of any batch cuts that short. */
const RETRY_MS = { soon: 1000, late: 30_000 };

const hasRequest = (parked: ParkedRequest): parked is WaitingRequest => parked.facts !== null;

/** A run's batches: it sends the parked requests as far as room and money go, and follows each batch to its end. */
export class BatchSender {
  /** Calls to the provider that have failed in a row. */
  failures = 0;
  /** When it is worth calling `send` again, in `performance.now()`. */
  readyAt = 0;
  readonly #lease: Lease;
  readonly #spec: RunSpec;
  readonly #store: BatchStore;
  readonly #targets: BatchTargets;
  readonly #signal: AbortSignal;
  #batches: Batch[] = [];
  #outage: string | undefined;
  #obstacle: string | undefined;

  constructor(job: { lease: Lease; spec: RunSpec; config: Config }, store: BatchStore, signal: AbortSignal) {
    this.#lease = job.lease;
    this.#spec = job.spec;
    this.#store = store;
    this.#signal = signal;
    this.#targets = new BatchTargets(job.spec, job.config, signal);
  }

  get count(): number {
    return this.#batches.length;
  }

  get requestsOut(): number {
    return this.#out.reduce((sum, { lines }) => sum + lines.length, 0);
  }

  /** Why the run waits, if it isn't simply for its batches. */
  get notice(): string | undefined {
    return this.#outage ?? this.#batches.find(({ notice }) => notice)?.notice ?? this.#obstacle;
  }

  get #out(): Batch[] {
    return this.#batches.filter(({ isOut }) => isOut);
  }

  /** Takes over the batches of earlier owners. */
  async load(): Promise<void> {
    const { run } = this.#lease;
    for (const record of await readBatchRecords(run))
      this.#add(record, await readBatchLines(run, record.key), await this.#targets.of(record));
    await this.#reserve();
  }

  pollNow(): void {
    for (const batch of this.#batches) batch.pollNow();
    [this.readyAt, this.#obstacle] = [0, undefined];
  }

  /** Advances the batches that are due. True if any has come back. */
  async poll(areWanted: boolean): Promise<boolean> {
    const before = this.#out.length;
    for (const batch of this.#batches.filter(({ dueAt }) => dueAt <= performance.now())) {
      const { isAccepted } = batch;
      await this.#call(batch, () => batch.advance(areWanted));
      if (!batch.isOut || batch.isAccepted !== isAccepted) this.readyAt = 0;
    }
    if (this.#out.length === before) return false;
    await this.#reserve();
    return true;
  }

  /** Lets the requests that are in no batch go live. */
  async dismiss(): Promise<void> {
    await this.#store.dismiss((await this.#waiting()).map(({ seq }) => seq));
  }

  /** Sends the requests that are in no batch. True if it got through them all. */
  async send(): Promise<boolean> {
    const parked = await this.#waiting();
    await this.#store.dismiss(parked.filter((each) => !hasRequest(each)).map(({ seq }) => seq));
    const groups = Map.groupBy(parked.filter(hasRequest), ({ facts }) => `${facts.role} ${facts.api}`);
    this.#obstacle = undefined;
    const waitsMs: number[] = [];
    for (const waiting of groups.values()) waitsMs.push(await this.#sendGroup(waiting));
    const blocked = waitsMs.filter((ms) => ms > 0);
    this.readyAt = blocked.length > 0 ? performance.now() + Math.min(RETRY_MS.late, ...blocked) : 0;
    return blocked.length === 0;
  }

  close(): Promise<void> {
    return this.#targets.close();
  }

  async #waiting(): Promise<ParkedRequest[]> {
    const out = new Set(this.#out.flatMap(({ lines }) => lines.map(({ seq }) => seq)));
    return (await readParkedRequests(this.#lease.run)).filter(({ seq }) => !out.has(seq));
  }

  /** Returns how long to wait before trying the rest, or 0 if there is none. */
  async #sendGroup(waiting: WaitingRequest[]): Promise<number> {
    const { role, api } = waiting[0]!.facts;
    const target = await this.#targets.of({ role, api });
    const { room, model } = target;
    while (waiting.length > 0) {
      this.#signal.throwIfAborted();
      const queued = this.#out.filter((out) => out.target.room === room);
      const mustWait = queued.some(({ isAccepted }) => room.isFull || (room.isTight && !isAccepted));
      const roomMs = mustWait ? RETRY_MS.late : room.readyAt - performance.now();
      if (roomMs > 0) {
        this.#obstacle = `Waiting for room in the provider's batch queue for model "${model}".`;
        return roomMs;
      }
      const plan = await this.#plan(waiting, target);
      if (!plan || !(await this.#reserve({ role, usd: plan.reservedUsd }))) {
        this.#obstacle = "The cost cap has no room for more batches until those that are out come back.";
        return this.#out.length > 0 ? RETRY_MS.late : RETRY_MS.soon;
      }
      const { lines, bytes, reservedUsd } = plan;
      const key = randomBytes(10).toString("hex");
      const record = { key, role, api, requests: lines.length, bytes, reservedUsd, createdAt: Date.now() };
      if (!(await this.#store.begin(record, lines))) return RETRY_MS.soon;
      const batch = this.#add(record, lines, target);
      try {
        if (!(await this.#call(batch, () => batch.submit()))) {
          room.noteRefused(Infinity);
          return room.readyAt - performance.now();
        }
      } finally {
        if (batch.isGone) await this.#reserve();
      }
      if (batch.isOut) waiting = waiting.slice(lines.length);
    }
    return 0;
  }

  /** `undefined` if it must wait for money. */
  async #plan(waiting: WaitingRequest[], { client, room, price }: BatchTarget): Promise<Plan | undefined> {
    const { budget, counts } = await this.#lease.write({});
    const { maxCostUsd = Infinity } = budget;
    const leftUsd = maxCostUsd - spentUsd(counts);
    const freeUsd = this.#out.reduce((free, { record }) => free - record.reservedUsd, leftUsd);
    const plan = planBatch(waiting, {
      mostRequests: client.mostRequests,
      mostBytes: room.mostBytes,
      freeUsd,
      sharers: this.#spec.input?.rows ?? 0,
      price,
      usage: counts.roles.get(waiting[0]!.facts.role) ?? noCounts(),
    });
    if (!plan.isShortOfMoney || (plan.lines.length > 0 && freeUsd >= maxCostUsd * LAST_SHARE)) return plan;
    if (this.#out.length > 0) return undefined;
    throw new PauseError(costCapPause(maxCostUsd).pause);
  }

  /** States what the batches that are out have reserved, and adds `more` if it fits. */
  async #reserve(more?: { role: string; usd: number }): Promise<boolean> {
    const inFlightUsd = Object.create(null) as Record<string, number>;
    for (const { record } of this.#out)
      inFlightUsd[record.role] = (inFlightUsd[record.role] ?? 0) + record.reservedUsd;
    const estimates = (more ? [more] : []).map(({ role, usd }) => ({
      role,
      isNewTask: false,
      likelyUsd: usd,
      mostUsd: usd,
      ampleUsd: usd,
      laterUsd: 0,
    }));
    this.#lease.signal.throwIfAborted();
    const { grantedUsd } = await reserveCost(this.#lease.run, { ...RESERVATION, inFlightUsd, estimates });
    return grantedUsd.length === estimates.length;
  }

  #add(record: BatchRecord, lines: BatchLine[], target: BatchTarget): Batch {
    const others = (): Batch[] => this.#batches.filter((other) => other !== batch);
    const batch = new Batch(record, lines, { lease: this.#lease, store: this.#store, target, others });
    this.#batches.push(batch);
    return batch;
  }

  /** False after a transient failure of the provider. */
  async #call({ target }: Batch, call: () => Promise<void>): Promise<boolean> {
    try {
      await call();
      [this.failures, this.#outage] = [0, undefined];
      return true;
    } catch (error) {
      if (!(error instanceof BatchApiError)) throw error;
      if (!error.isTransient) throw target.pauseFor(error.failure);
      this.failures++;
      this.#outage = `The batch API of model "${target.model}" is not answering (${target.safe(error.message)}).`;
      return false;
    } finally {
      this.#batches = this.#batches.filter(({ isGone }) => !isGone);
    }
  }
}
