import { hasFileTools } from "../shared/config/file-tool-names.ts";
import type { Role } from "../shared/config/roles.ts";
import type { Job } from "../shared/store/fleet/job-source.ts";
import { parseJobId } from "../shared/store/fleet/queues.ts";
import { RunKeys } from "../shared/store/runs/run-keys.ts";
import type { Claim } from "../shared/store/runs/tasks/claims.ts";
import {
  type AttemptOutcome,
  failed,
  GIVE_WAY,
  isOutcome,
  REQUEUE,
  type TaskOutcome,
} from "../shared/tasks/outcome.ts";
import type { TaskFiles } from "../shared/workspace/task-files.ts";
import { ArraySet } from "./array-set.ts";
import { AttachmentMemory } from "./attachment-memory.ts";
import { Claimer } from "./claimer.ts";
import type { JobEnd } from "./queue-consumer.ts";
import type { Slots } from "./slots.ts";
import { runSubagent } from "./subagent/run-subagent.ts";
import { TaskAttempt } from "./task-attempt.ts";
import type { Throttle, WorkerParts } from "./throttle.ts";

const WORKER_LOST = failed({
  code: "worker_lost",
  message:
    "Every worker that took this task died, the last with no other task on it. Check the role's tools for a crash.",
});

/** Takes a job through its task: claim, run, commit. */
export class TaskRunner {
  readonly #parts: WorkerParts;
  readonly #slots: Slots;
  readonly #claimers = new Map<string, Claimer>();
  readonly #attempts = new ArraySet<TaskAttempt>();
  readonly #closingBudgets = new Set<Promise<void>>();
  readonly #attachmentMemory = new AttachmentMemory();
  #isStopping = false;

  constructor(parts: WorkerParts, slots: Slots) {
    this.#parts = parts;
    this.#slots = slots;
  }

  get active(): number {
    return this.#attempts.size;
  }

  /** Is given one slot with the job, and gives it back. */
  async handle(job: Job, role: Role, throttle: Throttle): Promise<JobEnd> {
    const { runId, seq, fingerprint } = parseJobId(job.id);
    const claimer = this.#claimerOf(runId);
    let slotsHeld = 1;
    let attempt: TaskAttempt | undefined;
    claimer.users++;
    try {
      let claim = await claimer.claim({ seq, fingerprint, alone: false });
      if (!claim) return "finished";
      const client = await claimer.clientFor(claim);
      client.budget.capped = claim.capped;
      if (claim.handling === "isolated") {
        this.#slots.give(slotsHeld);
        slotsHeld = await this.#slots.takeAll();
        claim = await claimer.claim({ seq, fingerprint, alone: true });
      }
      const waitMs = Date.now() - job.timestamp;
      const task = { seq, fingerprint, role: role.pinned.name, row: claim?.row };
      attempt = new TaskAttempt(client, task, claim?.checkpoint);
      if (this.#parts.tracing) attempt.beginTrace(this.#parts.tracing, job.timestamp, role);
      this.#attempts.add(attempt);
      client.listeners.add(attempt);

      const files = hasFileTools(attempt.pinned) ? await openFiles(attempt) : undefined;
      const run = (): Promise<AttemptOutcome> => this.#run(attempt!, claim, role, throttle);
      const outcome = await (files?.during(run) ?? run());
      return await this.#commit(attempt, outcome, { files, throttle, waitMs });
    } finally {
      if (attempt) this.#forget(attempt);
      claimer.users--;
      this.#slots.give(slotsHeld);
    }
  }

  /** Asks each run with a task here how it stands, and forgets the runs that have none. */
  async pollRuns(): Promise<void> {
    for (const [runId, claimer] of this.#claimers) if (claimer.users === 0) this.#claimers.delete(runId);
    const clients = new Set(this.#attempts.values().map(({ client }) => client));
    await Promise.all(clients.values().map((client) => client.report({})));
  }

  /** Resolves once finished tasks have given back their money, which would otherwise count as spent. */
  async moneyReturned(): Promise<void> {
    await Promise.all(this.#closingBudgets);
  }

  /** Requeues the tasks that are only waiting to send a request. */
  requeueWaiting(): void {
    for (const attempt of this.#attempts.values()) attempt.abortIfWaiting();
  }

  requeueAll(): void {
    this.#isStopping = true;
    for (const attempt of this.#attempts.values()) attempt.abort();
  }

  async #run(
    attempt: TaskAttempt,
    claim: Claim | null,
    role: Role,
    throttle: Throttle,
  ): Promise<AttemptOutcome> {
    if (!claim || this.#isStopping) return REQUEUE;
    if (claim.handling === "poison") return WORKER_LOST;
    const { pinned, client } = attempt;
    if (client.spec.batch && !client.spec.simulated)
      attempt.batch = await (await import("./batched-task.ts")).BatchedTask.open(attempt);
    throttle.isBatching = attempt.batch !== undefined;
    const references =
      (pinned.examples || pinned.knowledge) &&
      (await (await import("./run-references.ts")).referencesOf(attempt, claim, this.#parts, throttle));
    if (references && isOutcome(references)) return references;
    const found =
      claim.attachments &&
      (await (
        await import("../shared/workspace/attachments.ts")
      ).findAttachments(client.run, client.spec, claim.attachments));
    if (found && "code" in found) return failed(found);
    using memory = found && (await this.#attachmentMemory.hold(found.bytes, attempt.signal));
    if (found && !memory) return GIVE_WAY;
    const attachments = found && (await found.load());
    return await runSubagent({
      pinned,
      role,
      description: claim.description,
      schema: claim.schema,
      attachments,
      references,
      context: client.spec.context,
      gateway: this.#parts.gateway,
      caller: attempt,
      store: attempt,
      batch: attempt.batch,
      onModel: (model) => throttle.follow(model, pinned.timeoutMs),
    });
  }

  async #commit(attempt: TaskAttempt, end: AttemptOutcome, commit: CommitParts): Promise<JobEnd> {
    const { client, task, pinned, beganAt } = attempt;
    if (end.type !== "requeue") commit.throttle.noteEmbeddings(true);
    switch (end.type) {
      case "closed":
        await this.#close(attempt, end.outcome, commit);
        return "finished";
      case "parked":
        return (await attempt.park(end.approvalIds)) ? "finished" : "requeued";
      case "requeue":
        await client.report({ handedBack: task });
        // A paused run gives its open tasks new jobs when it resumes.
        if (!attempt.isWanted) return "finished";
        return end.atBack ? "requeuedAtBack" : "requeued";
      case "pause": {
        const pauses = await commit.throttle.mustPause(end, client.run, pinned, beganAt);
        await client.report({ handedBack: task, pause: pauses ? end.pause : undefined });
        return pauses ? "finished" : "requeued";
      }
    }
  }

  async #close(
    attempt: TaskAttempt,
    outcome: TaskOutcome,
    { files, throttle, waitMs }: CommitParts,
  ): Promise<void> {
    const { store, logger } = this.#parts;
    const { durationMs, task } = attempt;
    // A conflict over a file turns a success into a failure.
    const close = (last: TaskOutcome, footprint?: string): Promise<boolean> =>
      attempt.close((outcome = last), footprint);
    const counted = await (files?.closeWith(outcome, close) ?? close(outcome));
    if (counted) store.tally.recordTask(attempt.source, outcome, { durationMs, waitMs });
    if (counted) attempt.trace?.close(outcome);
    if (outcome.ok) await throttle.succeeded(attempt.beganAt);
    const ids = { run: attempt.runId, task: task.seq, role: task.role };
    if (outcome.ok) logger.debug(ids, "task succeeded");
    else logger.warn({ ...ids, code: outcome.code }, "task failed");
  }

  #claimerOf(runId: string): Claimer {
    const { store, workerId } = this.#parts;
    if (!this.#claimers.has(runId))
      this.#claimers.set(runId, new Claimer(new RunKeys(store, runId), workerId));
    return this.#claimers.get(runId)!;
  }

  #forget(attempt: TaskAttempt): void {
    const closing = attempt.budget.close();
    if (closing) this.#closingBudgets.add(closing);
    void closing?.then(() => this.#closingBudgets.delete(closing));
    attempt.client.listeners.delete(attempt);
    this.#attempts.delete(attempt);
  }
}

interface CommitParts {
  files: TaskFiles | undefined;
  throttle: Throttle;
  /** How long the job waited in its queue. */
  waitMs: number;
}

async function openFiles({ client, pinned, task }: TaskAttempt): Promise<TaskFiles> {
  const { TaskFiles } = await import("../shared/workspace/task-files.ts");
  const parts = {
    run: client.run,
    files: pinned.files === true,
    workspace: client.spec.workspace,
    skills: pinned.skills,
  };
  return TaskFiles.open(parts, { ...task, worker: client.worker });
}
