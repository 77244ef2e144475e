import { UsageError } from "../errors.ts";
import { DELEGATION_TOOLS } from "./interpreter.ts";
import { type CheckedConfig, type CheckedRole, roleSchema } from "./schema.ts";

/** The name under which the main agent's requests, cost and approvals are counted, beside the roles'. */
export const MAIN_AGENT = "main-agent";

/** The main agent is resolved and pinned as a role is, though no task can go to it. */
export function mainAgentRole(config: CheckedConfig, source: string): CheckedRole {
  const { subagents, tools, interpreter, systemPrompt = "" } = config;
  if (subagents.some(({ name }) => name === MAIN_AGENT))
    throw new UsageError(`${source}: subagents: "${MAIN_AGENT}" is the main agent's name. Rename the role.`);
  const taken = tools.find(({ name }) => name === interpreter.toolName || DELEGATION_TOOLS.includes(name));
  if (taken)
    throw new UsageError(
      `${source}: tools: the main agent has a tool called "${taken.name}" already. Rename yours.`,
    );
  if (DELEGATION_TOOLS.includes(interpreter.toolName))
    throw new UsageError(
      `${source}: interpreter.toolName: the main agent has a tool called "${interpreter.toolName}" already. Choose another name.`,
    );
  const { toolTimeoutMs } = interpreter;
  return roleSchema.parse({
    name: MAIN_AGENT,
    description: "The main agent",
    systemPrompt,
    tools,
    toolTimeoutMs,
  });
}
