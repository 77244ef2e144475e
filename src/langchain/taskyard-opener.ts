import { connectProject, type Project, readWrittenConfig } from "../library/project.ts";
import { Taskyard, type TaskyardOptions } from "../library/taskyard.ts";
import type { Config, WrittenConfig } from "../shared/config/resolve.ts";
import { UsageError } from "../shared/errors.ts";
import { outsideGraph } from "./agent-tools.ts";
import type { CodeInterpreterMiddlewareOptions } from "./options.ts";

/** Opens Taskyard for as long as one piece of work takes, so that nothing keeps the user's program alive in between. */
export class TaskyardOpener {
  readonly #options: TaskyardOptions;
  readonly #closing = new AbortController();
  readonly #busy = new Set<Promise<unknown>>();
  #config?: WrittenConfig & Pick<Project, "inEnvironment">;

  constructor({ taskyard, ...options }: CodeInterpreterMiddlewareOptions) {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    this.#options = { ...taskyard?.options, ...Object.fromEntries(given) };
    this.#config = taskyard && { ...taskyard.project.config, inEnvironment: taskyard.project.inEnvironment };
  }

  get hasWorker(): boolean {
    return this.#options.worker !== false;
  }

  /** Aborts at `close`. */
  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  async config(): Promise<WrittenConfig & Pick<Project, "inEnvironment">> {
    return (this.#config ??= await readWrittenConfig(this.#options));
  }

  async use<T>(config: Config, work: (yard: Taskyard) => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const working = this.#use(config, work);
    this.#busy.add(working);
    return working.finally(() => this.#busy.delete(working));
  }

  async #use<T>(config: Config, work: (yard: Taskyard) => Promise<T>): Promise<T> {
    await using yard = await outsideGraph(async () =>
      Taskyard.on(await connectProject(config, this.#options), this.#options),
    );
    return await work(yard);
  }

  async close(): Promise<void> {
    this.#closing.abort(new UsageError("The code interpreter has been closed."));
    await Promise.allSettled(this.#busy);
  }
}
