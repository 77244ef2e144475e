/** Callers who wait, first come first served, for something that is handed out in batches. */
export class WaitingLine<Wish, Grant> {
  readonly #places = new Set<Place<Wish, Grant>>();

  get length(): number {
    return this.#places.size;
  }

  /** Leaves the line, and rejects with the signal's reason, if that aborts first. */
  join(wish: Wish, signal: AbortSignal): Promise<Grant> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = (): boolean => {
        signal.removeEventListener("abort", onAbort);
        return this.#places.delete(place);
      };
      const place: Place<Wish, Grant> = {
        wish,
        serve: (grant) => (resolve(grant), leave()),
        refuse: (reason) => (reject(reason), leave()),
      };
      const onAbort = (): void => void place.refuse(signal.reason);
      signal.addEventListener("abort", onAbort);
      this.#places.add(place);
    });
  }

  slice(start: number, count = Infinity): Place<Wish, Grant>[] {
    return this.#places.values().drop(start).take(count).toArray();
  }

  refuseAll(reason: unknown): void {
    for (const place of this.#places) place.refuse(reason);
  }
}

/** `serve` and `refuse` return false if the caller had left. */
export interface Place<Wish, Grant> {
  wish: Wish;
  serve(grant: Grant): boolean;
  refuse(reason: unknown): boolean;
}
