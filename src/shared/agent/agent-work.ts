import { AsyncLocalStorage } from "node:async_hooks";
import type { PinnedRole } from "../config/roles.ts";
import type { Reply } from "../gateway/api.ts";
import { Attempts, clip, TaskFailed } from "../gateway/attempts.ts";
import type { Caller } from "../gateway/caller.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { unlessAborted } from "../gateway/waits.ts";
import type { AnswerFormat } from "./answer-format.ts";

export interface WorkSettings {
  gateway: Gateway;
  caller: Caller;
  limits: Pick<PinnedRole, "attempts" | "timeoutMs" | "maxSteps">;
  format: AnswerFormat;
  headers: Record<string, string>;
  /** Kept out of what is said about a model that sends its own requests. */
  secrets: string[];
}

const STEP_TEXT_CHARS = 4000;
const current = new AsyncLocalStorage<AgentWork>();

/**
 * One invocation of a graph. Graphs are built once and shared, so all that differs between tasks is here.
 *
 * LangChain wraps errors, and middleware may swallow them. What must end the work goes through `halt` instead,
 * and comes out of `run` unchanged.
 */
export class AgentWork {
  readonly settings: WorkSettings;
  /** The settings' caller, with a signal that also aborts on `halt`. */
  readonly caller: Caller;
  /** The current step's. */
  attempts: Attempts;
  /** The gateway's reply to the current request. */
  reply: Reply | undefined;
  /** Why the latest step failed, even if middleware has turned that into a message. */
  failure: TaskFailed | undefined;
  readonly #stop = new AbortController();
  #steps = 0;

  constructor(settings: WorkSettings) {
    const { caller, limits } = settings;
    this.settings = settings;
    this.attempts = new Attempts(limits.attempts, caller);
    this.caller = {
      signal: this.#stop.signal,
      budget: caller.budget,
      queued: () => caller.queued?.(),
      makeWay: () => caller.makeWay?.(),
      beforeRequest: () => caller.beforeRequest(),
      afterRequest: (report) => caller.afterRequest(report),
      waiting: (message) => caller.waiting(message),
      step: (step) => caller.step(step),
    };
  }

  static current(): AgentWork {
    const work = current.getStore();
    if (!work) throw new Error("This agent can only be invoked inside AgentWork.run.");
    return work;
  }

  get halted(): boolean {
    return this.#stop.signal.aborted;
  }

  async run<T>(invoke: () => Promise<T>): Promise<T> {
    const { signal } = this.settings.caller;
    signal.throwIfAborted();
    const onAbort = (): void => this.halt(signal.reason);
    signal.addEventListener("abort", onAbort);
    try {
      return await unlessAborted(current.run(this, invoke), this.#stop.signal);
    } finally {
      signal.removeEventListener("abort", onAbort);
    }
  }

  halt(reason: unknown): void {
    this.#stop.abort(reason);
  }

  /** Counts a model call, and throws if the work is over. */
  beginStep(): void {
    const { attempts, maxSteps } = this.settings.limits;
    if (++this.#steps > maxSteps) this.halt(stepLimit(maxSteps));
    this.#stop.signal.throwIfAborted();
    this.attempts = new Attempts(attempts, this.caller);
    this.failure = undefined;
  }

  reportTool(name: string, args: unknown, result: string): void {
    const json = JSON.stringify(args ?? null);
    const bounded = json.length > STEP_TEXT_CHARS ? JSON.stringify(clip(json, STEP_TEXT_CHARS)) : json;
    this.caller.step({
      type: "tool",
      name: clip(name, 200),
      args: bounded,
      result: clip(result, STEP_TEXT_CHARS),
    });
  }
}

export function stepLimit(maxSteps: number): TaskFailed {
  const message = `No answer within ${maxSteps} model calls. Raise the role's maxSteps, or ask for less at once.`;
  return new TaskFailed({ code: "step_limit", message });
}
