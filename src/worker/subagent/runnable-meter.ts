import { ToolMessage } from "@langchain/core/messages";
import { countStep, reportToolCall, stepLimit, stepsTaken } from "../../shared/agent/agent.ts";
import { RequestMeter } from "../../shared/agent/langchain/request-meter.ts";
import { textOf } from "../../shared/agent/langchain/tool-result.ts";
import { messageOf } from "../../shared/errors.ts";
import { argsObject } from "../../shared/model/adapter.ts";
import { failed } from "../../shared/tasks/outcome.ts";
import { isErrorMessage } from "../../shared/agent/langchain/tool-call.ts";
import { LIMITS } from "../../shared/limits.ts";
import { DEFAULT_TOOL_TIMEOUT_MS, tooLongMessage, toolTimeoutMessage } from "../../shared/tools/run-tool.ts";

type ToolStart = Parameters<NonNullable<RequestMeter["handleToolStart"]>>;

/** A user's graph has none of our middleware, so its steps and tool calls are seen through callbacks. */
export class RunnableMeter extends RequestMeter {
  protected override readonly allowedAs = "runnable";
  readonly #tools = new Map<
    string,
    { name: string; input: string; startedAt: number; deadline: NodeJS.Timeout }
  >();

  protected override beginRequest(): void {
    const { agent } = this.scope;
    if (stepsTaken(agent) >= agent.limits.maxSteps) this.scope.end(stepLimit(agent.limits.maxSteps));
    else countStep(agent);
  }

  override handleToolStart(...[, input, runId, , , , name = "tool"]: ToolStart): void {
    const { toolTimeoutMs = DEFAULT_TOOL_TIMEOUT_MS } = this.scope.agent.limits;
    const message = `The tool ${name} failed: ${toolTimeoutMessage(toolTimeoutMs)}`;
    // A callback can't answer for the tool, so the whole task ends.
    const deadline = setTimeout(() => this.scope.end(failed({ code: "timeout", message })), toolTimeoutMs);
    this.#tools.set(runId, { name, input, startedAt: performance.now(), deadline: deadline.unref() });
  }

  override handleToolEnd(output: unknown, runId: string): void {
    this.#endTool(runId, output, isErrorMessage(output));
  }

  override handleToolError(error: unknown, runId: string): void {
    this.#endTool(runId, `Error: ${messageOf(error)}`, true);
  }

  #endTool(runId: string, output: unknown, hasFailed: boolean): void {
    const call = this.#tools.get(runId);
    if (!call) return;
    this.#tools.delete(runId);
    clearTimeout(call.deadline);
    const result = ToolMessage.isInstance(output) ? output.text : textOf(output);
    if (result.length > LIMITS.resultChars) {
      const message = `The tool ${call.name} failed: ${tooLongMessage(result.length)}`;
      this.scope.end(failed({ code: "agent_error", message }));
    }
    const { agent } = this.scope;
    agent.caller.trace?.toolCall({ name: call.name, startedAt: call.startedAt, failed: hasFailed });
    reportToolCall(agent, call.name, argsObject(call.input) ?? call.input, result);
  }
}
