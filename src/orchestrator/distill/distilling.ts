import type { Config } from "../../shared/config/resolve.ts";
import type { Counts } from "../../shared/store/runs/counts.ts";
import type { Changes, Lease } from "../../shared/store/runs/lease.ts";
import type { PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { readDistillNotices } from "../../shared/store/runs/run-state.ts";
import type { Entry } from "../../shared/store/runs/script/journal.ts";
import { encodeGuesses, type Guess, readGuesses } from "../../shared/store/runs/tasks/guesses.ts";
import type { TaskRef, TaskRequest } from "../../shared/store/runs/tasks/open-tasks.ts";
import type { Pause } from "../../shared/tasks/outcome.ts";
import { DistilledRole } from "./distilled-role.ts";
import type { RunEmbeddings } from "./embeddings.ts";

const MOST_NOTICES = 10;

/** How the script stands. */
export interface Outlook {
  counts: Counts;
  /** The rows that it has yet to get, and the roles that they go to first. */
  unreleased: { rows: number; roles: string[] }[];
  /** Rows are on their way to it. */
  isFed: boolean;
  inWaves: boolean;
  /** The most answers to release now. */
  most: number;
}

/**
 * A script's roles that have `distill`. It withholds their tasks from dispatch, and then either has each one asked of
 * the model or answers it. All that it decides is in the journal or in `takeChanges`, so replay needs no classifier.
 */
export class Distilling {
  readonly #roles = new Map<string, DistilledRole>();
  /** Each role's successes that the script has had, which the run's counts can lag. */
  readonly #delivered = new Map<string, number>();
  #embeddings?: RunEmbeddings;
  #notices = new Set<string>();
  #storedNotices = 0;
  #unreleasedRows = 0;
  #isShared = false;

  /** `firstSeq` is the script's first task. */
  static async open(
    job: { lease: Lease; spec: PinnedRun; config: Config; isServer?: boolean },
    firstSeq: number,
  ): Promise<Distilling> {
    const { lease, spec, config, isServer } = job;
    const distilling = new Distilling();
    const embeddings =
      spec.embeddings && new (await import("./embeddings.ts")).RunEmbeddings(lease, spec, config);
    distilling.#embeddings = embeddings;
    distilling.#isShared = spec.distillScope !== undefined;
    const notices = (distilling.#notices = new Set(await readDistillNotices(lease.run)));
    const notify = (notice: string): void => {
      if (notices.size < MOST_NOTICES) notices.add(notice);
    };
    for (const pinned of spec.roles.filter(({ distill }) => distill)) {
      const stored = await readGuesses(lease.run, pinned.name);
      const role = new DistilledRole(pinned, stored, { lease, spec, embeddings, isServer, notify });
      // An earlier script ended without these, so its audits never returned.
      for (const { seq } of stored.guesses) if (seq < firstSeq) role.distiller.close(seq);
      distilling.#roles.set(pinned.name, role);
    }
    return distilling;
  }

  get pause(): Pause | undefined {
    return this.#embeddings?.pause;
  }

  withholds(task: TaskRef & TaskRequest): boolean {
    return this.#roles.get(task.role)?.takes(task) ?? false;
  }

  /** The role's tasks that wait beyond those that the classifier wants to choose among. */
  surplusOf(role: string): number {
    return this.#roles.get(role)?.distiller.surplus ?? 0;
  }

  adopt({ role, seq }: TaskRef): void {
    this.#roles.get(role)?.distiller.adopt(seq);
  }

  /** The classifier's own answers are never learnt from. */
  noteOutcome(role: string, { kind, seq, payload }: Entry): void {
    if (kind !== "failed" && !(this.#isShared && kind === "reused"))
      this.#delivered.set(role, (this.#delivered.get(role) ?? 0) + 1);
    this.#roles.get(role)?.distiller.close(seq, kind === "done" || kind === "reused" ? payload : undefined);
  }

  async step({
    counts,
    unreleased,
    most,
    ...outlook
  }: Outlook): Promise<{ ask: number[]; released: Guess[] }> {
    const unreleasedRows = unreleased.reduce((sum, { rows }) => sum + rows, 0);
    // More rows are likely to follow those that have just come.
    const isFed = outlook.isFed || (unreleasedRows > 0 && unreleasedRows !== this.#unreleasedRows);
    this.#unreleasedRows = unreleasedRows;
    const steps = [];
    let room = most;
    for (const [name, { distiller }] of this.#roles) {
      if (room === 0) break;
      const running = counts.roles.get(name)?.running ?? 0;
      const successes = this.#successesOf(name, counts);
      const expected = unreleased.reduce(
        (sum, { rows, roles }) => sum + (roles.includes(name) ? rows : 0),
        0,
      );
      const step = await distiller.step({ ...outlook, isFed, successes, running, expected, most: room });
      room -= step.released.length;
      steps.push(step);
    }
    return { ask: steps.flatMap(({ ask }) => ask), released: steps.flatMap(({ released }) => released) };
  }

  /** What must go in the same write as the tasks of the last step. */
  takeChanges(): Pick<Changes, "guesses" | "answerUsd" | "fields"> {
    const guesses = [...this.#roles].flatMap(([name, { distiller }]) => {
      const changes = distiller.queue.takeChanges();
      return encodeGuesses(name, changes.guesses, changes.misses);
    });
    const hasNewNotices = this.#notices.size > this.#storedNotices;
    this.#storedNotices = this.#notices.size;
    const answerUsd = Object.fromEntries([...this.#roles].map(([name, role]) => [name, role.answerUsd]));
    return {
      guesses,
      answerUsd,
      fields: hasNewNotices ? { distillNotices: JSON.stringify([...this.#notices]) } : {},
    };
  }

  /** The run's one script has ended. */
  noteEnd(): void {
    if (this.#isShared) return;
    for (const [name, role] of this.#roles) role.explainIfTooSmall(this.#delivered.get(name) ?? 0);
  }

  /** Tells the runs that share its budgets how it stopped. */
  async finish(counts: Counts): Promise<void> {
    for (const [name, { distiller }] of this.#roles) await distiller.share(this.#successesOf(name, counts));
  }

  async close(): Promise<void> {
    await this.#embeddings?.close();
  }

  /** In a shared budget, the run that a reused answer came from may have counted it. */
  #successesOf(role: string, { roles }: Counts): number {
    const { succeeded = 0, reused = 0 } = roles.get(role) ?? {};
    return Math.max(this.#isShared ? succeeded - reused : succeeded, this.#delivered.get(role) ?? 0);
  }
}
