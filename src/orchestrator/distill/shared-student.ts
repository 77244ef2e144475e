import { LRUCache } from "lru-cache";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { Store } from "../../shared/store/store.ts";
import { digest } from "../../shared/tasks/fingerprint.ts";
import type { RunEmbeddings } from "./embeddings.ts";
import { readHistory, type Subject } from "./history.ts";
import { MOST_STUDENTS, Student } from "./student.ts";

const KEPT = { max: 2 * MOST_STUDENTS, ttl: 3_600_000, updateAgeOnGet: true, ttlAutopurge: true };
/** A slow reading of the history is followed by a longer rest. */
const REST = { leastMs: 5000, timesTheReading: 100 };
/** Fewer descriptions may not show their constant instruction, so a student that began with them is replaced. */
const FEWEST_TEXTS = 64;

const byStore = new WeakMap<Store, { generation: string; students: LRUCache<string, SharedStudent> }>();

/** The run that wants the student. */
export interface Reader {
  run: RunKeys;
  /** Some of its descriptions. */
  sample: string[];
  embeddings?: RunEmbeddings;
}

/** A subject's student, which the runs of one process share until anything is deleted from the store. */
export class SharedStudent {
  /** There once it has studied the history. */
  student?: Student;
  /** The average cost of the answers in that history. */
  answerUsd = 0;
  /** The store's, when it began. */
  readonly generation: string;
  readonly #subject: Subject;
  #firstTexts = 0;
  #latest: Promise<void> = Promise.resolve();
  #dueAtMs = 0;

  static async of(store: Store, subject: Subject, embeddingsId?: string): Promise<SharedStudent> {
    const generation = await store.generation();
    if (byStore.get(store)?.generation !== generation)
      byStore.set(store, { generation, students: new LRUCache(KEPT) });
    const { students } = byStore.get(store)!;
    const key = digest([subject.role.name, subject.role.fingerprint, subject.schema, embeddingsId]);
    if (!students.has(key)) students.set(key, new SharedStudent(subject, generation));
    return students.get(key)!;
  }

  private constructor(subject: Subject, generation: string) {
    this.generation = generation;
    this.#subject = subject;
  }

  /** Studies what is new in the history. It goes on if the reader's run ends, for the sake of the next. */
  catchUp(reader: Reader): Promise<void> {
    this.#dueAtMs = Infinity;
    const study = (): Promise<void> => this.#study(reader);
    return (this.#latest = this.#latest.then(study, study));
  }

  /** For runs that come too often for each to read the history. */
  catchUpIfDue(reader: Reader): Promise<void> {
    return performance.now() >= this.#dueAtMs ? this.catchUp(reader) : this.#latest;
  }

  async #study({ run, sample, embeddings }: Reader): Promise<void> {
    const beganMs = performance.now();
    try {
      const history = await readHistory(run, this.#subject);
      const restMs = Math.max(REST.leastMs, (performance.now() - beganMs) * REST.timesTheReading);
      const texts = [...sample, ...history.map(({ description }) => description)];
      const isNew = this.#firstTexts < FEWEST_TEXTS;
      const student = isNew ? new Student(texts, run.store.closed) : this.student!;
      await student.study(history, embeddings?.read);
      if (isNew) [this.student, this.#firstTexts] = [student, texts.length];
      const costs = history.flatMap(({ costUsd }) => costUsd ?? []);
      this.answerUsd = costs.reduce((sum, usd) => sum + usd, 0) / (costs.length || 1);
      this.#dueAtMs = performance.now() + restMs;
    } catch (error) {
      this.#dueAtMs = 0;
      throw error;
    }
  }
}
