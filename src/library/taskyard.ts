import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Orchestrator } from "../orchestrator/orchestrator.ts";
import { ageSchema } from "../shared/config/age.ts";
import { checked } from "../shared/config/check.ts";
import type { JsonObject } from "../shared/json.ts";
import { resumeRun } from "../shared/store/control.ts";
import { type Member, readMembers, readWorkers } from "../shared/store/members.ts";
import { type QuotaReport, readQuotas } from "../shared/store/quotas.ts";
import { countRuns, listRunIds } from "../shared/store/run-index.ts";
import { RunKeys } from "../shared/store/run-keys.ts";
import { readSpec } from "../shared/store/run-spec.ts";
import { isActive, readState } from "../shared/store/run-state.ts";
import { Thread } from "../shared/store/thread.ts";
import type { MetricsText } from "../shared/telemetry/exposition.ts";
import { type Readiness, readinessOf } from "../shared/telemetry/health.ts";
import type { Logger } from "../shared/telemetry/logger.ts";
import { askOptionsOf } from "./ask-spec.ts";
import { checkPrices } from "./check-prices.ts";
import { type FleetReport, readFleetReport } from "./fleet-report.ts";
import {
  type Approval,
  type ApprovalFilter,
  approve,
  attendRun,
  type DecisionReceipt,
  listApprovals,
  reject,
} from "./approvals.ts";
import type { Diagnosis } from "./doctor/finding.ts";
import type { FleetWorker, WorkerOptions } from "./fleet-worker.ts";
import { storedRows } from "./input.ts";
import { Monitor } from "./monitor.ts";
import { openProject, type Project, type ProjectOptions } from "./project.ts";
import { removeRunsBefore } from "./removal.ts";
import { buildReport, type RunReport } from "./report.ts";
import { readListed, skipUnreadable } from "./run-list.ts";
import {
  type AttendOptions,
  attendOptionsSchema,
  mergeBudgets,
  type RetryOptions,
  type RunOptions,
} from "./run-options.ts";
import { RunService } from "./run-service.ts";
import { Run } from "./run.ts";

export interface TaskyardOptions extends ProjectOptions {
  /** The worker that this process starts for the runs that it drives. `false` leaves their tasks to the fleet. */
  worker?: false | Omit<WorkerOptions, "simulate">;
  /** A pino logger for its workers and runs. Default: only workers' errors are logged, to standard error. */
  logger?: Logger;
}

function newOwner(): string {
  return `process ${process.pid} on ${hostname()}#${randomUUID()}`;
}

/** One project's runs and workers. The commands and the server are built on this class. */
export class Taskyard {
  /** @internal What it was opened with. */
  readonly options: TaskyardOptions;
  readonly #project: Project;
  readonly #ownWorkerOptions: TaskyardOptions["worker"];
  /** By whether it is simulated. */
  readonly #ownWorkers = new Map<boolean, Promise<FleetWorker>>();
  readonly #workers: Promise<FleetWorker>[] = [];
  #orchestrator?: Promise<Orchestrator>;
  readonly #monitor: Monitor;
  #service?: Promise<RunService>;
  #drivenRuns = 0;
  #closing?: Promise<void>;

  static async open(options: TaskyardOptions = {}): Promise<Taskyard> {
    return new Taskyard(await openProject(options), options);
  }

  /** Checks the config, Redis, the workers and each model. What would make `open` fail is one of its findings. */
  static async doctor(options: ProjectOptions = {}): Promise<Diagnosis> {
    return (await import("./doctor/diagnose.ts")).diagnose(options);
  }

  /** @internal For a config that has been resolved already. */
  static on(project: Project, options: TaskyardOptions): Taskyard {
    return new Taskyard(project, options);
  }

  private constructor(project: Project, options: TaskyardOptions) {
    const { worker = {}, logger } = options;
    this.options = options;
    this.#project = project;
    this.#ownWorkerOptions = worker;
    this.#monitor = new Monitor(project, logger);
  }

  /** @internal */
  get project(): Project {
    return this.#project;
  }

  /** Whether Redis is the folder's embedded one, which no other machine can reach. */
  get embedded(): boolean {
    return this.#project.embedded !== undefined;
  }

  /** False during an outage of Redis, when calls wait for it to return. */
  get reachable(): boolean {
    return this.#project.store.reachable;
  }

  /** The config's namespace and roles. */
  get outline(): { namespace: string; roles: { name: string; description: string }[] } {
    const { namespace, roles } = this.#project.config;
    const described = roles.values().map(({ pinned: { name, description } }) => ({ name, description }));
    return { namespace, roles: described.toArray() };
  }

  /** Checks and stores a run, and drives it from this process unless it is detached. */
  start(options: RunOptions): Promise<Run> {
    return this.#start(options);
  }

  async #start(options: RunOptions, retried?: RunKeys): Promise<Run> {
    options.signal?.throwIfAborted();
    const owner = options.detach ? undefined : newOwner();
    const [{ createRun }] = await Promise.all([import("./create-run.ts"), owner && this.#orchestrating()]);
    const keys = await createRun(this.#project.store, this.#project.config, options, owner, retried);
    return this.#attend(keys, options, owner);
  }

  /** Continues a paused run, or one whose process died. If another process drives it, this one stands by. */
  async resume(id: string, options: AttendOptions = {}): Promise<Run> {
    checked(attendOptionsSchema, options, "The options");
    const keys = new RunKeys(this.#project.store, id);
    const [spec, state] = await Promise.all([readSpec(keys), readState(keys)]);
    const budget = mergeBudgets(state.budget, options.budget);
    const roles = spec.ask ? [...spec.roles, spec.ask.agent] : spec.roles;
    if (!spec.simulated) await checkPrices(roles, budget, this.#project.config);
    // This process may have the corrected key, so its worker joins before a stale one can pause the run again.
    if (state.status === "paused" && !options.detach) await this.#ensureOwnWorker(spec.simulated);
    const before = await resumeRun(keys, budget);
    const goesOn = before === "paused" || isActive(before);
    return this.#attend(keys, options, goesOn && !options.detach ? newOwner() : undefined);
  }

  /** Starts a new run on the same input, with today's config, and pays only for the tasks that differ or failed. */
  async retry(id: string, options: RetryOptions = {}): Promise<Run> {
    const keys = new RunKeys(this.#project.store, id);
    const { script, ask, input, simulated } = await readSpec(keys);
    const rows = input ? storedRows(keys, input) : undefined;
    const work =
      ask && !options.script
        ? askOptionsOf(ask)
        : { script: options.script ?? script, confirmScripts: false };
    return this.#start({ ...options, ...work, rows, reuse: id, simulate: simulated }, keys);
  }

  async run(id: string): Promise<Run> {
    const keys = new RunKeys(this.#project.store, id);
    return new Run(keys, await readSpec(keys));
  }

  /** Newest first. */
  async runs({ offset = 0, count = 50 } = {}): Promise<RunReport[]> {
    const { store } = this.#project;
    const ids = await listRunIds(store, offset, count);
    const [listed, workers] = await Promise.all([readListed(store, ids), readWorkers(store)]);
    const reports = listed.map(async ({ run, spec }) =>
      buildReport(run.id, spec, await readState(run), workers),
    );
    return (await Promise.all(reports.map((report) => report.catch(skipUnreadable)))).filter(
      (report) => report !== undefined,
    );
  }

  countRuns(): Promise<number> {
    return countRuns(this.#project.store);
  }

  /** Deletes every run created longer ago than `age`, such as `"30d"`, that is not active. Returns their ids. */
  deleteOlderThan(age: string): Promise<string[]> {
    const beforeMs = Date.now() - checked(ageSchema, age, `"${age}"`);
    return removeRunsBefore(this.#project.store, beforeMs, ({ status }) => !isActive(status));
  }

  /** Resolves once Redis has taken no write for `periodMs`: the cue for a stopping process to wait no longer. */
  untilRedisIsAway(periodMs: number): Promise<void> {
    return this.#project.store.untilAway(periodMs);
  }

  /** The tool calls that wait for a decision, oldest first. */
  approvals(filter: ApprovalFilter = {}): Promise<Approval[]> {
    return listApprovals(this.#project.store, filter);
  }

  /** Lets a held call run, with `args` in place of the model's if they are given. */
  approve(id: string, options: { args?: JsonObject } = {}): Promise<DecisionReceipt> {
    return approve(this.#project.store, id, options);
  }

  /** The call never runs, and its caller is told so, with the message. */
  reject(id: string, options: { message?: string } = {}): Promise<DecisionReceipt> {
    return reject(this.#project.store, id, options);
  }

  /** Until this is disposed of, the run waits for decisions on its held calls instead of pausing. */
  attendApprovals(runId: string): AsyncDisposable {
    return attendRun(new RunKeys(this.#project.store, runId));
  }

  /** Forgets a thread's conversation and variables. Its runs stay. */
  deleteThread(name: string): Promise<void> {
    return new Thread(this.#project.store, name).delete();
  }

  /** The live workers and servers. */
  fleet(): Promise<Member[]> {
    return readMembers(this.#project.store);
  }

  /** The same, with the queues. */
  fleetReport(): Promise<FleetReport> {
    return readFleetReport(this.#project.store);
  }

  /** Drives detached and orphaned runs from here on. With `simulate`, only the simulated ones. */
  serve({ simulate = false } = {}): Promise<RunService> {
    this.#monitor.expectScrapes();
    const ready = [this.#orchestrating(), this.#ensureOwnWorker(simulate), import("./create-run.ts")];
    return (this.#service ??= Promise.all(ready).then(() =>
      RunService.start({
        store: this.#project.store,
        simulate,
        takeOver: async (keys) =>
          void (await (await this.#attend(keys, {}, newOwner(), { follow: false })).wait()),
        drivenRuns: () => this.#drivenRuns,
        applyRetention: () => this.#applyRetention(),
      }),
    ));
  }

  /** For Prometheus: this process's counters, and the fleet-wide gauges. It answers while Redis is away. */
  metrics(): Promise<MetricsText> {
    return this.#monitor.metrics();
  }

  /** Not ready while Redis is away, or once `close` has been called. */
  readiness(): Promise<Readiness> {
    return readinessOf(this.#project.store, this.#closing !== undefined);
  }

  /** Each model's limits, and how much of them the fleet is using. */
  quotas(): Promise<QuotaReport[]> {
    return readQuotas(this.#project.store);
  }

  /** Joins the fleet. `close` stops the worker too. */
  startWorker(options: WorkerOptions = {}): Promise<FleetWorker> {
    const { store, config } = this.#project;
    if (options.metricsPort !== undefined) this.#monitor.expectScrapes();
    const starting = import("./fleet-worker.ts").then(({ startFleetWorker }) =>
      startFleetWorker({ store, config, logger: this.#monitor.logger }, options),
    );
    this.#workers.push(starting);
    return starting;
  }

  /** Stops its workers gracefully. Runs that it was driving stay active, for `resume` or a server to take over. */
  close(graceMs?: number): Promise<void> {
    return (this.#closing ??= this.#close(graceMs));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(graceMs?: number): Promise<void> {
    const { store, embedded } = this.#project;
    await Promise.allSettled([
      this.#service?.then((service) => service.stop()),
      this.#orchestrator?.then((orchestrator) => orchestrator.close()),
      ...this.#workers.map(async (worker) => (await worker).stop(graceMs)),
    ]);
    await this.#monitor.close();
    await store.close();
    await embedded?.release();
  }

  #orchestrating(): Promise<Orchestrator> {
    return (this.#orchestrator ??= import("../orchestrator/orchestrator.ts").then(
      ({ Orchestrator }) => new Orchestrator(),
    ));
  }

  async #ensureOwnWorker(simulate: boolean): Promise<void> {
    if (!this.#ownWorkerOptions || this.#closing) return;
    if (!this.#ownWorkers.has(simulate))
      this.#ownWorkers.set(simulate, this.startWorker({ ...this.#ownWorkerOptions, simulate }));
    await this.#ownWorkers.get(simulate);
  }

  /** Drives the run from here, if there is an `owner` to do so as. */
  async #attend(
    keys: RunKeys,
    { signal, onLog, onScript }: AttendOptions,
    owner: string | undefined,
    { follow = true } = {},
  ): Promise<Run> {
    const spec = await readSpec(keys);
    const cancel = (): void => void new Run(keys, spec).cancel().catch(() => {});
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    if (!owner) return new Run(keys, spec);

    const [orchestrator] = await Promise.all([this.#orchestrating(), this.#ensureOwnWorker(spec.simulated)]);
    const interrupt = new AbortController();
    const onFollow = (other: string): void =>
      this.#project.notify(
        `Run ${keys.id} is held by ${other.split("#")[0]}. Following it, and taking over if that is gone.`,
      );
    const driving = orchestrator.drive(keys, {
      config: this.#project.config,
      owner,
      interrupt: interrupt.signal,
      onLog,
      onScript,
      onBackground: (id) => this.#adopt(id),
      onFollow: follow ? onFollow : undefined,
    });
    this.#drivenRuns++;
    const done = this.#monitor
      .observe(keys, spec, driving)
      .finally(() => this.#drivenRuns--)
      .then(() => (this.#service ? undefined : this.#applyRetention()))
      .finally(() => signal?.removeEventListener("abort", cancel));
    // Whoever waits for the run gets its error; a caller who doesn't is not brought down by it.
    done.catch(() => {});
    return new Run(keys, spec, { done, interrupt });
  }

  /** Drives a background task from here while this process lives, unless a server or another process does. */
  async #adopt(id: string): Promise<void> {
    if (this.#closing || (await this.fleet()).some(({ kind }) => kind === "server")) return;
    await this.#attend(new RunKeys(this.#project.store, id), {}, newOwner(), { follow: false });
  }

  async #applyRetention(): Promise<void> {
    const { store, config } = this.#project;
    if (config.retentionMs === undefined || this.#closing) return;
    const beforeMs = Date.now() - config.retentionMs;
    await removeRunsBefore(store, beforeMs, ({ finishedAt }) => finishedAt !== null && finishedAt < beforeMs);
  }
}
