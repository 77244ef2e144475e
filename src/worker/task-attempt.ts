import type { PinnedRole, Role } from "../shared/config/roles.ts";
import type { Caller } from "../shared/gateway/caller.ts";
import { TaskBudget } from "../shared/gateway/task-budget.ts";
import { unlessAborted } from "../shared/gateway/waits.ts";
import { CallLog, type CallRequest, type RecordedCall } from "../shared/store/runs/calls/call-log.ts";
import {
  type ApprovalState,
  askApproval,
  type GuardedCall,
  holdTask,
  type TaskAsker,
} from "../shared/store/runs/tasks/approvals.ts";
import type { Closing, RunStanding } from "../shared/store/runs/tasks/claims.ts";
import { encodeAccount } from "../shared/store/runs/tasks/closed-tasks.ts";
import { type TaskRef, taskIdOf } from "../shared/store/runs/tasks/open-tasks.ts";
import type { Source } from "../shared/store/tally.ts";
import { type AttemptOutcome, REQUEUE, type Step, type TaskOutcome } from "../shared/tasks/outcome.ts";
import { addUsage, noUsage, type RequestReport, type Usage } from "../shared/tasks/usage.ts";
import type { TaskTrace, TraceTimes, Tracing } from "../shared/tracing/tracing.ts";
import type { BatchedTask } from "./batched-task.ts";
import type { RunClient, TaskUpdate } from "./run-client.ts";
import type { TaskStore } from "./subagent/job.ts";

const MAX_STEPS_KEPT = 200;

/** What earlier attempts have used. */
type StoredProgress = [
  durationMs: number,
  requests: number,
  usage: Usage,
  steps: Step[],
  model?: string,
  sources?: string[],
  traceTimes?: TraceTimes,
];

function splitFirstLine(text: string): [string, string] {
  const lineEnd = text.indexOf("\n");
  return [text.slice(0, lineEnd), text.slice(lineEnd + 1)];
}

/**
 * One worker's try at one task: what it has used, and whether it should go on.
 *
 * A checkpoint's first line is its `StoredProgress`, and the rest is the subagent's. Each of a checkpoint's parts starts
 * with a line of the steps since the part before, so that those too are written once.
 */
export class TaskAttempt implements Caller, TaskStore {
  readonly canRequeue = true;
  readonly client: RunClient;
  readonly task: TaskRef & { row?: number };
  readonly pinned: PinnedRole;
  readonly source: Source;
  readonly budget: TaskBudget;
  readonly beganAt = performance.now();
  readonly checkpoint: string | undefined;
  readonly checkpointParts: string[] = [];
  /** False once its run has stopped, or the task has gone to another worker. */
  isWanted = true;
  exampleRows: number[] | undefined;
  readonly sources = new Set<string>();
  /** There unless its requests go live. */
  batch: BatchedTask | undefined;
  trace: TaskTrace | undefined;
  readonly #abort = new AbortController();
  readonly #usage = noUsage();
  readonly #steps: Step[] = [];
  #partCount = 0;
  #stepsInParts = 0;
  #earlierMs = 0;
  #traceTimes: TraceTimes | undefined;
  #model: string | undefined;
  #requests = 0;
  #requestsInFlight = 0;
  #isWaiting = false;

  constructor(client: RunClient, task: TaskAttempt["task"], stored: string[] | undefined) {
    this.client = client;
    this.task = task;
    this.pinned = client.spec.roles.find(({ name }) => name === task.role)!;
    this.budget = new TaskBudget(client.budget, task.role);
    this.source = { role: task.role, simulated: client.spec.simulated };
    if (stored === undefined) return;
    const [latest, ...parts] = stored.map(splitFirstLine);
    const progress = JSON.parse(latest![0]) as StoredProgress;
    const [durationMs, requests, usage, latestSteps, model, sources, traceTimes] = progress;
    this.#earlierMs = durationMs;
    this.#requests = requests;
    Object.assign(this.#usage, usage);
    this.#model = model;
    this.sources = new Set(sources);
    this.#traceTimes = traceTimes;
    const earlierSteps = parts.flatMap(([steps]) => JSON.parse(steps) as Step[]);
    this.#steps = [...earlierSteps, ...latestSteps];
    this.#stepsInParts = earlierSteps.length;
    this.#partCount = parts.length;
    this.checkpoint = latest![1];
    this.checkpointParts = parts.map(([, text]) => text);
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get runId(): string {
    return this.client.run.id;
  }

  get taskId(): string {
    return taskIdOf(this.runId, this.task.seq);
  }

  get durationMs(): number {
    return this.#earlierMs + performance.now() - this.beganAt;
  }

  beginTrace(tracing: Tracing, queuedAt: number, own: Role): void {
    const { uid: runUid, simulated } = this.client.spec;
    const { seq, row, role } = this.task;
    const isRedacted = Boolean(this.pinned.redact ?? own.pinned.redact);
    const times = { queuedAt, earlier: this.#traceTimes };
    this.trace = tracing.begin({
      runId: this.runId,
      runUid,
      seq,
      row,
      role,
      simulated,
      isRedacted,
      ...times,
    });
  }

  maySend(): boolean {
    if (!this.isWanted) return false;
    this.#requestsInFlight++;
    this.#isWaiting = false;
    return true;
  }

  afterRequest(report: RequestReport): void {
    const { model, usage } = report;
    this.#requestsInFlight--;
    this.countRequest(model, usage);
    this.client.run.store.tally.recordRequest(this.source, report);
    if (usage) this.#reportLater({ paid: { role: this.task.role, usage } });
  }

  /** For the task's own account alone, which is enough for a reply from a batch: the run has counted that. */
  countRequest(model: string, usage: Usage | undefined): void {
    this.#requests++;
    if (!usage) return;
    this.#model = model;
    addUsage(this.#usage, usage);
  }

  waiting(message?: string): void {
    this.#isWaiting = true;
    if (message) this.#reportLater({ waiting: message });
  }

  usedFallback(): void {
    this.#reportLater({ fellBack: this.task.fingerprint });
  }

  /** Waits for work that tasks share, which goes on if this one is told to stop. */
  async waitFor<T extends object>(work: Promise<T>): Promise<T | AttemptOutcome> {
    this.#isWaiting = true;
    const result = await unlessAborted(work, this.signal);
    this.#isWaiting = false;
    return result ?? REQUEUE;
  }

  step(step: Step): void {
    if (this.#steps.length < MAX_STEPS_KEPT) this.#steps.push(step);
  }

  /** A request in flight is paid for, and a tool may be halfway through a change, so only a cancel cuts them short. */
  onStanding({ status, firstLiveSeq }: RunStanding): void {
    this.isWanted = (status === "running" || status === "queued") && this.task.seq >= firstLiveSeq;
    if (status === "cancelled" || status === "deleted") this.abort();
    else if (!this.isWanted) this.abortIfWaiting();
  }

  abortIfWaiting(): void {
    if (this.#isWaiting && this.#requestsInFlight === 0) this.abort();
  }

  abort(): void {
    this.#abort.abort();
  }

  async saveCheckpoint(subagentText: string, subagentPart?: string): Promise<void> {
    const partsBefore = this.#partCount;
    const steps = this.#steps.slice(this.#stepsInParts);
    const part = subagentPart && `${JSON.stringify(steps)}\n${subagentPart}`;
    if (part) {
      this.#partCount++;
      this.#stepsInParts = this.#steps.length;
    }
    const progress: StoredProgress = [
      Math.round(this.durationMs),
      this.#requests,
      this.#usage,
      part ? [] : steps,
      this.#model,
      [...this.sources],
    ];
    if (this.trace) progress.push(this.trace.times());
    const text = `${JSON.stringify(progress)}\n${subagentText}`;
    if (await this.client.saveCheckpoint({ ...this.task, text, partsBefore, part })) return;
    this.client.listeners.delete(this);
    this.isWanted = false;
    this.abort();
  }

  askApproval(call: GuardedCall): Promise<ApprovalState> {
    return askApproval(this.client.run, this.#asker, call);
  }

  beginCall(call: CallRequest): Promise<RecordedCall> {
    const { run, spec } = this.client;
    return new CallLog(run, spec).begin({ ...call, row: this.task.row, task: this.task.fingerprint });
  }

  /** False if a decision has come already. */
  async park(approvalIds: string[]): Promise<boolean> {
    if (this.batch?.wantsToPark) return this.batch.park().then(() => true);
    return holdTask(this.client.run, this.#asker, approvalIds);
  }

  /** False if the task had been closed or withdrawn, or a file that it wrote has changed. */
  close(outcome: TaskOutcome, footprint?: string): Promise<boolean> {
    const { seq, fingerprint, role } = this.task;
    const lastReply = outcome.ok ? undefined : outcome.lastReply;
    const { worker } = this.client;
    const durationMs = Math.round(this.durationMs);
    const account = encodeAccount(
      {
        worker,
        durationMs,
        requests: this.#requests,
        model: this.#model,
        steps: this.#steps,
        lastReply,
        exampleRows: this.exampleRows,
        sources: this.pinned.knowledge && [...this.sources],
      },
      this.#usage,
    );
    const closing: Closing = {
      seq,
      fingerprint,
      account,
      footprint,
      outcome: outcome.ok ? outcome.value : "",
    };
    if (!outcome.ok) {
      const { code, message } = outcome;
      closing.code = code;
      closing.outcome = JSON.stringify({
        name: "TaskError",
        message,
        code,
        subagentType: role,
        taskId: this.taskId,
      });
    }
    return this.client.report({ closing });
  }

  get #asker(): TaskAsker {
    return { ...this.task, worker: this.client.worker, uid: this.client.spec.uid };
  }

  /** A report fails only when the store has closed, and then the task's closing fails too. */
  #reportLater(update: TaskUpdate): void {
    this.client.report(update).catch(() => {});
  }
}
