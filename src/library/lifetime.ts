import { addAbortListener, setMaxListeners } from "node:events";
import { UsageError } from "../shared/errors.ts";

export class ClosedError extends UsageError {
  constructor() {
    super(
      "This Taskyard has been closed. Its runs are stored: open another with Taskyard.open(), and use run(id) or resume(id).",
    );
  }
}

/** Open, then closing, then closed. While it closes, nothing new starts, but Redis can still be read. */
export class Lifetime {
  readonly #closed = new AbortController();
  #closing?: Promise<void>;

  constructor() {
    setMaxListeners(0, this.closed);
  }

  get isClosing(): boolean {
    return this.#closing !== undefined;
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  checkOpen(): void {
    if (this.isClosing) throw new ClosedError();
  }

  /** Does work that needs Redis. It is refused, or cut short, once the connection is closed. */
  async use<T>(work: () => Promise<T>): Promise<T> {
    this.closed.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    using _ = addAbortListener(this.closed, () => reject(new ClosedError()));
    work().then(resolve, reject);
    return await promise;
  }

  /** Only the first call does anything; each resolves when that is done. */
  close(windDown: () => Promise<void>, disconnect: () => Promise<void>): Promise<void> {
    return (this.#closing ??= windDown().finally(() => {
      this.#closed.abort(new ClosedError());
      return disconnect();
    }));
  }
}
