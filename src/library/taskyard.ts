import { z } from "zod";
import { isOnFlex } from "../shared/config/roles.ts";
import { ageSchema } from "../shared/config/age.ts";
import { checked } from "../shared/config/check.ts";
import type { Budget } from "../shared/config/schema.ts";
import type { JsonObject } from "../shared/json.ts";
import { type Member, readMembers } from "../shared/store/fleet/members.ts";
import { type QuotaReport, readQuotas } from "../shared/store/fleet/quotas.ts";
import { countRuns } from "../shared/store/runs/run-index.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import { readSpec } from "../shared/store/runs/run-spec.ts";
import type { Store } from "../shared/store/store.ts";
import type { MetricsText } from "../shared/telemetry/exposition.ts";
import { type Readiness, readinessOf } from "../shared/telemetry/health.ts";
import type { Logger } from "../shared/telemetry/logger.ts";
import type { WorkflowHandle } from "../workflows/handle.ts";
import type { WorkflowStatus } from "../workflows/status.ts";
import type { Workflows } from "../workflows/workflows.ts";
import { type FleetReport, readFleetReport } from "./report/fleet-report.ts";
import {
  type Approval,
  type ApprovalFilter,
  type ApprovalStatus,
  approvalStatus,
  approve,
  attendRun,
  type DecisionReceipt,
  listApprovals,
  reject,
} from "./approvals.ts";
import * as schemas from "./call-options.ts";
import type { Diagnosis } from "./doctor/finding.ts";
import type { ForgetOptions, ForgetReport } from "./forget/report.ts";
import type { FleetWorker, WorkerOptions } from "./host/fleet-worker.ts";
import { Lifetime } from "./lifetime.ts";
import { Monitor } from "./host/monitor.ts";
import { type LocalWorkerOptions, LocalWorkers } from "./host/local-workers.ts";
import { openProject, type Project, type ProjectOptions } from "./project.ts";
import { removeOldRuns, removeThread } from "./removal.ts";
import type { RunReport } from "./report/run-report.ts";
import { listReports } from "./report/run-list.ts";
import {
  type ControlOptions,
  controlOptionsSchema,
  type RetryOptions,
  retryOptionsSchema,
  type RunOptions,
  runOptionsSchema,
} from "./create/run-options.ts";
import { RunDriver } from "./host/run-driver.ts";
import type { RunService } from "./host/run-service.ts";
import type { Run } from "./run.ts";
import type { Comparison } from "./score/compare-runs.ts";
import type { ScoreOptions } from "./score/score-run.ts";

export interface TaskyardOptions extends ProjectOptions {
  /** The worker that this process starts for the runs that it drives. `false` leaves their tasks to the fleet. */
  worker?: LocalWorkerOptions;
  /** A pino logger for its workers and runs. Default: only workers' errors are logged, to standard error. */
  logger?: Logger;
}

const OPTIONS = "The options";

/** One project's runs and workers. The commands and the server are built on this class. */
export class Taskyard {
  /** @internal What it was opened with. */
  readonly options: TaskyardOptions;
  readonly #project: Project;
  readonly #lifetime = new Lifetime();
  readonly #monitor: Monitor;
  readonly #workers: LocalWorkers;
  readonly #driver: RunDriver;
  #workflows?: Promise<Workflows>;

  /** Reads the config and connects to Redis. Close it when you are done, as `await using` does. */
  static async open(options: TaskyardOptions = {}): Promise<Taskyard> {
    checked(schemas.taskyardOptionsSchema, options, OPTIONS);
    return new Taskyard(await openProject(options), options);
  }

  /** Checks the config, Redis, the workers and each model. What would make `open` fail is one of its findings. */
  static async doctor(options: ProjectOptions = {}): Promise<Diagnosis> {
    checked(schemas.projectOptionsSchema, options, OPTIONS);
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
    this.#monitor = new Monitor(project, logger);
    this.#workers = new LocalWorkers(project, this.#monitor, this.#lifetime, worker);
    this.#driver = new RunDriver(project, this.#monitor, this.#lifetime, this.#workers);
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

  /** The config's namespace, roles, budget and workflows. */
  get outline(): {
    namespace: string;
    roles: { name: string; description: string; flex?: true }[];
    budget: Budget;
    workflows: string[];
  } {
    const { namespace, roles, budget, workflows } = this.#project.config;
    const described = roles.values().map(({ pinned }) => ({
      name: pinned.name,
      description: pinned.description,
      ...(isOnFlex(pinned) && { flex: true as const }),
    }));
    return { namespace, roles: described.toArray(), budget, workflows: Object.keys(workflows) };
  }

  /** Checks and stores a run, and drives it from this process unless it is detached. */
  start(options: RunOptions): Promise<Run> {
    return this.#use(() => {
      checked(runOptionsSchema, options, "The run's options");
      return this.#driver.start(options);
    });
  }

  /** Continues a paused run, or one whose process died. If another process drives it, this one stands by. */
  resume(id: string, options: ControlOptions = {}): Promise<Run> {
    return this.#use(() =>
      this.#driver.resume(this.#keys(id), checked(controlOptionsSchema, options, OPTIONS)),
    );
  }

  /** Starts a new run on the same input, with today's config, and pays only for the tasks that differ or failed. */
  retry(id: string, options: RetryOptions = {}): Promise<Run> {
    return this.#use(async () => {
      checked(retryOptionsSchema, options, "The run's options");
      const keys = this.#keys(id);
      const { optionsOfRetry } = await import("./create/retry.ts");
      return this.#driver.start(await optionsOfRetry(keys, options), keys);
    });
  }

  /** Finds a run, whichever process started it, or throws `RunNotFoundError`. */
  run(id: string): Promise<Run> {
    return this.#use(async () => {
      const keys = this.#keys(id);
      return this.#driver.handle(keys, await readSpec(keys));
    });
  }

  /** What changed from run `a` to run `b`, on the rows that both have. */
  compare(a: string, b: string, options: ScoreOptions = {}): Promise<Comparison> {
    return this.#use(async () => {
      const { compareRuns } = await import("./score/compare-runs.ts");
      return compareRuns(this.#keys(a), this.#keys(b), checked(schemas.scoreOptionsSchema, options, OPTIONS));
    });
  }

  /** Newest first. Default: the first 50. With `results: false`, each `summary.result` is `null`. A workflow's are listed apart. */
  runs(
    page: { offset?: number; count?: number; results?: boolean; workflow?: string } = {},
  ): Promise<RunReport[]> {
    return this.#use((store) => listReports(store, checked(schemas.runListSchema, page, OPTIONS)));
  }

  /** How many runs `runs` would list in all. */
  countRuns(workflow?: string): Promise<number> {
    return this.#use((store) => countRuns(store, workflow));
  }

  /** One of the config's `workflows`. */
  workflow(name: string): Promise<WorkflowHandle> {
    return this.#use(async () => (await this.#openWorkflows()).get(name));
  }

  /** How each of them stands. */
  workflows(): Promise<WorkflowStatus[]> {
    return this.#use(async () => Promise.all((await this.#openWorkflows()).all.map((each) => each.status())));
  }

  /** Deletes every run created longer ago than `age`, such as `"30d"`, that is not active. Returns their ids. */
  deleteOlderThan(age: string): Promise<string[]> {
    return this.#use((store) => removeOldRuns(store, checked(ageSchema, age, `"${age}"`)));
  }

  /** Erases the rows that have a value, with their tasks, from every run and workflow. See the report's `notErased`. */
  forget(options: ForgetOptions): Promise<ForgetReport> {
    return this.#use(async (store) =>
      (await import("./forget/forget.ts")).forget(store, this.#project.config, options),
    );
  }

  /** Resolves once Redis has taken no write for `periodMs`: the cue for a stopping process to wait no longer. */
  untilRedisIsAway(periodMs: number): Promise<void> {
    return this.#project.store.untilAway(periodMs);
  }

  /** The tool calls that wait for a decision, oldest first. */
  approvals(filter: ApprovalFilter = {}): Promise<Approval[]> {
    return this.#use((store) => listApprovals(store, checked(schemas.approvalFilterSchema, filter, OPTIONS)));
  }

  /** Whether a call still waits, or what was decided. */
  approvalStatus(id: string): Promise<ApprovalStatus> {
    return this.#use((store) => approvalStatus(store, id));
  }

  /** Lets a held call run, with `args` in place of the model's if they are given. */
  approve(id: string, options: { args?: JsonObject } = {}): Promise<DecisionReceipt> {
    return this.#use((store) => approve(store, id, options));
  }

  /** The call never runs, and its caller is told so, with the message. */
  reject(id: string, options: { message?: string } = {}): Promise<DecisionReceipt> {
    return this.#use((store) => reject(store, id, options));
  }

  /** Until this is disposed of, the run waits for decisions on its held calls instead of pausing. */
  attendApprovals(runId: string): AsyncDisposable {
    this.#lifetime.checkOpen();
    return attendRun(this.#keys(runId), this.#lifetime.closed);
  }

  /** Forgets a thread's conversation and variables. Its runs stay. */
  deleteThread(name: string): Promise<void> {
    return this.#use((store) => removeThread(store, checked(schemas.nameSchema, name, "The thread's name")));
  }

  /** The live workers and servers. */
  fleet(): Promise<Member[]> {
    return this.#use(readMembers);
  }

  /** The same, with the queues, the quotas, and what limits the work. */
  fleetReport(): Promise<FleetReport> {
    return this.#use((store) => readFleetReport(store, this.#project.config));
  }

  /** Drives detached and orphaned runs from here on, and the workflows. With `simulate`, only the simulated ones. */
  serve(options: { simulate?: boolean } = {}): Promise<RunService> {
    return this.#use(async () => {
      const { simulate } = checked(schemas.serveOptionsSchema, options, OPTIONS);
      const workflows = await this.#workflowsIfAny();
      await workflows?.check(simulate);
      const service = await this.#driver.serve(simulate);
      if (!simulate) workflows?.serve();
      return service;
    });
  }

  /** For Prometheus: this process's counters, and the fleet-wide gauges. It answers while Redis is away. */
  metrics(): Promise<MetricsText> {
    return this.#use(() =>
      this.#monitor.metrics(async () => (await this.#workflowsIfAny())?.metrics() ?? []),
    );
  }

  /** Not ready while Redis is away, or once `close` has been called. */
  readiness(): Promise<Readiness> {
    return readinessOf(this.#project.store, this.#lifetime.isClosing);
  }

  /** Each model's limits, and how much of them the fleet is using. */
  quotas(): Promise<QuotaReport[]> {
    return this.#use(readQuotas);
  }

  /** Joins the fleet. `close` stops the worker too. */
  startWorker(options: WorkerOptions = {}): Promise<FleetWorker> {
    return this.#use(() => this.#workers.start(checked(schemas.workerOptionsSchema, options, OPTIONS)));
  }

  /** Gives tasks in flight `graceMs` to finish. Runs that it was driving stay active, for `resume` or a server. */
  async close(graceMs?: number): Promise<void> {
    checked(schemas.graceSchema, graceMs, "graceMs");
    const { store, embedded } = this.#project;
    await this.#lifetime.close(
      async () => {
        await Promise.all([
          this.#workflows?.then((workflows) => workflows.stop(graceMs)),
          this.#driver.stop(),
          this.#workers.stop(graceMs),
        ]);
        await this.#monitor.close();
      },
      () => store.close().finally(() => embedded?.release()),
    );
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #use<T>(work: (store: Store) => Promise<T>): Promise<T> {
    return this.#project.inEnvironment(() => this.#lifetime.use(() => work(this.#project.store)));
  }

  #openWorkflows(): Promise<Workflows> {
    return (this.#workflows ??= import("./host/workflow-host.ts").then(({ openWorkflows }) =>
      openWorkflows(this.#project, this.#driver, this.#workers, (work) => this.#use(work)),
    ));
  }

  #workflowsIfAny(): Promise<Workflows> | undefined {
    return Object.keys(this.#project.config.workflows).length > 0 ? this.#openWorkflows() : undefined;
  }

  #keys(id: string): RunKeys {
    return new RunKeys(this.#project.store, checked(z.string(), id, "The run's id"));
  }
}
