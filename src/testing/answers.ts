// What a test's functions give a script, held to the rules of a real task and a real tool.
import type { Command, TaskCommand } from "../orchestrator/sandbox/protocol.ts";
import { textOf } from "../orchestrator/script/script-tools.ts";
import { type ErrorRecord, messageOf } from "../shared/errors.ts";
import type { Json, JsonText } from "../shared/json.ts";
import { validatorFor } from "../shared/schema/validator.ts";
import type { TestOptions, TestTask } from "./options.ts";

export type Answer = { type: "resolve"; value: JsonText } | { type: "reject"; error: ErrorRecord };

export function testTaskOf({ description, role, schema, attachments, label, row }: TaskCommand): TestTask {
  return {
    description,
    subagentType: role,
    ...(schema !== undefined && { responseSchema: JSON.parse(schema) as Json }),
    ...(attachments && { attachments }),
    ...(label !== undefined && { label }),
    ...(row !== undefined && { rowIndex: row }),
  };
}

export async function answerTask(command: TaskCommand, { task }: TestOptions): Promise<Answer> {
  const { role: subagentType, seq, schema } = command;
  const failure = (code: string, message: string): Answer => ({
    type: "reject",
    error: { name: "TaskError", message, code, subagentType, taskId: `test/${seq}` },
  });
  if (!task) return failure("agent_error", 'The test has no "task" function to answer with.');
  try {
    const value = JSON.stringify((await task(testTaskOf(command))) ?? null);
    const problem = problemWith(JSON.parse(value) as Json, schema);
    return problem
      ? failure("invalid_output", `The test's answer is invalid: ${problem}`)
      : { type: "resolve", value };
  } catch (error) {
    if (isFailedAssertion(error)) throw error;
    const { code } = Object(error) as { code?: unknown };
    return failure(typeof code === "string" ? code : "agent_error", messageOf(error));
  }
}

/** As a task's error it would fail one row, and the test could still pass. Jest's has a `matcherResult`. */
function isFailedAssertion(error: unknown): boolean {
  const { name, matcherResult } = Object(error) as Record<string, unknown>;
  return name === "AssertionError" || matcherResult !== undefined;
}

function problemWith(answer: Json, schema: JsonText | undefined): string | undefined {
  if (schema !== undefined) return validatorFor(schema).problemWith(answer);
  return typeof answer === "string" ? undefined : "a task with no responseSchema resolves to text.";
}

export async function answerTool(
  { name, args }: Extract<Command, { type: "tool" }>,
  { tools }: TestOptions,
): Promise<Answer> {
  try {
    const result = await tools![name]!(JSON.parse(args) as never);
    return { type: "resolve", value: JSON.stringify(textOf(result)) };
  } catch (error) {
    if (isFailedAssertion(error)) throw error;
    return {
      type: "reject",
      error: { name: "ToolError", message: `The tool ${name} failed: ${messageOf(error)}` },
    };
  }
}
