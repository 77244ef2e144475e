import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { Batcher } from "../../shared/batcher.ts";
import { messageOf } from "../../shared/errors.ts";
import { repeat } from "../../shared/repeat.ts";
import { heartbeat, HEARTBEAT_MS, leave } from "../../shared/store/fleet/members.ts";
import { listUnfinishedRunIds } from "../../shared/store/runs/run-index.ts";
import { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { readSpec } from "../../shared/store/runs/run-spec.ts";
import { type LeaseStatus, readLeaseStatuses, watchQueuedRuns } from "../../shared/store/runs/run-watch.ts";
import type { Store } from "../../shared/store/store.ts";
import { ifRedisAnswers } from "../../shared/telemetry/health.ts";

const LOOK_MS = 1000;
const LEAVE_MS = 2000;
const SURVEY_MS = 60_000;
const BACK_OFF_MS = { first: 5000, most: 300_000 };
/** Each costs an isolate and a connection. Further runs stay queued until a server has room. */
const MAX_DRIVEN_RUNS = 500;

/** What the service needs of its process. */
export interface ServiceHost {
  store: Store;
  /** Leaves real runs alone. */
  simulate: boolean;
  /** Resolves when the run has stopped, or turns out to have another owner. */
  takeOver(run: RunKeys): Promise<void>;
  drivenRuns(): number;
  applyRetention(): Promise<void>;
}

interface Watch {
  /** How often Redis has announced the run. If this grows while its status is being read, that status is stale. */
  announced: number;
  taking: boolean;
  failures: number;
  notBeforeMs: number;
}

function backOffMs(failures: number): number {
  return Math.min(BACK_OFF_MS.first * 2 ** (failures - 1), BACK_OFF_MS.most);
}

/**
 * Takes the runs that have no owner. It watches only active runs, so paused ones cost nothing from second to second.
 * A run is watched from when Redis announces it, or a survey of all unfinished runs finds it, until it stops.
 */
export class RunService {
  readonly id = randomBytes(6).toString("base64url");
  readonly #host: ServiceHost;
  readonly #watched = new Map<string, Watch>();
  readonly #leaseStatuses: Batcher<RunKeys, LeaseStatus>;
  #taking = 0;
  #chores: (() => void)[] = [];
  #stopped = false;

  static async start(host: ServiceHost): Promise<RunService> {
    const service = new RunService(host);
    await service.#join();
    return service;
  }

  private constructor(host: ServiceHost) {
    this.#host = host;
    this.#leaseStatuses = new Batcher((runs) => readLeaseStatuses(host.store, runs));
  }

  /** Whether this process can drive one more run. */
  get hasRoom(): boolean {
    return !this.#stopped && Math.max(this.#host.drivenRuns(), this.#taking) < MAX_DRIVEN_RUNS;
  }

  /** Takes no more runs. `Taskyard.close` hands over those that it has. */
  async stop(): Promise<void> {
    if (this.#stopped) return;
    this.#stopped = true;
    for (const stopChore of this.#chores) stopChore();
    const { store } = this.#host;
    await ifRedisAnswers(store, LEAVE_MS, () => leave(store, this.id));
  }

  async #join(): Promise<void> {
    const { store } = this.#host;
    const beat = (): Promise<void> =>
      heartbeat(store, { kind: "server", id: this.id, host: hostname(), pid: process.pid });
    const survey = (): void => void this.#survey().catch(this.#onError);
    await beat();
    this.#chores = [
      await watchQueuedRuns(store, {
        onQueued: (id) => void this.#notice(id).catch(this.#onError),
        onGap: survey,
      }),
      repeat(HEARTBEAT_MS, beat, this.#onError),
      repeat(
        LOOK_MS,
        () => Promise.all([...this.#watched.keys()].map((id) => this.#look(id))),
        this.#onError,
      ),
      repeat(SURVEY_MS, () => this.#survey(), this.#onError),
    ];
    survey();
  }

  async #survey(): Promise<void> {
    const ids = await listUnfinishedRunIds(this.#host.store);
    await Promise.all(ids.map((id) => this.#notice(id)));
    await this.#host.applyRetention();
  }

  #notice(id: string): Promise<void> {
    const watch = this.#watched.get(id) ?? { announced: 0, taking: false, failures: 0, notBeforeMs: 0 };
    watch.announced++;
    this.#watched.set(id, watch);
    return this.#look(id);
  }

  async #look(id: string): Promise<void> {
    const watch = this.#watched.get(id);
    const isFree = (): boolean => watch?.taking === false && watch.notBeforeMs <= performance.now();
    if (!watch || !isFree()) return;
    const run = new RunKeys(this.#host.store, id);
    const { announced } = watch;
    const leaseStatus = await this.#leaseStatuses.add(run);
    if (!isFree()) return;
    if (leaseStatus === "stopped" && watch.announced === announced) this.#watched.delete(id);
    else if (leaseStatus === "ownerless" && this.hasRoom) void this.#take(run, watch);
  }

  async #take(run: RunKeys, watch: Watch): Promise<void> {
    watch.taking = true;
    this.#taking++;
    try {
      const { simulated } = await readSpec(run);
      if (this.#host.simulate && !simulated) watch.notBeforeMs = performance.now() + BACK_OFF_MS.most;
      else if (!this.#stopped) await this.#host.takeOver(run);
      watch.failures = 0;
    } catch (error) {
      const waitMs = backOffMs(++watch.failures);
      watch.notBeforeMs = performance.now() + waitMs;
      this.#onError(`Can't drive run ${run.id}; trying again in ${waitMs / 1000} s. ${messageOf(error)}`);
    } finally {
      watch.taking = false;
      this.#taking--;
    }
  }

  readonly #onError = (error: unknown): void => {
    if (!this.#stopped) this.#host.store.notify(messageOf(error));
  };
}
