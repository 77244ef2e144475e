import type { JsonText } from "../../shared/json.ts";
import { forEachPaced } from "../../shared/search/pace.ts";
import type { BudgetShare, Guess } from "../../shared/store/runs/tasks/guesses.ts";
import { isSameAnswer } from "./answer-fields.ts";
import type { Prediction } from "./classifier.ts";
import type { Input } from "./encoder.ts";
import type { GuessQueue } from "./guess-queue.ts";
import { type Candidate, type Plan, Pool, POOL_SIZE, type Ranked } from "./pool.ts";
import type { Embed, Student } from "./student.ts";

/** The highest risk worth taking: with nothing to spare, more for each miss that the budget could bear, and at most. */
const RISK = { least: 0.05, perMiss: 0.1, most: 0.4 };
/** Risks are measured on a classifier that has since learnt more, so they run high. */
const OPTIMISM = 1.2;
const ENCODED_AT_ONCE = 512;
/** Each of these sizes is `share` of the answers so far, and at least `least`. */
const QUEUED = { least: 64, share: 1 / 16 };
const UNCHECKED_GUESSES = { least: 320, share: 1 / 20 };
const WAVE = { least: 1000, share: 0.5 };

const sizeOf = ({ least, share }: typeof WAVE, answers: number): number => Math.max(least, answers * share);

interface Asked extends Candidate {
  /** How its student saw it. */
  seen?: { input: Input; prediction?: Prediction };
  /** For an audit: its chance to miss. */
  risk?: number;
}

/** How the role stands in its run. */
export interface Standing {
  successes: number;
  running: number;
  /** Tasks that the script is expected to ask for, and hasn't yet. */
  expected: number;
  /** Some of those are on their way now. */
  isFed: boolean;
  /** The model answers in batches, so tasks go to it a wave at a time. */
  inWaves: boolean;
  /** The most answers to release now. */
  most: number;
}

export interface DistillerOptions {
  agreement: number;
  queue: GuessQueue;
  /** The schema's student, if it has one. */
  studentOf: (schema: JsonText) => Student | undefined;
  embed?: Embed;
  /** Called only while the budget could allow guesses, so that no student starts in vain. */
  startStudents?: () => Promise<void>;
  /** Where other runs share the budget: states this run's part, and gets theirs. */
  share?: (own: BudgetShare) => Promise<BudgetShare>;
  tossCoin?: () => number;
}

/**
 * Decides who answers each of one role's tasks. A task waits, joins the pool, and is then asked of the model or held
 * with a guess. Tasks are decided as late as keeps the model busy, so that as much as can be has been learnt.
 * Only the `GuessQueue` keeps the bound. All else here aims to spend the budget well.
 * A released guess is a journal entry, so replay needs no classifier.
 */
export class Distiller {
  readonly queue: GuessQueue;
  readonly #options: DistillerOptions;
  readonly #errorRate: number;
  readonly #waiting = new Map<number, Candidate>();
  readonly #pool = new Pool();
  readonly #held = new Map<number, Asked>();
  readonly #asked = new Map<number, Asked>();
  #lessons: { task: Asked; answer: JsonText; student: Student }[] = [];
  #toAsk: number[] = [];
  #others: BudgetShare = { successes: 0, misses: 0 };
  #expectedMisses = 0;
  #answers = 0;
  #isWaveOpen = true;

  constructor(options: DistillerOptions) {
    this.#options = options;
    this.#errorRate = 1 - options.agreement;
    this.queue = options.queue;
  }

  /** The undecided tasks beyond those that fill the pool. */
  get surplus(): number {
    return Math.max(0, this.#undecided - POOL_SIZE);
  }

  get #undecided(): number {
    return this.#waiting.size + this.#pool.size;
  }

  add(task: Candidate): void {
    const guess = this.queue.get(task.seq);
    if (guess?.isAudit) this.#ask(task);
    else (guess ? this.#held : this.#waiting).set(task.seq, task);
  }

  /** For when the students have gone. The pool's tasks wait for new ones. */
  emptyPool(): void {
    for (const task of this.#pool.takeAll()) this.#waiting.set(task.seq, task);
  }

  /** The task is with the model already. */
  adopt(seq: number): void {
    const task = this.#waiting.get(seq);
    if (task && this.#waiting.delete(seq)) this.#asked.set(seq, task);
  }

  /** `answer` is the model's. A task that failed, or that the classifier answered, has none. */
  close(seq: number, answer?: JsonText): void {
    const guess = this.queue.get(seq);
    if (guess) this.queue.close(seq, answer !== undefined && isSameAnswer(guess.answer, answer));
    const task = this.#asked.get(seq);
    for (const tasks of [this.#waiting, this.#held, this.#asked]) tasks.delete(seq);
    this.#expectedMisses -= task?.risk ?? 0;
    if (answer === undefined) return;
    this.#answers++;
    const student = task && this.#options.studentOf(task.schema);
    if (student) this.#lessons.push({ task, answer, student });
  }

  /** Learns from the latest answers, and says which tasks go to the model now and which take their guess. */
  async step(standing: Standing): Promise<{ ask: number[]; released: Guess[] }> {
    await this.#learn();
    await this.share(standing.successes);
    const released = this.#release(standing);
    await this.#decide({ ...standing, successes: standing.successes + released.length });
    const ask = this.#toAsk.filter((seq) => this.#asked.has(seq));
    this.#toAsk = [];
    return { ask, released };
  }

  /** Other runs can't wait for this one's audits, so they count each as a miss until it has returned. */
  async share(successes: number): Promise<void> {
    const misses = this.queue.misses + this.queue.pendingAudits;
    this.#others = (await this.#options.share?.({ successes, misses })) ?? this.#others;
  }

  async #learn(): Promise<void> {
    const lessons = this.#lessons;
    this.#lessons = [];
    const unseen = lessons.filter(({ task }) => !task.seen);
    for (const [student, own] of Map.groupBy(unseen, (lesson) => lesson.student))
      await student.study(
        own.map(({ task, answer }) => ({ description: task.description, answer })),
        this.#options.embed,
      );
    await forEachPaced(lessons.length, (at) => {
      const { task, answer, student } = lessons[at]!;
      if (task.seen)
        student.learn({ description: task.description, answer }, task.seen.input, task.seen.prediction);
    });
  }

  #release(standing: Standing): Guess[] {
    const { released, refused } = this.queue.take({
      errorRate: this.#errorRate,
      successes: standing.successes + this.#others.successes,
      coming: this.#asked.size + this.#ahead(standing),
      otherMisses: this.#others.misses,
      most: standing.most,
    });
    const isStuck =
      released.length + refused.length + this.#asked.size + this.#undecided === 0 && !standing.isFed;
    for (const { seq } of isStuck ? this.queue.takeHeld() : refused) {
      this.#ask(this.#held.get(seq)!);
      this.#held.delete(seq);
    }
    for (const { seq } of released) this.#held.delete(seq);
    return released;
  }

  async #decide(standing: Standing): Promise<void> {
    const { inWaves, running, successes, isFed } = standing;
    // A wave is chosen once, so it waits for a full pool.
    if (this.#undecided === 0 || (inWaves && isFed && this.#undecided < POOL_SIZE)) return;
    if (this.#spare(standing) >= 0) await this.#options.startStudents?.();
    const mostAsked = inWaves ? this.#waveSize() : running + sizeOf(QUEUED, this.#answers);
    // A change in the answers costs a miss for each audit that is out, so few are.
    const mostAudits = inWaves ? Infinity : sizeOf(UNCHECKED_GUESSES, successes) * this.queue.bound.auditRate;
    await this.#fillPool(inWaves ? POOL_SIZE : ENCODED_AT_ONCE, mostAsked);
    // Rows come in between, so that the pool stays full.
    let left = POOL_SIZE / 8;
    while (this.#asked.size < mostAsked && this.queue.pendingAudits < mostAudits && left-- > 0) {
      const plan = this.#plan(standing);
      await this.#pool.rank(plan);
      const next = this.#pool.take(plan);
      if (!next) break;
      this.#guessOrAsk(
        next.ranked,
        next.isSure && this.#spare(standing) + this.queue.bound.missCost * this.#expectedMisses >= 0,
      );
    }
  }

  /** A task that has no student goes to the model in its turn. */
  async #fillPool(most: number, mostAsked: number): Promise<void> {
    const joining: Candidate[] = [];
    const room = Math.min(most, POOL_SIZE - this.#pool.size);
    for (const task of this.#waiting.values()) {
      const hasStudent = this.#options.studentOf(task.schema) !== undefined;
      if (hasStudent ? joining.length >= room : this.#asked.size >= mostAsked) break;
      this.#waiting.delete(task.seq);
      if (hasStudent) joining.push(task);
      else this.#ask(task);
    }
    for (const [schema, tasks] of Map.groupBy(joining, (task) => task.schema)) {
      const student = this.#options.studentOf(schema)!;
      const inputs = await student.encode(
        tasks.map(({ description }) => description),
        this.#options.embed,
      );
      for (const [at, task] of tasks.entries()) this.#pool.add(task, student, inputs[at]!);
    }
  }

  #guessOrAsk({ task, student, input }: Ranked, isSure: boolean): void {
    const prediction = student.predict(input);
    const seen = { ...task, seen: { input, prediction } };
    const risk = student.riskOf(prediction?.score ?? -Infinity);
    if (!isSure || !prediction || risk > RISK.most) return this.#ask(seen);
    const { isAudit } = this.queue.add(
      task.seq,
      prediction.answer,
      (this.#options.tossCoin ?? Math.random)(),
    );
    if (!isAudit) return void this.#held.set(task.seq, seen);
    this.#expectedMisses += risk;
    this.#ask({ ...seen, risk });
  }

  #plan(standing: Standing): Plan {
    const { auditRate, missCost } = this.queue.bound;
    const misses = this.#spare(standing) / missCost;
    return {
      freeRisk: this.#errorRate / (auditRate * missCost),
      wrong: (OPTIMISM * (misses / auditRate) * this.#pool.size) / this.#ahead(standing),
      mostRisk: Math.min(RISK.least + RISK.perMiss * misses, RISK.most),
    };
  }

  /** What is expected to be left of the budget once the tasks in sight have succeeded, if no more were guessed. */
  #spare(standing: Standing): number {
    const decided = standing.successes + this.#others.successes + this.#asked.size + this.#held.size;
    const misses = this.queue.misses + this.#others.misses + Math.max(0, this.#expectedMisses);
    return this.#errorRate * (decided + this.#ahead(standing)) - this.queue.bound.wrongAnswers(misses);
  }

  #ahead({ expected }: Standing): number {
    return Math.min(this.#undecided + expected, POOL_SIZE);
  }

  /** A wave fills up, and the next starts when nearly all of it is back. */
  #waveSize(): number {
    const size = sizeOf(WAVE, this.#answers);
    if (this.#asked.size <= size / 10) this.#isWaveOpen = true;
    if (this.#asked.size >= size) this.#isWaveOpen = false;
    return this.#isWaveOpen ? size : 0;
  }

  #ask(task: Asked): void {
    this.#asked.set(task.seq, task);
    this.#toAsk.push(task.seq);
  }
}
