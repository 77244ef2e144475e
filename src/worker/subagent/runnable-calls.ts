// A user's graph calls its own tools, and LangChain has no hook that can answer for one. So `invoke` is wrapped for
// all tools, and left as it is outside a runnable's task. Each copy of @langchain/core has an `invoke` of its own, and
// not every copy can be found. Callbacks reach them all, so those record the rest, and refuse to repeat one.
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { AsyncLocalStorage } from "node:async_hooks";
import { isDirectToolOutput, type ToolCall } from "@langchain/core/messages/tool";
import { ensureConfig } from "@langchain/core/runnables";
import { StructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import { isCommand } from "@langchain/langgraph";
import type { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { fromResult, toResult } from "../../shared/agent/langchain/tool-result.ts";
import { parseJson } from "../../shared/json.ts";
import type { RecordedCall, ToolResult } from "../../shared/store/runs/calls/call-log.ts";
import { digest } from "../../shared/tasks/fingerprint.ts";
import { failed } from "../../shared/tasks/outcome.ts";
import { hasEffects, keepResult, tooLongMessage } from "../../shared/tools/run-tool.ts";

type Invoke = (this: StructuredTool, input: unknown, config?: ToolRunnableConfig) => Promise<unknown>;
type ToolStart = Parameters<NonNullable<BaseCallbackHandler["handleToolStart"]>>;

/** The extras of a result that is neither a message nor text. */
const IS_JSON = '{"isJson":true}';

const recorders = new AsyncLocalStorage<CallRecorder>();
const wrapped = new WeakSet<object>();
wrapToolsLike(StructuredTool.prototype);

/** Wraps `invoke` for all tools of the copy of @langchain/core that this one comes from. */
export function wrapToolsLike(tool: object): void {
  let base: object | null = tool;
  while (base && !(Object.hasOwn(base, "invoke") && base.constructor.name === "StructuredTool"))
    base = Reflect.getPrototypeOf(base);
  if (!base || wrapped.has(base)) return;
  wrapped.add(base);
  const prototype = base as { invoke: Invoke };
  const { invoke } = prototype;
  prototype.invoke = function (input, config) {
    const recorder = recorders.getStore();
    return recorder ? recorder.invokeOnce(this, invoke, input, config) : invoke.call(this, input, config);
  };
}

/**
 * Enters each call with effects that `run` makes in the call log, so that none that succeeded is made again. `run` must
 * add the recorder to its callbacks.
 */
export function recordingCalls<T>(
  scope: AgentScope,
  run: (recorder: BaseCallbackHandler) => Promise<T>,
): Promise<T> {
  const recorder = new CallRecorder(scope);
  return recorders.run(recorder, run, recorder);
}

class CallRecorder extends BaseCallbackHandler {
  name = "taskyard-call-recorder";
  override awaitHandlers = true;
  readonly #scope: AgentScope;
  /** How often each node has made each call. */
  readonly #counts = new Map<string, number>();
  /** LangChain's ids for the calls that came through a wrapped `invoke`, and for the others that are under way. */
  readonly #wrappedCalls = new Set<string>();
  readonly #otherCalls = new Map<string, RecordedCall>();

  constructor(scope: AgentScope) {
    super();
    this.#scope = scope;
  }

  async invokeOnce(
    tool: StructuredTool,
    invoke: Invoke,
    input: unknown,
    config: ToolRunnableConfig = {},
  ): Promise<unknown> {
    const { name } = tool;
    const { runId = crypto.randomUUID() } = config;
    const { configurable } = ensureConfig(config);
    const toolCall = (Object(input) as ToolCall).type === "tool_call" ? (input as ToolCall) : undefined;
    this.#wrappedCalls.add(runId);
    const recorded = await this.#begin(
      name,
      tool,
      toolCall ? toolCall.args : input,
      configurable?.checkpoint_ns,
    );
    if (!recorded) return invoke.call(tool, input, { ...config, runId });
    if (recorded.result) return replay(recorded.result, name, (toolCall ?? config.toolCall)?.id);

    this.#scope.signal.throwIfAborted();
    const { idempotencyKey } = recorded;
    const output = await invoke.call(tool, input, {
      ...config,
      runId,
      configurable: { ...configurable, idempotencyKey },
    });
    await this.#finish(recorded, output);
    return output;
  }

  override async handleToolStart(
    ...[tool, input, runId, , , metadata, name = tool.id.at(-1)!]: ToolStart
  ): Promise<void> {
    if (this.#wrappedCalls.delete(runId)) return;
    const args = parseJson(input) ?? input;
    const recorded = await this.#begin(name, { metadata }, args, metadata?.langgraph_checkpoint_ns).catch(
      () => undefined,
    );
    if (recorded?.result) this.#scope.end(failed({ code: "agent_error", message: notRepeatedMessage(name) }));
    // LangChain logs what a callback throws, and carries on. Never returning keeps the call from being made.
    if (this.#scope.signal.aborted) return new Promise(() => {});
    if (recorded) this.#otherCalls.set(runId, recorded);
  }

  override async handleToolEnd(output: unknown, runId: string): Promise<void> {
    const recorded = this.#otherCalls.get(runId);
    if (recorded) await this.#finish(recorded, output);
  }

  /** `undefined` for a call that isn't recorded. */
  async #begin(name: string, tool: object, args: unknown, node: unknown): Promise<RecordedCall | undefined> {
    const { durable } = this.#scope.agent;
    if (!durable || !hasEffects(name, tool)) return undefined;
    const place = digest([durable.runId, durable.taskId, node, name, args]);
    const count = (this.#counts.get(place) ?? 0) + 1;
    this.#counts.set(place, count);
    return this.#scope.vital(durable.beginCall({ key: digest([place, count]), name, args }));
  }

  async #finish(recorded: RecordedCall, output: unknown): Promise<void> {
    const result = resultOf(output);
    if (result) await this.#scope.vital(keepResult(recorded, result));
  }
}

function notRepeatedMessage(name: string): string {
  return (
    `The call to the tool ${name} has succeeded before, so it was not made again. Its result can't be given back, since ` +
    "the tool comes from another copy of @langchain/core than Taskyard's. Install Taskyard in the project, so that " +
    "`npm ls @langchain/core` shows one copy, load that with `import`, and retry the run."
  );
}

/** Nothing for what can't be given back later, such as a hand-off to another node. */
function resultOf(output: unknown): ToolResult | undefined {
  if (isCommand(output) && [output.goto ?? [], output.graph ?? []].flat().length > 0) return undefined;
  try {
    const result = toResult(output);
    return typeof output === "string" || isDirectToolOutput(output)
      ? result
      : { ...result!, extras: IS_JSON };
  } catch {
    return { text: "" };
  }
}

function replay(result: ToolResult, name: string, callId: string | undefined): unknown {
  if (result.tooLongChars) throw new Error(tooLongMessage(result.tooLongChars));
  if (result.extras === IS_JSON && !callId) return result.text ? JSON.parse(result.text) : undefined;
  return callId || result.extras ? fromResult(result, name, callId ?? "") : result.text;
}
