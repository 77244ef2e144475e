import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../shared/config/resolve.ts";
import { messageOf, UsageError } from "../shared/errors.ts";
import { Gateway } from "../shared/gateway/gateway.ts";
import { repeat } from "../shared/repeat.ts";
import { RENEW_LOCKS_MS } from "../shared/store/fleet/job-source.ts";
import { heartbeat, HEARTBEAT_MS, leave } from "../shared/store/fleet/members.ts";
import { needsOf, type QueueNeeds, queueNameOf } from "../shared/store/fleet/queues.ts";
import type { Store } from "../shared/store/store.ts";
import type { Logger } from "../shared/telemetry/logger.ts";
import { openTracing, type Tracing } from "../shared/tracing/tracing.ts";
import { roleServing } from "./capability.ts";
import { QueueConsumer } from "./queue-consumer.ts";
import { Throttle, type WorkerParts } from "./throttle.ts";
import { Slots } from "./slots.ts";
import { TaskRunner } from "./task-runner.ts";

const DEFAULT_CONCURRENCY = 256;
const DEFAULT_GRACE_MS = 25_000;
const POLL_RUNS_MS = 400;
const REQUEUE_MS = 3000;

export interface WorkerSettings {
  store: Store;
  config: Config;
  logger: Logger;
  /** The most tasks in flight. */
  concurrency?: number;
  /** Default: every role. */
  roles?: string[];
}

/** One member of the fleet: a consumer for each queue that it can serve, all sharing its slots. */
export class Worker {
  readonly id = randomBytes(6).toString("base64url");
  readonly #settings: WorkerSettings;
  readonly #slots: Slots;
  readonly #parts: WorkerParts;
  readonly #runner: TaskRunner;
  readonly #consumers = new Map<string, QueueConsumer>();
  readonly #stop = new AbortController();
  #timers: (() => void)[] = [];
  #hasLeft = false;

  static async start(settings: WorkerSettings): Promise<Worker> {
    const { config, roles = [] } = settings;
    const unknown = roles.find((role) => !config.roles.has(role));
    if (unknown !== undefined) {
      throw new UsageError(
        `There is no role "${unknown}". The roles are: ${[...config.roles.keys()].join(", ")}.`,
      );
    }
    const worker = new Worker(settings, await openTracing(settings.store.notify));
    await worker.#join();
    return worker;
  }

  private constructor(settings: WorkerSettings, tracing: Tracing | undefined) {
    const { store, config, logger, concurrency = DEFAULT_CONCURRENCY } = settings;
    this.#settings = settings;
    this.#slots = new Slots(concurrency);
    const gateway = new Gateway({ endpoints: config.endpoints, store });
    this.#parts = { workerId: this.id, store, logger, gateway, tracing, directory: config.directory };
    this.#runner = new TaskRunner(this.#parts, this.#slots);
    setMaxListeners(0, this.#stop.signal);
  }

  /** Takes no more tasks, finishes those in flight, and hands back what is left after `graceMs`. */
  async stop(graceMs = DEFAULT_GRACE_MS): Promise<void> {
    const { store } = this.#settings;
    this.#stop.abort();
    this.#runner.requeueWaiting();
    const jobsEnded = Promise.all(this.#consumers.values().map((consumer) => consumer.drained()));
    const drained = jobsEnded.then(() => this.#runner.moneyReturned());
    const away = store.untilAway(REQUEUE_MS);
    // Without Redis the consumers can't drain, and only a task in flight is worth the wait for it.
    const idleAndAway = away.then(() => (this.#runner.active > 0 ? drained : undefined));
    await Promise.race([drained, idleAndAway, sleep(graceMs, undefined, { ref: false })]);
    this.#runner.requeueAll();
    await Promise.race([drained, idleAndAway, sleep(REQUEUE_MS, undefined, { ref: false })]);
    for (const stopTimer of this.#timers) stopTimer();
    this.#hasLeft = true;
    if (store.reachable) await Promise.race([leave(store, this.id), away]);
    await Promise.all([
      this.#parts.gateway.close(),
      this.#parts.tracing?.close(),
      ...this.#consumers.values().map((consumer) => consumer.close()),
    ]);
  }

  async #join(): Promise<void> {
    const { config } = this.#settings;
    const own = [...config.roles.values()].map(({ pinned }) => needsOf(pinned, config.simulated));
    await this.#serve(own);
    this.#timers = [
      repeat(
        HEARTBEAT_MS,
        async () => this.#serve([...own, ...(await this.#settings.store.queues.known())]),
        this.#onError,
      ),
      repeat(
        RENEW_LOCKS_MS,
        () => Promise.all(this.#consumers.values().map((consumer) => consumer.renewLocks())),
        this.#onError,
      ),
      repeat(POLL_RUNS_MS, () => this.#runner.pollRuns(), this.#onError),
    ];
  }

  /** Keeps a consumer for each of these queues that this worker can serve, and for no other, and tells the fleet. */
  async #serve(queues: QueueNeeds[]): Promise<void> {
    const { store, config, roles } = this.#settings;
    if (this.#hasLeft) return;
    const names = new Set(queues.map(queueNameOf));
    for (const [queueName, consumer] of this.#consumers) {
      if (names.has(queueName) || !consumer.isIdle) continue;
      this.#consumers.delete(queueName);
      consumer.retire().catch(this.#onError);
    }
    for (const needs of queues) {
      const queueName = queueNameOf(needs);
      if (
        this.#stop.signal.aborted ||
        this.#consumers.has(queueName) ||
        (roles && !roles.includes(needs.role))
      )
        continue;
      const role = roleServing(needs, config);
      if (!role) continue;
      const throttle = new Throttle(this.#parts, needs, role);
      const consumer = new QueueConsumer({
        store,
        queueName,
        role,
        slots: this.#slots,
        throttle,
        stop: this.#stop.signal,
        handle: (job) => this.#runner.handle(job, role, throttle),
        onError: this.#onError,
      });
      this.#consumers.set(queueName, consumer);
    }
    await heartbeat(store, {
      kind: "worker",
      id: this.id,
      host: hostname(),
      pid: process.pid,
      simulated: config.simulated,
      queues: [...this.#consumers.keys()],
      concurrency: this.#slots.size,
      active: this.#runner.active,
      outages: this.#parts.gateway.outages(),
      withdrawals: [...this.#consumers.values()].flatMap(({ throttle }) => throttle.withdrawal ?? []),
    });
  }

  readonly #onError = (error: unknown): void => {
    if (!this.#stop.signal.aborted) this.#settings.logger.error({ worker: this.id }, messageOf(error));
  };
}
