/** A script's timers that haven't fired. Their times are on the journal's clock. */
export class Timers {
  readonly #dueMs = new Map<number, number>();
  /** No later than the earliest timer. */
  #nextDueMs = Number.POSITIVE_INFINITY;

  get count(): number {
    return this.#dueMs.size;
  }

  get nextDueMs(): number {
    return this.count > 0 ? this.#nextDueMs : Number.POSITIVE_INFINITY;
  }

  set(seq: number, dueMs: number): void {
    this.#dueMs.set(seq, dueMs);
    this.#nextDueMs = Math.min(this.#nextDueMs, dueMs);
  }

  clear(seq: number): void {
    this.#dueMs.delete(seq);
  }

  /** Removes up to `most` of the timers that are due, and returns them in the order that they fire. */
  takeDue(nowMs: number, most: number): number[] {
    if (nowMs < this.nextDueMs) return [];
    const due = [...this.#dueMs].filter(([, dueMs]) => dueMs <= nowMs);
    const firing = due
      .toSorted(([, a], [, b]) => a - b)
      .slice(0, most)
      .map(([seq]) => seq);
    for (const seq of firing) this.clear(seq);
    this.#nextDueMs = this.#dueMs.values().reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
    return firing;
  }
}
