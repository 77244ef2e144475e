import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { Orchestrator } from "../../orchestrator/orchestrator.ts";
import { faultError } from "../../shared/errors.ts";
import { setBatching } from "../../shared/store/runs/batches/batch-records.ts";
import { resumeRun } from "../../shared/store/runs/control.ts";
import { readMembers } from "../../shared/store/fleet/members.ts";
import { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { type PinnedRun, readSpec } from "../../shared/store/runs/run-spec.ts";
import { isUnfinished, readState } from "../../shared/store/runs/run-state.ts";
import { checkPrices } from "../create/check-prices.ts";
import type { DriverEvent, Driving } from "./driving.ts";
import type { Lifetime } from "../lifetime.ts";
import type { Monitor } from "./monitor.ts";
import type { LocalWorkers } from "./local-workers.ts";
import type { Project } from "../project.ts";
import { applyRetention, removeOldQueues } from "../removal.ts";
import { type ControlOptions, mergeBudgets, type RunOptions } from "../create/run-options.ts";
import { RunService } from "./run-service.ts";
import { Run } from "../run.ts";

function newOwner(): string {
  return `process ${process.pid} on ${hostname()}#${randomUUID()}`;
}

/** Drives runs from this process: those that it starts or resumes, their background tasks and, as a server, any. */
export class RunDriver {
  readonly #project: Project;
  readonly #monitor: Monitor;
  readonly #lifetime: Lifetime;
  readonly #workers: LocalWorkers;
  #orchestrator?: Promise<Orchestrator>;
  #service?: Promise<RunService>;
  #drivenRuns = 0;

  constructor(project: Project, monitor: Monitor, lifetime: Lifetime, workers: LocalWorkers) {
    this.#project = project;
    this.#monitor = monitor;
    this.#lifetime = lifetime;
    this.#workers = workers;
  }

  async start(options: RunOptions, retried?: RunKeys): Promise<Run> {
    this.#lifetime.checkOpen();
    options.signal?.throwIfAborted();
    const owner = options.detach ? undefined : newOwner();
    const [{ createRun }] = await Promise.all([
      import("../create/create-run.ts"),
      owner && this.#orchestrating(),
    ]);
    const keys = await createRun(this.#project.store, this.#project.config, options, owner, retried);
    return this.#openHandle(keys, options, owner);
  }

  async resume(keys: RunKeys, options: ControlOptions): Promise<Run> {
    this.#lifetime.checkOpen();
    options.signal?.throwIfAborted();
    const [spec, { status, budget: before }] = await Promise.all([readSpec(keys), readState(keys)]);
    if (options.batch && !spec.batch)
      throw faultError(
        { problem: `Run "${keys.id}" began without batches.` },
        `Use "taskyard retry ${keys.id} --batch".`,
      );
    const budget = mergeBudgets(before, options.budget);
    const roles = spec.ask ? [...spec.roles, spec.ask.agent] : spec.roles;
    if (!spec.simulated) await checkPrices(roles, budget, this.#project.config);
    const owner = isUnfinished(status) && !options.detach ? newOwner() : undefined;
    // This process may have the corrected key, so its worker joins before a stale one can pause the run again.
    if (owner) await this.#prepare(spec.simulated);
    if (spec.batch && options.batch !== undefined) await setBatching(keys, options.batch);
    await resumeRun(keys, budget, owner);
    return this.#openHandle(keys, options, owner);
  }

  handle(keys: RunKeys, spec: PinnedRun, driving?: Driving): Run {
    const resume = (): Promise<Run> => this.#project.inEnvironment(() => this.resume(keys, {}));
    return new Run(
      keys,
      spec,
      this.#lifetime,
      { directory: this.#project.config.directory, resume },
      driving,
    );
  }

  async serve(simulate: boolean): Promise<RunService> {
    this.#lifetime.checkOpen();
    this.#monitor.expectScrapes();
    return (this.#service ??= Promise.all([this.#prepare(simulate), import("../create/create-run.ts")]).then(
      () =>
        RunService.start({
          store: this.#project.store,
          simulate,
          takeOver: async (keys) => (await this.#take(keys)).done,
          drivenRuns: () => this.#drivenRuns,
          applyRetention: () => this.#applyRetention(),
        }),
    ));
  }

  /** Leaves its runs active, for another process to take at once. */
  async stop(): Promise<void> {
    await Promise.allSettled([
      this.#service?.then((service) => service.stop()),
      this.#orchestrator?.then((orchestrator) => orchestrator.close()),
    ]);
  }

  #orchestrating(): Promise<Orchestrator> {
    this.#lifetime.checkOpen();
    return (this.#orchestrator ??= import("../../orchestrator/orchestrator.ts").then(
      ({ Orchestrator }) => new Orchestrator(),
    ));
  }

  async #prepare(simulated: boolean): Promise<Orchestrator> {
    return (await Promise.all([this.#orchestrating(), this.#workers.ensure(simulated)]))[0];
  }

  /** Returns a handle on the run. Given an `owner`, this process also drives the run under that name. */
  async #openHandle(keys: RunKeys, { signal }: ControlOptions, owner: string | undefined): Promise<Run> {
    const spec = await readSpec(keys);
    const onFollow = (other: string): void =>
      this.#project.notify(
        `Run ${keys.id} is held by ${other.split("#")[0]}. Following it, and taking over if that is gone.`,
      );
    const driving = owner ? await this.#drive(keys, spec, owner, onFollow) : undefined;
    const run = this.handle(keys, spec, driving);
    const cancel = (): void => void run.cancel().catch(() => {});
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel, { signal: driving?.ended ?? this.#lifetime.closed });
    return run;
  }

  /** Drives a run that nobody here waits for, unless it has an owner. */
  async #take(keys: RunKeys): Promise<Driving> {
    return this.#drive(keys, await readSpec(keys), newOwner());
  }

  async #drive(
    keys: RunKeys,
    spec: PinnedRun,
    owner: string,
    onFollow?: (owner: string) => void,
  ): Promise<Driving> {
    const orchestrator = await this.#prepare(spec.simulated);
    const interrupt = new AbortController();
    const ended = new AbortController();
    const events: DriverEvent[] = [];
    const driven = orchestrator.drive(keys, {
      config: this.#project.config,
      isServer: this.#service !== undefined,
      owner,
      interrupt: interrupt.signal,
      onLog: (line) => void events.push({ type: "log", ...line }),
      onScript: ({ number, kind, code }) => void events.push({ type: "script", number, kind, code }),
      onBackground: (id) => this.#adopt(id),
      onFollow,
    });
    this.#drivenRuns++;
    const done = this.#monitor
      .observe(keys, spec, driven)
      .finally(() => this.#drivenRuns--)
      .then(() => (this.#service ? undefined : this.#applyRetention(keys.id)))
      .finally(() => ended.abort());
    // `wait()` rethrows the error. For a caller who never waits, it must not become an unhandled rejection.
    done.catch(() => {});
    return { done, ended: ended.signal, interrupt, events };
  }

  /** Drives a background task from here while this process lives, unless a server or another process does. */
  async #adopt(id: string): Promise<void> {
    const { store } = this.#project;
    const served = (await readMembers(store)).some(({ kind }) => kind === "server");
    if (!served && !this.#lifetime.isClosing) await this.#take(new RunKeys(store, id));
  }

  async #applyRetention(sparedId?: string): Promise<void> {
    const { store, config } = this.#project;
    if (!this.#lifetime.isClosing) await applyRetention(store, config, sparedId);
    // The next run, or a server's next survey, tries again.
    if (!this.#lifetime.isClosing) await removeOldQueues(store, config).catch(() => {});
  }
}
