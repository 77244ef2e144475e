import { cost } from "../display/figures.ts";
import { messageOf } from "../shared/errors.ts";
import { isActive, type RunState } from "../shared/store/runs/run-state.ts";
import type { Pause } from "../shared/tasks/outcome.ts";
import { collect } from "./collect.ts";
import type { DrivenRun, WorkflowContext } from "./context.ts";
import { type BacklogEstimate, estimateBacklog, LARGE_BACKLOG } from "./estimate.ts";
import { judgeFailures } from "./failures.ts";
import { freeUsd, shareUsd, usdPerTicket } from "./money.ts";
import { startRun } from "./start-run.ts";
import type { WorkflowLease } from "./store/lease.ts";
import { type OpenRun, raiseShare, readOpenRuns } from "./store/open-runs.ts";
import { isPolling, readWorkflowState, type WorkflowState } from "./store/state.ts";
import { countQueue } from "./store/tickets.ts";

const RUN_TICKETS = 200;
const MOST_RUNNING = { runs: 32, tickets: 1000 };
/** Until this many tickets have finished, nothing shows that the script works, so only one run's worth starts. */
const TRIAL_TICKETS = 16;
/** After a run starts, tickets gather for this long to share the next. */
export const GATHER_MS = 100;
const LOOK_MS = 1000;
/** Before another try at a script that can't start, and at a key or an account that was refused. */
const RETRY_MS = { start: 5000, refused: 60_000 };
/** For a run that waits under a daily cap which has since been removed. */
const NO_CAP_USD = 1e9;

export interface RunnerListener {
  /** Resolves once the backlog may be paid for. */
  onEstimate(estimate: BacklogEstimate): Promise<void>;
  onBlocked?(message: string): void;
}

interface Watch {
  nextLookMs: number;
  nextResumeMs: number;
  isDriven: boolean;
  /** As last seen. It is absent from when the run is started or resumed until the next look. */
  state?: RunState;
}

type WatchedRun = OpenRun & { watch: Watch };

const isRunning = ({ watch }: WatchedRun): boolean => !watch.state || isActive(watch.state.status);
const isRefused = ({ watch }: WatchedRun): boolean =>
  watch.state?.reason === "config" || watch.state?.reason === "billing";
const needsMoney = ({ watch: { state }, capUsd }: WatchedRun): boolean =>
  state?.cap === "maxCostUsd" && capUsd !== undefined;
const pauseOf = ({ id, watch }: WatchedRun): Pause => ({
  reason: watch.state!.reason!,
  message: `Run ${id} is paused. ${watch.state!.message}`,
});

/** Turns waiting tickets into runs, and runs into results. All that must outlive it is in Redis. */
export class Runner {
  readonly #context: WorkflowContext;
  readonly #lease: WorkflowLease;
  readonly #ended: AbortSignal;
  readonly #listener: RunnerListener;
  readonly #watches = new Map<string, Watch>();
  #nextStartMs = 0;
  #failedStart?: Pause;

  constructor(context: WorkflowContext, lease: WorkflowLease, ended: AbortSignal, listener: RunnerListener) {
    this.#context = context;
    this.#lease = lease;
    this.#ended = ended;
    this.#listener = listener;
  }

  async step(): Promise<void> {
    const { keys } = this.#context;
    const before = await this.#readRuns();
    const due = before.filter(({ watch }) => watch.nextLookMs <= performance.now());
    await Promise.all(due.map((run) => this.#look(run)));
    // The runs are read before the spend, so money that moves between the two is counted twice, not missed.
    const runs = due.length > 0 ? await this.#readRuns() : before;
    const [state, waiting] = await Promise.all([readWorkflowState(keys), countQueue(keys, "waiting")]);

    const obstacle = await this.#advance(runs, state, waiting);
    const blocked = runs.some(isRunning) ? undefined : obstacle;
    if (blocked?.message === state.blocked?.message) return;
    await this.#lease.write({
      blocked: blocked ? { reason: blocked.reason, message: blocked.message } : null,
    });
    if (blocked) this.#listener.onBlocked?.(blocked.message);
  }

  async #readRuns(): Promise<WatchedRun[]> {
    const runs = await readOpenRuns(this.#context.keys);
    const ids = new Set(runs.map(({ id }) => id));
    for (const id of this.#watches.keys()) if (!ids.has(id)) this.#watches.delete(id);
    return runs.map((run) => ({ ...run, watch: this.#watch(run.id) }));
  }

  #watch(id: string): Watch {
    if (!this.#watches.has(id)) this.#watches.set(id, { nextLookMs: 0, nextResumeMs: 0, isDriven: false });
    return this.#watches.get(id)!;
  }

  async #look(run: WatchedRun): Promise<void> {
    const { watch } = run;
    watch.nextLookMs = performance.now() + LOOK_MS;
    // A dry run holds the lease for polls while its process lives.
    if (run.isDry && (await isPolling(this.#context.keys))) return;
    watch.state = await collect(this.#context, run);
    if (!watch.state || watch.isDriven) return;
    const { status, reason, counts } = watch.state;
    // A decision that was made with no server up has left its run paused.
    const isDecided = reason === "approval" && counts.decided > 0 && watch.nextResumeMs === 0;
    if (isActive(status) || isDecided || (isRefused(run) && watch.nextResumeMs <= performance.now()))
      this.#follow(run.id, await this.#context.host.resume(run.id));
  }

  #follow(id: string, run: DrivenRun): void {
    const watch = this.#watch(id);
    const now = performance.now();
    Object.assign(watch, {
      isDriven: true,
      state: undefined,
      nextLookMs: now + LOOK_MS,
      nextResumeMs: now + RETRY_MS.refused,
    });
    void run
      .wait()
      .then(
        () => (watch.nextLookMs = 0),
        (error: unknown) => this.#ended.aborted || this.#context.notify(messageOf(error)),
      )
      .finally(() => {
        watch.isDriven = false;
        this.#context.wakeRunner.wake();
      });
  }

  /** Resumes or starts one run if it can, and otherwise says what is in the way. */
  async #advance(runs: WatchedRun[], state: WorkflowState, waiting: number): Promise<Pause | undefined> {
    const { maxCostUsdPerDay: capUsd = NO_CAP_USD } = this.#context.settings;
    const free = freeUsd(capUsd, state.spentTodayUsd, runs);
    const capped: Pause = {
      reason: "budget",
      message: `It has reached its cap of ${cost(capUsd)} a day. Tickets wait until midnight UTC, or a higher maxCostUsdPerDay.`,
    };
    const [refused, short, held] = [
      runs.find(isRefused),
      runs.find(needsMoney),
      runs.find((run) => !isRunning(run)),
    ];
    if (state.failurePause) return state.failurePause;
    if (refused) return pauseOf(refused);
    if (short) return (await this.#giveMoney(short, free)) ? undefined : capped;
    if (state.needsEstimate) return this.#blockingOnError(() => this.#estimate(state));
    if (waiting === 0 || state.running >= MOST_RUNNING.tickets) return held && pauseOf(held);
    if (free === 0) return held ? pauseOf(held) : capped;
    return this.#blockingOnError(() => this.#start(runs.filter(isRunning).length, state, waiting, free));
  }

  async #giveMoney({ id, capUsd, watch }: WatchedRun, free: number): Promise<boolean> {
    const maxCostUsd = capUsd! + free;
    // A former owner may have raised the share and then died.
    if (maxCostUsd <= watch.state!.budget.maxCostUsd! * (1 + 1e-9)) return false;
    if (!watch.isDriven && (await raiseShare(this.#context.keys, this.#lease.owner, id, maxCostUsd)))
      this.#follow(id, await this.#context.host.resume(id, { maxCostUsd }));
    return true;
  }

  /** A script that can't start blocks the workflow, and fails no ticket. */
  async #blockingOnError(work: () => Promise<void>): Promise<Pause | undefined> {
    if (this.#failedStart && performance.now() < this.#nextStartMs) return this.#failedStart;
    this.#failedStart = undefined;
    try {
      await work();
    } catch (error) {
      this.#ended.throwIfAborted();
      this.#failedStart = { reason: "config", message: messageOf(error) };
      this.#nextStartMs = performance.now() + RETRY_MS.start;
    }
    return this.#failedStart;
  }

  async #estimate(state: WorkflowState): Promise<void> {
    const { keys } = this.#context;
    if (await isPolling(keys)) return;
    const waiting = await countQueue(keys, "waiting");
    if (waiting >= LARGE_BACKLOG)
      await this.#listener.onEstimate(await estimateBacklog(this.#context, state, waiting));
    await this.#lease.write({ needsEstimate: null });
    this.#context.wakeRunner.wake();
  }

  async #start(running: number, state: WorkflowState, waiting: number, free: number): Promise<void> {
    if (running >= MOST_RUNNING.runs || (waiting < RUN_TICKETS && performance.now() < this.#nextStartMs))
      return;
    const { pause, mostRunning } = await judgeFailures(this.#context, state, waiting);
    if (pause) return this.#lease.write({ failurePause: pause });
    const limit = state.finished < TRIAL_TICKETS ? RUN_TICKETS : Math.min(mostRunning, MOST_RUNNING.tickets);
    // Tickets that wait for a person must not keep all others out.
    const room =
      running === 0 ? Math.min(limit, MOST_RUNNING.tickets - state.running) : limit - state.running;
    const most = Math.min(RUN_TICKETS, room);
    const each = usdPerTicket(state);
    const isCapped = this.#context.settings.maxCostUsdPerDay !== undefined;
    const capUsd = isCapped ? shareUsd(free, each && each * Math.min(most, waiting), running > 0) : undefined;
    if (most <= 0 || capUsd === 0) return;

    const started = await startRun(this.#context, this.#lease, { most, capUsd, dryRun: state.dryRun });
    if (!started) return;
    if (state.dryRun && waiting <= most) await this.#lease.write({ dryRun: null });
    this.#nextStartMs = performance.now() + (started.isRetry ? 0 : GATHER_MS);
    this.#follow(started.id, started.run);
    this.#context.wakeRunner.wake();
  }
}
