/** Gathers calls into batches, with one batch under way at a time. The busier it is, the larger they get. */
export class Batcher<Item, Result> {
  readonly #send: (items: Item[]) => Promise<Result[]>;
  readonly #maxItems: number;
  readonly #waiting: ({ item: Item } & PromiseWithResolvers<Result>)[] = [];
  #sending = false;

  /** `send` returns a result for each item, in order. */
  constructor(send: (items: Item[]) => Promise<Result[]>, maxItems = 500) {
    this.#send = send;
    this.#maxItems = maxItems;
  }

  add(item: Item): Promise<Result> {
    const { promise, resolve, reject } = Promise.withResolvers<Result>();
    this.#waiting.push({ item, promise, resolve, reject });
    if (!this.#sending) {
      this.#sending = true;
      setImmediate(() => void this.#drain());
    }
    return promise;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, this.#maxItems);
      try {
        const results = await this.#send(batch.map(({ item }) => item));
        batch.forEach(({ resolve }, index) => resolve(results[index]!));
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#sending = false;
  }
}
