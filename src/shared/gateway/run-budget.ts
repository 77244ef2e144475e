import { randomUUID } from "node:crypto";
import { getOrInsert } from "../get-or-insert.ts";
import { type CostEstimate, reserveCost } from "../store/runs/usage/reservations.ts";
import type { RunKeys } from "../store/runs/run-keys.ts";
import { type AttemptOutcome, GIVE_WAY, REQUEUE } from "../tasks/outcome.ts";
import type { Caller } from "./caller.ts";
import { costCapPause } from "./explain.ts";
import { SerialTask } from "./serial-task.ts";
import { TokenEstimator } from "./token-estimator.ts";
import { WaitQueue } from "./wait-queue.ts";
import { LONG_WAIT_MS } from "./waits.ts";

const LIFE_MS = 10_000;
const RENEW_MS = 2000;
/** How often to look whether other processes have given money back. */
const POLL_MS = 25;
const [MIN_BATCH, MAX_BATCH] = [16, 256];

export interface BudgetOptions {
  simulated: boolean;
  /** Resolves once all the usage that callers have been told of is in the run's counts. */
  flush(): Promise<unknown>;
}

/** What one role's requests and tasks have cost in this run. */
export interface RoleCosts {
  estimator: TokenEstimator;
  /** Of the tasks that took several requests. */
  mostTaskUsd: number;
}

/** Money for one request, and for its task's later ones. */
export interface Grant {
  readonly role: string;
  inFlightUsd: number;
  laterUsd: number;
}

interface Ask {
  /** Called anew each time, since replies that come during the wait change it. */
  estimate(): CostEstimate;
  requeueAt: number;
}

/**
 * This process's share of one run's cost cap.
 *
 * Money is reserved before a request, and given back only after its real cost is in the run's counts. So what is
 * spent and what is reserved together stay within the cap, and the run pauses only when nothing is reserved.
 */
export class RunBudget {
  /** Whoever knows that the run has no cap may clear this, which saves every round trip. */
  capped = true;
  readonly simulated: boolean;
  readonly #run: RunKeys;
  readonly #options: BudgetOptions;
  readonly #holder = randomUUID();
  readonly #costs = new Map<string, RoleCosts>();
  readonly #grants = new Set<Grant>();
  readonly #begunTasks = new WaitQueue<Ask, Grant | AttemptOutcome>();
  readonly #newTasks = new WaitQueue<Ask, Grant | AttemptOutcome>();
  readonly #reserving = new SerialTask(() => this.#reserve());
  #nextRound: PromiseWithResolvers<void> | undefined;
  #batch = MAX_BATCH;
  #gaveBack = false;

  constructor(run: RunKeys, options: BudgetOptions) {
    this.#run = run;
    this.#options = options;
    this.simulated = options.simulated;
  }

  costsOf(role: string): RoleCosts {
    return getOrInsert(this.#costs, role, () => ({ estimator: new TokenEstimator(), mostTaskUsd: 0 }));
  }

  /** Tasks that have begun are served first. A new one spends a long wait in its queue, if it can. */
  async take(
    estimate: () => CostEstimate,
    isNewTask: boolean,
    caller: Caller,
  ): Promise<Grant | AttemptOutcome> {
    const queue = isNewTask ? this.#newTasks : this.#begunTasks;
    const requeueAt = isNewTask && caller.canRequeue ? performance.now() + LONG_WAIT_MS : Infinity;
    this.#reserving.runWithin(0);
    return (await queue.join({ estimate, requeueAt }, caller.signal)) ?? REQUEUE;
  }

  giveBack(grant: Grant, part: "inFlightUsd" | "laterUsd"): void {
    grant[part] = 0;
    if (grant.inFlightUsd + grant.laterUsd === 0) this.#grants.delete(grant);
    this.#gaveBack ||= part === "inFlightUsd";
    this.#reserving.runWithin(0);
  }

  /** Resolves once Redis knows what has been given back. A process that left sooner would be charged for it. */
  synced(): Promise<void> {
    this.#reserving.runWithin(0);
    return (this.#nextRound ??= Promise.withResolvers()).promise;
  }

  async #reserve(): Promise<number> {
    const round = this.#nextRound;
    this.#nextRound = undefined;
    try {
      const mayHaveMore = await this.#serveWaiters();
      if (this.#begunTasks.length + this.#newTasks.length > 0) return mayHaveMore ? 0 : POLL_MS;
    } catch (error) {
      this.#begunTasks.rejectAll(error);
      this.#newTasks.rejectAll(error);
    } finally {
      round?.resolve();
    }
    return this.#grants.size > 0 ? RENEW_MS : Infinity;
  }

  /** Resolves to true if all that it asked for was granted. */
  async #serveWaiters(): Promise<boolean> {
    const held = this.#held();
    if (this.#gaveBack) {
      this.#gaveBack = false;
      await this.#options.flush();
    }
    const waiters = this.#begunTasks.slice(0, this.#batch);
    waiters.push(...this.#newTasks.slice(0, this.#batch - waiters.length));
    const estimates = waiters.map(({ item }) => item.estimate());
    const reservation = { holder: this.#holder, ...held, estimates, lifeMs: LIFE_MS };
    const { grantedUsd, reachedCapUsd } = await reserveCost(this.#run, reservation);
    for (const [index, inFlightUsd] of grantedUsd.entries()) {
      const { role, laterUsd } = estimates[index]!;
      const grant = { role, inFlightUsd, laterUsd };
      if (waiters[index]!.serve(grant)) this.#grants.add(grant);
      else this.#reserving.runWithin(0);
    }
    const isShort = grantedUsd.length < waiters.length;
    this.#batch = isShort ? MIN_BATCH : MAX_BATCH;
    if (isShort) this.#sendAway(reachedCapUsd);
    return !isShort;
  }

  #sendAway(reachedCapUsd: number | undefined): void {
    if (reachedCapUsd !== undefined) {
      for (const queue of [this.#begunTasks, this.#newTasks]) queue.serveAll(costCapPause(reachedCapUsd));
      return;
    }
    const now = performance.now();
    for (const waiter of this.#newTasks.slice(0)) if (waiter.item.requeueAt < now) waiter.serve(GIVE_WAY);
  }

  #held(): { inFlightUsd: Record<string, number>; laterUsd: number } {
    const held = { inFlightUsd: Object.create(null) as Record<string, number>, laterUsd: 0 };
    for (const { role, inFlightUsd, laterUsd } of this.#grants) {
      if (inFlightUsd > 0) held.inFlightUsd[role] = (held.inFlightUsd[role] ?? 0) + inFlightUsd;
      held.laterUsd += laterUsd;
    }
    return held;
  }
}
