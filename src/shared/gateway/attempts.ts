import { clip } from "../clip.ts";
import type { TaskFailure } from "../tasks/outcome.ts";
import type { Caller } from "./caller.ts";

const LAST_REPLY_CHARS = 20_000;

/** Ends a task with a failure of its own. */
export class TaskFailed extends Error {
  override name = "TaskFailed";
  readonly failure: TaskFailure;

  constructor({ code, message, lastReply }: TaskFailure) {
    super(message);
    this.failure = { code, message, ...(lastReply && { lastReply: clip(lastReply, LAST_REPLY_CHARS) }) };
  }
}

/** The failed requests of one step. Errors and invalid answers draw on one count, so retries never multiply. */
export class Attempts {
  readonly #caller: Caller;
  #left: number;
  #lastReply: string | undefined;

  constructor(limit: number, caller: Caller) {
    this.#left = limit;
    this.#caller = caller;
  }

  /** Records a failed request, and throws `TaskFailed` unless another may follow. */
  spend({ code, message, lastReply }: TaskFailure, retry = true): void {
    this.#caller.step({ type: "failedRequest", message });
    if (lastReply) this.#lastReply = lastReply;
    if (--this.#left > 0 && retry) return;
    throw new TaskFailed({ code, message, lastReply: this.#lastReply });
  }
}
