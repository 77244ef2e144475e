import { UsageError } from "../../../errors.ts";
import type { JsonText } from "../../../json.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import { SupersededError } from "../lease.ts";
import { RunKeys } from "../run-keys.ts";
import { readSpec } from "../run-spec.ts";
import { isUnfinished, readStatus } from "../run-state.ts";
import { keyPages } from "../../scan.ts";
import type { Store } from "../../store.ts";

const THREAD_SCRIPT = luaScript(import.meta, "thread");

/** A thread as its last finished turn left it. */
export interface Conversation {
  /** The uid of that turn's run. */
  savedBy: string;
  /** As LangChain stores them. */
  messages: unknown[];
  /** What is kept beside them, such as their summary. */
  notes: object;
  /** The pages that rebuild its variables: from `from` up to `to`. */
  history: { from: number; to: number; bytes: number };
}

export interface BackgroundTask {
  /** Its run's. */
  id: string;
  role: string;
  description: string;
  maxCostUsd?: number;
}

export const NEW_CONVERSATION: Conversation = {
  savedBy: "",
  messages: [],
  notes: {},
  history: { from: 0, to: 0, bytes: 0 },
};

export class ThreadBusyError extends UsageError {
  override name = "ThreadBusyError";
  readonly runId: string;

  constructor(thread: string, runId: string, status: string) {
    const problem = `Thread "${thread}" has one turn at a time, and run "${runId}" is ${status}.`;
    const advice = `See it through with "taskyard resume ${runId}", or end it with "taskyard cancel ${runId}".`;
    super(`${problem} ${advice}`, { fault: { problem } });
    this.runId = runId;
  }
}

export function threadKey(store: Store, name: string): string {
  return store.key(`thread:${name}`);
}

export async function* threadNames(store: Store): AsyncIterable<string> {
  for await (const keys of keyPages(store.redis, threadKey(store, "*")))
    yield* keys.map((key) => key.slice(threadKey(store, "").length));
}

/** A conversation with the main agent, in one hash that depends on no run. Only the run whose turn it is may write. */
export class Thread {
  readonly name: string;
  readonly #store: Store;
  readonly #key: string;

  constructor(store: Store, name: string) {
    this.name = name;
    this.#store = store;
    this.#key = threadKey(store, name);
  }

  /** Returns the run that had the last turn. Throws if that is unfinished, unless it is `runId`. */
  async checkFree(runId?: string): Promise<string> {
    const last = await this.#store.redis.hget(this.#key, "turn");
    if (!last || last === runId) return last ?? "";
    const run = new RunKeys(this.#store, last);
    const status = await readStatus(run);
    if (!isUnfinished(status)) return last;
    // A deleted turn's id may have gone to another run.
    const spec = await readSpec(run);
    if ((spec.ask ?? spec).thread === this.name) throw new ThreadBusyError(this.name, last, status!);
    return last;
  }

  async takeTurn(runId: string): Promise<void> {
    while (
      !(await this.#store.script(THREAD_SCRIPT, [this.#key], [await this.checkFree(runId), "turn", runId]))
    );
  }

  async conversation(): Promise<Conversation> {
    return (await this.#read<Conversation>("conversation")) ?? NEW_CONVERSATION;
  }

  async backgroundTasks(): Promise<BackgroundTask[]> {
    return (await this.#read<BackgroundTask[]>("background")) ?? [];
  }

  async page<T>(number: number): Promise<T> {
    const page = await this.#read<T>(`page:${number}`);
    if (page === undefined) throw new SupersededError();
    return page;
  }

  /** A page counts only once a saved conversation includes it. */
  savePage(runId: string, number: number, page: JsonText): Promise<void> {
    return this.#write(runId, [`page:${number}`, page]);
  }

  saveBackgroundTasks(runId: string, tasks: BackgroundTask[]): Promise<void> {
    return this.#write(runId, ["background", JSON.stringify(tasks)]);
  }

  save(runId: string, before: Conversation, after: Conversation): Promise<void> {
    const { from } = before.history;
    const obsolete = Array.from({ length: after.history.from - from }, (_, index) => [
      `page:${from + index}`,
      "",
    ]);
    return this.#write(runId, ["conversation", JSON.stringify(after), ...obsolete.flat()]);
  }

  async delete(): Promise<void> {
    await this.checkFree();
    if (!(await this.forget())) throw new UsageError(`There is no thread "${this.name}".`);
  }

  /** False if there was nothing to forget. */
  async forget(): Promise<boolean> {
    return (await this.#store.redis.unlink(this.#key)) > 0;
  }

  async #read<T>(field: string): Promise<T | undefined> {
    const text = await this.#store.redis.hget(this.#key, field);
    return text ? (JSON.parse(text) as T) : undefined;
  }

  async #write(runId: string, fields: string[]): Promise<void> {
    if (!(await this.#store.script(THREAD_SCRIPT, [this.#key], [runId, ...fields])))
      throw new SupersededError();
  }
}
