import { randomUUID } from "node:crypto";
import { MAIN_AGENT } from "../../shared/config/main-agent.ts";
import { type RequestBudget, TaskBudget } from "../../shared/gateway/task-budget.ts";
import { mutex } from "../../shared/mutex.ts";
import { isOutcome } from "../../shared/tasks/outcome.ts";
import type { Caller } from "../../shared/gateway/caller.ts";
import type { RequestReport } from "../../shared/tasks/usage.ts";
import { RunBudget } from "../../shared/gateway/run-budget.ts";
import { repeat } from "../../shared/repeat.ts";
import { type Report, sendReport } from "../../shared/store/runs/tasks/claims.ts";
import { readStatus } from "../../shared/store/runs/run-state.ts";
import type { Ownership } from "../ownership.ts";

const POLL_MS = 250;

/** The main agent's side of its requests: they count in its run, and stop with it. */
export class AgentCaller implements Caller {
  readonly signal: AbortSignal;
  readonly budget: RequestBudget;
  readonly #ownership: Ownership;
  readonly #stop = new AbortController();
  readonly #reporter = `${MAIN_AGENT}-${randomUUID()}`;
  readonly #mutex = mutex();
  readonly #stopPolling: () => void;
  #givenBack: Promise<void> | undefined;
  #reports = 0;
  /** Between requests. A request in flight is paid for, so only a cancel cuts that short. */
  #isWaiting = false;
  #saidWaiting = "";

  constructor(ownership: Ownership) {
    const { lease, spec } = ownership;
    this.#ownership = ownership;
    this.signal = AbortSignal.any([lease.signal, this.#stop.signal]);
    const options = { simulated: spec.simulated, flush: () => this.#flush() };
    const runBudget = new RunBudget(lease.run, options);
    this.budget = {
      // It may wait for tasks between its requests, so it holds money for one request at a time.
      reserve: async (request, caller) => {
        // A resume may set a cap at any time. Without one, the model needs no price.
        runBudget.capped = (await lease.write({})).budget.maxCostUsd !== undefined;
        const budget = new TaskBudget(runBudget, MAIN_AGENT);
        const reserved = await budget.reserve(request, caller);
        const close = (): void => void (this.#givenBack = budget.close() ?? this.#givenBack);
        if (reserved && !isOutcome(reserved))
          return { ...reserved, settle: (usage) => (reserved.settle(usage), close()) };
        close();
        return reserved;
      },
    };
    this.#stopPolling = repeat(
      POLL_MS,
      () => this.#giveUpWaitingIfStopped(),
      () => {},
    );
  }

  async maySend(): Promise<boolean> {
    this.#isWaiting = false;
    return !(await this.#hasStopped());
  }

  afterRequest(report: RequestReport): void {
    const { lease, spec } = this.#ownership;
    this.#isWaiting = report.outcome !== "ok";
    lease.run.store.tally.recordRequest({ role: MAIN_AGENT, simulated: spec.simulated }, report);
    if (report.usage) this.#report({ usage: { [MAIN_AGENT]: report.usage } });
    if (this.#isWaiting || !this.#saidWaiting) return;
    this.#saidWaiting = "";
    this.#report({ waiting: "" });
  }

  waiting(message?: string): void {
    this.#isWaiting = true;
    if (!message || message === this.#saidWaiting) return;
    this.#saidWaiting = message;
    this.#report({ waiting: message });
  }

  /** Its steps are in its checkpoint. */
  step(): void {}

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopPolling();
    await this.#flush();
    await this.#givenBack;
  }

  #flush(): Promise<void> {
    return this.#mutex(async () => {});
  }

  async #hasStopped(): Promise<boolean> {
    return (await readStatus(this.#ownership.lease.run)) !== "running";
  }

  async #giveUpWaitingIfStopped(): Promise<void> {
    if (this.#isWaiting && (await this.#hasStopped()) && this.#isWaiting) this.#stop.abort();
  }

  /** Not through the lease, since a reply is paid for even if the run has changed hands. It fails only once the store has closed. */
  #report(update: Partial<Report>): void {
    const { lease, spec } = this.#ownership;
    const reporter = { worker: this.#reporter, uid: spec.uid, number: ++this.#reports };
    const report = { usage: {}, closings: [], handedBack: [], ...update };
    this.#mutex(() => sendReport(lease.run, reporter, report)).catch(() => {});
  }
}
