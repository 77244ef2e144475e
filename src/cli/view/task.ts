import type { TaskReport } from "../../index.ts";
import { cost, duration, number, plural } from "../../display/figures.ts";
import { attachmentsText, resultText, valuesText } from "../../display/outcome-text.ts";

const EXAMPLE_CHARS = 100;

export function section(title: string, text: string | undefined): string[] {
  return text ? ["", `${title}:`, text.replaceAll(/^/gm, "  ")] : [];
}

function exampleLine({ row, input, output }: NonNullable<TaskReport["examples"]>[number]): string {
  return `row ${row}: ${valuesText(input, EXAMPLE_CHARS)} -> ${valuesText(output, EXAMPLE_CHARS)}`;
}

export function taskText({
  id,
  row,
  role,
  label,
  status,
  description,
  attachments,
  examples,
  result,
  error,
  account,
}: TaskReport): string {
  const steps = account?.steps.map((step) =>
    step.type === "tool" ? `${step.name}(${step.args}) -> ${step.result}` : `failed request: ${step.message}`,
  );
  const spent =
    account &&
    `${duration(account.durationMs)} on worker ${account.worker}, ${plural(account.requests, "request")}` +
      `${account.model ? `, answered by ${account.model}` : ""}, ` +
      `${number(account.inputTokens)} tokens in, ${number(account.outputTokens)} out, cost ${cost(account.costUsd)}.`;
  return [
    `Task ${id} of ${role}${label ? ` (${label})` : ""}${row ? `, for row ${number(row)}` : ""}: ${status}.`,
    ...(spent ? [spent] : []),
    ...section("Description", description),
    ...section("Attachments", attachmentsText(attachments)),
    ...section("Examples", examples && (examples.map(exampleLine).join("\n") || "None was similar.")),
    ...section("Sources", account?.sources?.join("\n")),
    ...section("Steps", steps?.join("\n")),
    ...section("Result", result === undefined ? undefined : resultText(result)),
    ...section("Error", error && `${error.code}: ${error.message}`),
    ...section("Last reply", account?.lastReply),
  ].join("\n");
}
