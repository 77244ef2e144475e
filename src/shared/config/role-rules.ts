import { UsageError } from "../errors.ts";
import { FILE_TOOL_NAMES } from "./file-tool-names.ts";
import { type ApprovalRules, type InterruptOn, resolveRules } from "./approval-rules.ts";
import { DELEGATION_TOOLS } from "./interpreter.ts";
import { KNOWLEDGE_TOOL } from "./references.ts";
import type { CheckedConfig, CheckedRole } from "./schema.ts";

/** Those that no role has. */
function mainAgentToolNames({ interpreter }: CheckedConfig): string[] {
  return [interpreter.toolName, ...DELEGATION_TOOLS];
}

export function ownToolNamesOf({ tools = [], middleware = [] }: CheckedRole): string[] {
  const ofMiddleware = middleware.flatMap((each) => each.tools ?? []).map(({ name }) => String(name));
  return [...tools.map(({ name }) => name), ...ofMiddleware];
}

function toolNamesOf(role: CheckedRole): string[] {
  return [...ownToolNamesOf(role), ...FILE_TOOL_NAMES, ...(role.knowledge?.length ? [KNOWLEDGE_TOOL] : [])];
}

/** A misspelt name would leave the tool that was meant unguarded. */
function checkNames(interruptOn: InterruptOn, known: string[], place: string): void {
  const stranger = Object.keys(interruptOn).find((name) => interruptOn[name] && !known.includes(name));
  if (stranger === undefined) return;
  throw new UsageError(
    `${place}.${stranger}: there is no such tool, so the rule would hold nothing. The tools are: ${[...new Set(known)].join(", ")}.`,
  );
}

/** The rules for the main agent and for scripts. `roles` includes `general-purpose`. */
export function topLevelRules(config: CheckedConfig, roles: CheckedRole[], source: string): ApprovalRules {
  const own = [...config.tools, ...config.interpreter.ptc].map((tool) =>
    typeof tool === "string" ? tool : tool.name,
  );
  const known = [...own, ...roles.flatMap(toolNamesOf), ...mainAgentToolNames(config)];
  checkNames(config.interruptOn, known, `${source}: interruptOn`);
  return resolveRules(config.interruptOn);
}

/** The top-level rules, and over them the role's own. */
export function rulesOfRole(role: CheckedRole, config: CheckedConfig, place: string): ApprovalRules {
  const own = role.interruptOn ?? {};
  const rules = resolveRules({ ...config.interruptOn, ...own });
  if (!role.runnable) {
    checkNames(own, toolNamesOf({ ...role, tools: role.tools ?? config.tools }), `${place}.interruptOn`);
    return rules;
  }
  const tool = Object.keys(rules).find((name) => own[name] || !mainAgentToolNames(config).includes(name));
  if (tool === undefined) return {};
  throw new UsageError(
    `${place}: the interruptOn rule for "${tool}" can't be enforced, since the role "${role.name}" is a runnable and calls its own tools. ` +
      `Give the role \`tools\` instead or, if its graph needs no such approval, \`interruptOn: { ${JSON.stringify(tool)}: false }\`.`,
  );
}
