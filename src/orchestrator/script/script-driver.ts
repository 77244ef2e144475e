import type { Config } from "../../shared/config/resolve.ts";
import { readHeldSeqs } from "../../shared/store/runs/tasks/approvals.ts";
import { encodeUnreleased } from "../../shared/store/fleet/demand.ts";
import {
  encodeEntry,
  type Entry,
  hasEntriesAfter,
  JOURNAL_START,
  JournalReader,
  type NewEntry,
} from "../../shared/store/runs/script/journal.ts";
import type { Changes, Lease, RunView } from "../../shared/store/runs/lease.ts";
import { readOpenTasks, type TaskRef } from "../../shared/store/runs/tasks/open-tasks.ts";
import { SharedSchemas } from "../../shared/store/runs/tasks/schemas.ts";
import type { PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { encodeCursor, readCursor, readExcused } from "../../shared/store/runs/run-state.ts";
import type { BatchDriver } from "../batch/batch-driver.ts";
import type { Distilling } from "../distill/distilling.ts";
import type { Sandbox } from "../sandbox/protocol.ts";
import { repliesAreDue } from "./drain.ts";
import { decisionsPause, failuresPause, heldTasks, rowLimit } from "./holding-back.ts";
import { ReplayMismatchError } from "./mismatch.ts";
import { type LogLine, type ScriptEnd, ScriptState } from "./script-state.ts";
import { type AnswerSearches, SearchRunner } from "./search-runner.ts";
import { maxTasksOf, taskCapPause } from "./task-cap.ts";
import { type CallTool, ToolRunner } from "./tool-runner.ts";

const MAX_TASKS_PER_WRITE = 2000;
const MAX_CHARS_PER_WRITE = 4_000_000;
/** A run's first tasks go to the front of their queues, so that a small run never waits behind a large one. */
const FRONT_TASKS = 16;
/** An open task is given a job again this often, in case its job was lost. */
const ENQUEUE_AGAIN_MS = 5000;
/** How long to wait for the journal before looking at the run again. */
const WAIT_MS = { ramping: 5, backlog: 50, idle: 250 };

/** One script of a run: a stretch of its journal. */
export interface Segment {
  /** Distinguishes it from the run's other scripts. */
  key: string;
  code: string;
  seed: string;
  firstSeq: number;
  /** The journal entry that it starts after, and the time then. */
  afterId: string;
  timeMs: number;
}

export interface ScriptJob {
  lease: Lease;
  spec: PinnedRun;
  config: Config;
  isServer?: boolean;
  sandbox: Sandbox;
  segment: Segment;
  callTool: CallTool;
  answerSearches: AnswerSearches;
  /** Gets each line of console output once, however often the script is replayed. */
  onLog?: (line: LogLine) => void;
}

/**
 * Replays a script to the end of its journal, then drives it. Resolves once no reply is still due: to how the script
 * ended, or to `undefined` if the run stopped first.
 */
export async function driveScript(job: ScriptJob): Promise<ScriptEnd | undefined> {
  const sendsBatches = job.spec.batch && !job.spec.simulated;
  const batches = sendsBatches ? new (await import("../batch/batch-driver.ts")).BatchDriver(job) : undefined;
  const distilling = job.spec.roles.some(({ distill }) => distill)
    ? await (await import("../distill/distilling.ts")).Distilling.open(job, job.segment.firstSeq)
    : undefined;
  const journal = new JournalReader(job.lease.run, job.segment.afterId);
  try {
    return await new ScriptDriver(job, journal, batches, distilling).drive();
  } finally {
    journal.close();
    await batches?.close();
    await distilling?.close();
  }
}

/**
 * The stored cursor names the last entry whose effects are in Redis, and moves in the same write as they do.
 * So effects up to it are dropped on replay, and those after it are stored exactly once.
 */
class ScriptDriver {
  readonly #job: ScriptJob;
  readonly #journal: JournalReader;
  readonly #script: ScriptState;
  readonly #tools: ToolRunner;
  readonly #searches: SearchRunner;
  readonly #batches: BatchDriver | undefined;
  readonly #schemas = new SharedSchemas();
  #seen: string;
  #reading?: Promise<Entry[]>;
  #view!: RunView;
  #viewedAt = 0;
  #nextSweepMs = 0;
  /** Timers whose entries are written and not yet delivered. */
  readonly #firing = new Set<number>();

  constructor(
    job: ScriptJob,
    journal: JournalReader,
    batches: BatchDriver | undefined,
    distilling: Distilling | undefined,
  ) {
    this.#job = job;
    this.#batches = batches;
    this.#journal = journal;
    this.#script = new ScriptState(job.lease.run, job.spec, job.sandbox);
    this.#script.tasks.distilling = distilling;
    this.#tools = new ToolRunner(job.lease, this.#script.tools, job.callTool);
    this.#searches = new SearchRunner(job.lease, this.#script.searches, job.answerSearches);
    this.#seen = job.segment.afterId;
  }

  async drive(): Promise<ScriptEnd | undefined> {
    await this.#replay();
    await this.#batches?.start(this.#script.end !== undefined);
    while (!this.#script.end && this.#view.status === "running" && !this.#batches?.isCancelling)
      await this.#listen(await this.#advance());
    await this.#searches.stop();
    if (this.#batches && this.#view.status === "running") await this.#windUp(this.#batches);
    if (this.#end?.ok && !this.#job.spec.ask) this.#script.tasks.distilling?.noteEnd();
    do await this.#store(this.#end ? { fields: { firstLiveSeq: this.#script.nextSeq } } : {});
    while (await this.#awaitReplies());
    await this.#script.tasks.distilling?.finish(this.#view.counts);
    return this.#end;
  }

  /** A script isn't over while a batch of its own is out. */
  get #end(): ScriptEnd | undefined {
    return this.#batches?.isBusy ? undefined : this.#script.end;
  }

  /** Stores what the batches have finished, as the script ends or the run is cancelled. Nothing new is opened. */
  async #windUp(batches: BatchDriver): Promise<void> {
    await batches.windUp();
    while (this.#view.status === "running") {
      const woken = await batches.advance({ isIdle: true, openCount: 0, isFailing: false });
      const isOver = !batches.isBusy && !(await hasEntriesAfter(this.#job.lease.run, this.#seen));
      await this.#store({});
      if (isOver) return batches.cancelIfAsked();
      await this.#enqueue([...woken, ...(await this.#sweep(this.#view.nowMs))]);
      await this.#listen(WAIT_MS.backlog);
    }
  }

  async #replay(): Promise<void> {
    const { lease, segment } = this.#job;
    // Open tasks are read before the journal, so a task that closes in between is found in the journal.
    const [open, cursor, excused] = await Promise.all([
      readOpenTasks(lease.run),
      readCursor(lease.run, segment.key),
      readExcused(lease.run),
    ]);
    Object.assign(this.#script.failures, { excused, scriptKey: segment.key });
    await this.#script.start(segment);
    if (cursor) {
      for await (const _ of this.#deliverStored(cursor)) this.#script.takeEffects();
      this.#script.takeEffects();
    }
    for await (const _ of this.#deliverStored()) await this.#store({});
    const unexpected = open.find((task) => !this.#script.tasks.adopt(task));
    if (unexpected) throw new ReplayMismatchError(lease.run.id, unexpected.seq);
    await this.#store({});
  }

  /** Yields after each page, and reads the next one meanwhile. */
  async *#deliverStored(untilId?: string): AsyncIterable<void> {
    let entries = await this.#journal.stored(untilId);
    while (entries.length > 0) {
      [entries] = await Promise.all([this.#journal.stored(untilId), this.#deliver(entries)]);
      yield;
    }
  }

  async #deliver(entries: Entry[]): Promise<void> {
    await this.#script.deliver(entries);
    for (const { seq } of entries) this.#firing.delete(seq);
    this.#seen = entries.at(-1)?.id ?? this.#seen;
  }

  /** Fires timers, releases rows and dispatches tasks. Returns how long to wait before doing so again. */
  async #advance(): Promise<number> {
    const { lease, spec } = this.#job;
    const { tasks, timers, feeds } = this.#script;
    const failing = spec.simulated ? undefined : failuresPause(this.#script, this.#view);
    if (failing && !this.#batches?.isBusy) return this.#store({ pause: failing }).then(() => 0);
    const nowMs = this.#view.nowMs + (performance.now() - this.#viewedAt);
    const maxTasks = maxTasksOf(this.#view.budget, spec.input);
    const allowance = Math.max(0, Math.min(maxTasks - this.#view.counts.charged, MAX_TASKS_PER_WRITE));

    this.#tools.startNext(this.#view.counts.decided);
    this.#searches.startNext(tasks.backlogCount + tasks.openCount, spec.interpreter.memoryLimitBytes);
    const fired = timers.takeDue(nowMs, allowance);
    for (const seq of fired) this.#firing.add(seq);
    const distilled = tasks.distilling
      ? await this.#distill(tasks.distilling, allowance - fired.length, nowMs)
      : [];
    const limits = [...feeds.values()].map((feed) => feed.dispatchLimit(tasks));
    const opening = tasks.takeNext(
      allowance - fired.length - distilled.length,
      MAX_CHARS_PER_WRITE,
      nowMs,
      limits,
      rowLimit(this.#script, this.#view, spec.simulated),
      this.#batches?.mayOpen(tasks, heldTasks(this.#view)),
    );
    const released = await Promise.all(feeds.values().map((feed) => feed.release(lease.run, tasks)));
    const entries = [...fired.map(timerEntry), ...released.filter((entry) => entry !== undefined)];

    const isAtRest = (): boolean => !this.#tools.busy && !this.#script.awaitsRows;
    const quiet =
      isAtRest() && !this.#searches.busy && tasks.openCount - heldTasks(this.#view) + this.#firing.size === 0;
    const capped = allowance === 0 && (tasks.backlogCount > 0 || timers.nextDueMs <= nowMs);
    const cause = capped
      ? taskCapPause(maxTasks)
      : decisionsPause(this.#script, this.#view, this.#tools.heldCount);

    await this.#store({
      tasks: [...distilled, ...opening],
      entries: entries.map(encodeEntry),
      charged: fired.length + distilled.length + opening.length,
      pause: quiet && cause ? cause : tasks.distilling?.pause,
    });
    const woken = await this.#batches?.advance({
      isIdle: distilled.length + opening.length + entries.length === 0 && isAtRest(),
      openCount: tasks.openCount,
      isFailing: failing !== undefined,
    });
    await this.#enqueue([...this.#view.opened, ...(woken ?? []), ...(await this.#sweep(nowMs))]);

    if (this.#view.status !== "running") return 0;
    const waitMs =
      tasks.backlogCount === 0 && !this.#tools.busy && !this.#batches?.isGathering
        ? WAIT_MS.idle
        : opening.length > 0
          ? WAIT_MS.ramping
          : WAIT_MS.backlog;
    return capped ? waitMs : Math.min(waitMs, timers.nextDueMs - nowMs);
  }

  /** Puts in the backlog the withheld tasks that go to the model, and returns those that the classifier answers. */
  async #distill(
    distilling: Distilling,
    most: number,
    nowMs: number,
  ): Promise<NonNullable<Changes["tasks"]>> {
    const { tasks, feeds } = this.#script;
    const { ask, released } = await distilling.step({
      counts: this.#view.counts,
      unreleased: [...feeds.values()].map((feed) => feed.unreleased),
      isFed: this.#script.awaitsRows,
      inWaves: this.#batches?.isOn ?? false,
      most,
    });
    for (const seq of ask) tasks.admit(seq);
    return released.map(({ seq, answer }) => tasks.answer(seq, answer, nowMs));
  }

  /** A parked task has no job. It gets one from whoever decides, or when its batch is back. */
  async #sweep(nowMs: number): Promise<TaskRef[]> {
    if (nowMs < this.#nextSweepMs) return [];
    this.#nextSweepMs = nowMs + ENQUEUE_AGAIN_MS / 2;
    if (this.#batches?.isAllParked) return [];
    const parked = heldTasks(this.#view) > 0 ? await readHeldSeqs(this.#job.lease.run) : new Set<number>();
    for (const seq of (await this.#batches?.parkedSeqs()) ?? []) parked.add(seq);
    return this.#script.tasks.takeStale(nowMs - ENQUEUE_AGAIN_MS, nowMs, parked);
  }

  #enqueue(tasks: TaskRef[]): Promise<void> {
    const { lease, spec, segment } = this.#job;
    return lease.run.store.queues.add(
      lease.run.id,
      spec,
      tasks,
      ({ seq }) => seq < segment.firstSeq + FRONT_TASKS,
    );
  }

  /** Writes the script's effects so far, together with `changes`. */
  async #store(changes: Changes): Promise<void> {
    const { lease, segment, onLog } = this.#job;
    const { logs, ...effects } = this.#script.takeEffects();
    const distilled = this.#script.tasks.distilling?.takeChanges();
    const fields: Changes["fields"] = {
      ...changes.fields,
      ...distilled?.fields,
      cursor: encodeCursor(segment.key, this.#seen),
    };
    this.#schemas.note(changes.tasks ?? [], fields);
    const feeds = this.#script.end ? [] : [...this.#script.feeds.values()];
    fields.unreleased = encodeUnreleased(feeds.map((feed) => feed.unreleased));
    if (effects.clearResults || effects.results.length > 0)
      fields.rows = JSON.stringify(this.#script.mapping!.tally.counts);
    const seen = this.#seen === JOURNAL_START ? undefined : this.#seen;

    this.#view = await lease.write({ ...changes, ...effects, ...distilled, fields, seen });
    this.#viewedAt = performance.now();
    this.#script.tasks.observe(this.#view.counts, this.#view.nowMs);
    for (const line of logs) onLog?.(line);
  }

  /** Delivers what the journal gets within `waitMs`. A read that is still waiting is kept for the next call. */
  async #listen(waitMs: number): Promise<void> {
    this.#reading ??= this.#journal.next();
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>(
      (resolve) => (timer = setTimeout(resolve, Math.max(0, waitMs), undefined)),
    );
    const entries = await Promise.race([this.#reading, late]).finally(() => clearTimeout(timer));
    if (!entries) return;
    this.#reading = undefined;
    await this.#deliver(entries);
  }

  /** Replies in flight are paid for, so they are stored before the run stops. False once none is due. */
  async #awaitReplies(): Promise<boolean> {
    const { run } = this.#job.lease;
    const due = this.#tools.busy || (await repliesAreDue(run, this.#view));
    // The journal is read last, since a reply that is no longer due is in it by then.
    if (!due && (this.#script.end || !(await hasEntriesAfter(run, this.#seen)))) return false;
    await this.#listen(WAIT_MS.backlog);
    return true;
  }
}

function timerEntry(seq: number): NewEntry {
  return { kind: "timer", seq, mark: "", payload: "null" };
}
