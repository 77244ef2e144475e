import type { Approval, DecisionReceipt, Json } from "../../index.ts";
import { shellWord } from "../terminal.ts";
import { commandLine } from "../command-name.ts";

/** Text of several lines, such as a script, is shown as it reads. The bar keeps it from passing for another argument. */
function argumentText([name, value]: [string, Json]): string {
  const label = `  ${JSON.stringify(name).slice(1, -1)}:`;
  if (typeof value !== "string" || !value.includes("\n")) return `${label} ${JSON.stringify(value)}`;
  return [label, ...value.split("\n").map((line) => `    | ${line}`)].join("\n");
}

/** The whole call, since nobody should approve what they can't see. */
export function approvalText({ id, subagentType, tool, args, description }: Approval): string {
  const lines =
    args instanceof Object ? Object.entries(args).map(argumentText) : [`  ${JSON.stringify(args)}`];
  return [
    `${id}: ${subagentType} wants to call ${tool}`,
    ...(description ? [`  (${description})`] : []),
    ...lines,
  ].join("\n");
}

export function receiptText(done: string, id: string, { runId, needsResume }: DecisionReceipt): string {
  return `${done} ${id}.${needsResume ? ` The run is paused. To continue: ${commandLine(`resume ${shellWord(runId)}`)}` : ""}`;
}
