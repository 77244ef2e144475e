import TinyQueue from "tinyqueue";

interface Timer {
  seq: number;
  dueMs: number;
}

const inFiringOrder = (a: Timer, b: Timer): number => a.dueMs - b.dueMs || a.seq - b.seq;

/** A script's timers that haven't fired. Their times are on the journal's clock. */
export class Timers {
  readonly #live = new Map<number, Timer>();
  /** Also holds cleared timers, but never at its head, and never more of them than live ones. */
  #queue = new TinyQueue<Timer>([], inFiringOrder);

  get nextDueMs(): number {
    return this.#queue.peek()?.dueMs ?? Number.POSITIVE_INFINITY;
  }

  set(seq: number, dueMs: number): void {
    const timer = { seq, dueMs };
    this.#live.set(seq, timer);
    this.#queue.push(timer);
  }

  clear(seq: number): void {
    if (!this.#live.delete(seq)) return;
    while (this.#queue.length > 0 && !this.#live.has(this.#queue.peek()!.seq)) this.#queue.pop();
    if (this.#queue.length > 2 * this.#live.size)
      this.#queue = new TinyQueue([...this.#live.values()], inFiringOrder);
  }

  /** Removes up to `most` of the timers that are due, and returns them in the order that they fire. */
  takeDue(nowMs: number, most: number): number[] {
    const firing: number[] = [];
    while (firing.length < most && this.nextDueMs <= nowMs) {
      const { seq } = this.#queue.peek()!;
      firing.push(seq);
      this.clear(seq);
    }
    return firing;
  }
}
