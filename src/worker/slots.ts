interface Waiter {
  least: number;
  most: number;
  grant: (count: number) => void;
}

/** A worker's room for tasks in flight. Callers are served in turn, so no role starves another. */
export class Slots {
  readonly size: number;
  #free: number;
  readonly #waiters: Waiter[] = [];
  #serving = false;

  constructor(size: number) {
    this.size = size;
    this.#free = size;
  }

  /** Waits for a free slot, and takes up to `most`. */
  take(most: number): Promise<number> {
    return this.#wait(1, most);
  }

  /** Waits until nothing else is in flight, and takes every slot. */
  takeAll(): Promise<number> {
    return this.#wait(this.size, this.size);
  }

  give(count: number): void {
    this.#free += count;
    // Slots that come free together are handed on together, so that their jobs are fetched in one round trip.
    if (this.#serving) return;
    this.#serving = true;
    process.nextTick(() => {
      this.#serving = false;
      this.#serve();
    });
  }

  #wait(least: number, most: number): Promise<number> {
    return new Promise((grant) => {
      this.#waiters.push({ least, most, grant });
      if (!this.#serving) this.#serve();
    });
  }

  #serve(): void {
    while (this.#waiters[0] && this.#free >= this.#waiters[0].least) {
      const { least, most, grant } = this.#waiters[0];
      const share = Math.ceil(this.#free / this.#waiters.length);
      const count = Math.max(least, Math.min(most, share));
      this.#waiters.shift();
      this.#free -= count;
      grant(count);
    }
  }
}
