import { LRUCache } from "lru-cache";
import type { PinnedRole } from "../../shared/config/roles.ts";
import { messageOf } from "../../shared/errors.ts";
import { unlessAborted } from "../../shared/gateway/waits.ts";
import type { JsonText } from "../../shared/json.ts";
import type { Lease } from "../../shared/store/runs/lease.ts";
import type { PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { shareBudget, type StoredGuesses } from "../../shared/store/runs/tasks/guesses.ts";
import type { TaskRef, TaskRequest } from "../../shared/store/runs/tasks/open-tasks.ts";
import { boundFor, USUAL_BOUND } from "./bound.ts";
import { Distiller } from "./distiller.ts";
import { roleRefusal, schemaRefusal } from "./eligibility.ts";
import type { RunEmbeddings } from "./embeddings.ts";
import { GuessQueue } from "./guess-queue.ts";
import { SharedStudent } from "./shared-student.ts";
import { MOST_STUDENTS, type Student } from "./student.ts";

/** A schema gets a student once this many tasks have had it, so that one made for a single row never does. */
const FEWEST_TASKS = 64;
const SAMPLED_TASKS = 256;
const WATCHED_SCHEMAS = 64;
/** Deletions can come all the time, so a run learns afresh no more often than this. */
const RELEARN_MS = 30_000;
/** Stands for the schema of a task that has none but its role's. */
const ROLES_OWN = "";

/** What is known of a schema that has no student yet. */
interface Watched {
  refusal?: string;
  sample: string[];
}

export interface RoleParts {
  lease: Lease;
  spec: PinnedRun;
  embeddings?: RunEmbeddings;
  isServer?: boolean;
  /** Says why tasks aren't distilled. */
  notify: (notice: string) => void;
}

/** One role that has `distill`: which of its tasks qualify, and a student for each of their schemas. */
export class DistilledRole {
  readonly distiller: Distiller;
  /** What an answer cost in the runs that it has learnt from. */
  answerUsd = 0;
  readonly #role: PinnedRole;
  readonly #parts: RoleParts;
  readonly #refusal: string | undefined;
  readonly #students = new Map<JsonText, { student: Student; generation: string; sample: string[] }>();
  readonly #watched = new LRUCache<JsonText, Watched>({
    max: WATCHED_SCHEMAS,
    memoMethod: (schema) => ({ refusal: schemaRefusal(schema || this.#role.responseSchema), sample: [] }),
  });

  #hasCandidates = false;
  #mayRelearnAtMs = 0;

  constructor(role: PinnedRole, stored: StoredGuesses, parts: RoleParts) {
    const { lease, spec } = parts;
    const { distillScope: scope, uid } = spec;
    this.#role = role;
    this.#parts = parts;
    this.#refusal = roleRefusal(role);
    const { agreement } = role.distill!;
    // Runs that share a budget must share its bound.
    const bound = scope === undefined ? boundFor(agreement, spec.input?.rows ?? 0) : USUAL_BOUND;
    this.distiller = new Distiller({
      agreement,
      queue: new GuessQueue(stored.guesses, stored.misses, bound),
      studentOf: (schema) => this.#students.get(schema)?.student,
      embed: parts.embeddings?.embed,
      startStudents: () => this.#startStudents(),
      share:
        scope === undefined
          ? undefined
          : (own) => shareBudget(lease.run, { scope, role: role.name, uid }, own),
    });
  }

  /** True if the distiller is to decide on the task. Otherwise it goes to the model as usual. */
  takes({ seq, description, schema = ROLES_OWN, attachments }: TaskRef & TaskRequest): boolean {
    const { name } = this.#role;
    const watched = this.#refusal || this.#students.has(schema) ? undefined : this.#watched.memo(schema);
    const refusal = attachments ? "they have attachments" : watched?.refusal;
    if (this.#refusal) this.#parts.notify(`The role "${name}" is not distilled: ${this.#refusal}.`);
    else if (refusal) this.#parts.notify(`Tasks of the role "${name}" are not distilled: ${refusal}.`);
    if (this.#refusal || refusal) return false;

    if (watched && watched.sample.length < SAMPLED_TASKS) watched.sample.push(description);
    this.#hasCandidates = true;
    this.distiller.add({ seq, description, schema });
    if (!watched || this.#isCommon(watched) || this.distiller.queue.get(seq)) return true;
    this.distiller.adopt(seq);
    return false;
  }

  /** For a run that has completed. */
  explainIfTooSmall(successes: number): void {
    const { name, distill } = this.#role;
    const fewest = this.distiller.queue.bound.fewestSuccesses(distill!.agreement);
    if (successes >= fewest || !this.#hasCandidates) return;
    this.#parts.notify(
      `The role "${name}" distilled nothing: an agreement of ${distill!.agreement} takes at least ${fewest.toLocaleString("en-US")} tasks.`,
    );
  }

  /** Runs that share a budget are small, and learn mostly from each other. */
  #isCommon({ sample }: Watched): boolean {
    return sample.length >= (this.#parts.spec.distillScope === undefined ? FEWEST_TASKS : 1);
  }

  async #startStudents(): Promise<void> {
    await this.#dropStaleStudents();
    const due = [...this.#watched.entries()].filter(([, watched]) => this.#isCommon(watched));
    for (const [schema, { sample }] of due.slice(0, MOST_STUDENTS - this.#students.size)) {
      const { student, generation, answerUsd } = await this.#studentFor(schema, sample);
      if (!student) continue;
      this.answerUsd = answerUsd;
      this.#students.set(schema, { student, generation, sample });
      this.#watched.delete(schema);
    }
  }

  /** They may have learnt from what has since been deleted. */
  async #dropStaleStudents(): Promise<void> {
    if (this.#students.size === 0 || performance.now() < this.#mayRelearnAtMs) return;
    const current = await this.#parts.lease.run.store.generation();
    if (this.#students.values().every(({ generation }) => generation === current)) return;
    for (const [schema, { sample }] of this.#students) this.#watched.set(schema, { sample });
    this.#students.clear();
    this.distiller.emptyPool();
    this.#mayRelearnAtMs = performance.now() + RELEARN_MS;
  }

  /** On a server, a few tickets don't wait for a student. They go to the model, and it is ready for later ones. */
  async #studentFor(schema: JsonText, sample: string[]): Promise<SharedStudent> {
    const { lease, spec, embeddings, isServer } = this.#parts;
    const { store } = lease.run;
    const subject = { role: this.#role, schema: schema || undefined };
    const shared = await SharedStudent.of(store, subject, spec.embeddings?.id);
    const reader = { run: lease.run, sample, embeddings };
    const isAlone = spec.distillScope === undefined;
    const studying = isAlone ? shared.catchUp(reader) : shared.catchUpIfDue(reader);
    if (isAlone || (!shared.student && !(isServer && sample.length < FEWEST_TASKS))) {
      await unlessAborted(studying, lease.signal);
      lease.signal.throwIfAborted();
    } else {
      studying.catch((error: unknown) => {
        if (!store.closed.aborted) store.notify(`Can't learn from earlier runs. ${messageOf(error)}`);
      });
    }
    return shared;
  }
}
