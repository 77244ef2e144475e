import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { GraphRecursionError } from "@langchain/langgraph";
import { stepLimit } from "../../shared/agent/agent.ts";
import { knowledgeTool } from "../../shared/agent/langchain/knowledge-tool.ts";
import { meteredFailure, RequestMeter } from "../../shared/agent/langchain/request-meter.ts";
import type { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { invalidAnswer } from "../../shared/agent/step.ts";
import { toolOfRole } from "../../shared/config/roles.ts";
import { messageOf } from "../../shared/errors.ts";
import { safeDetail } from "../../shared/gateway/explain.ts";
import { answerFormat } from "../../shared/model/answer-format.ts";
import { secretsOf } from "../../shared/model/langchain/chat-models.ts";
import { answered, type AttemptOutcome, configPause, failed } from "../../shared/tasks/outcome.ts";
import { taskFileTools } from "../../shared/workspace/file-tools.ts";
import type { SubagentJob } from "./job.ts";

/** The tools that the run has pinned, or a pause if this worker lacks one. */
export function toolsOfRole({ pinned, role }: SubagentJob): StructuredToolInterface[] | AttemptOutcome {
  const lacking = pinned.tools.find((name) => !toolOfRole(role, name));
  if (lacking === undefined)
    return [
      ...pinned.tools.map((name) => toolOfRole(role, name)!),
      ...taskFileTools(pinned),
      ...(pinned.knowledge ? [knowledgeTool] : []),
    ];
  return configPause(
    `Role "${pinned.name}" needs the tool "${lacking}", which this worker's config lacks. Add it to the role's \`tools\`.`,
  );
}

/** The context is a copy, so that a tool that changes it affects no other task. */
export function configOf(
  { context = {} }: SubagentJob,
  scope: AgentScope,
): RunnableConfig & { context: object } {
  return { signal: scope.signal, context: structuredClone(context), callbacks: [new RequestMeter(scope)] };
}

/** An error from a role's own code fails its task, and stops whatever else that code has running. */
export async function runInScope(
  { pinned, role }: SubagentJob,
  scope: AgentScope,
  run: () => Promise<AttemptOutcome>,
): Promise<AttemptOutcome> {
  try {
    return await scope.run(run);
  } catch (error) {
    const message = `The agent of role "${pinned.name}" failed: ${safeDetail(messageOf(error), secretsOf(role.chatModel))}`;
    const outcome =
      scope.failure ??
      (error instanceof GraphRecursionError
        ? stepLimit(pinned.maxSteps)
        : failed(meteredFailure(error) ?? { code: "agent_error", message }));
    scope.end(outcome);
    return outcome;
  }
}

/** For an answer that no step has checked: a tool returned it directly, or middleware may have changed it. */
export function readAnswer({ schema }: SubagentJob, text: string): AttemptOutcome {
  const reading = answerFormat(schema, "prompt").read(text);
  return reading.ok ? answered(reading.value) : failed(invalidAnswer(reading.problem, text));
}
