import { UsageError } from "../errors.ts";
import type { ApprovalRules } from "./approval-rules.ts";
import { checked } from "./check.ts";
import { type Embeddings, resolveEmbeddings } from "./embeddings.ts";
import { resolveEndpoints } from "./endpoints.ts";
import { identify, type Surroundings } from "./identity.ts";
import { type Interpreter, resolveInterpreter } from "./interpreter.ts";
import { MAIN_AGENT, mainAgentRole } from "./main-agent.ts";
import { checkFallbacks, checkModelKey, chooseModel, defaultTimeoutMs, pinModel } from "./models.ts";
import { checkRedactable, redactRulesOfAll, redactRulesOfRole } from "./redact.ts";
import { KNOWLEDGE_TOOL } from "./references.ts";
import { responseSchemaOf } from "./response-format.ts";
import { ownToolNamesOf, rulesOfRole, topLevelRules } from "./role-rules.ts";
import type { Endpoint, Role } from "./roles.ts";
import { type CheckedConfig, type CheckedRole, configSchema, roleSchema } from "./schema.ts";

export const GENERAL_PURPOSE = "general-purpose";

export interface WrittenConfig extends Pick<Surroundings, "sourceDigest"> {
  written: unknown;
  /** The file that it came from, for messages. */
  source: string;
  /** What its relative paths start from. */
  directory: string;
}

export interface Config
  extends WrittenConfig, Interpreter, Pick<CheckedConfig, "skills" | "namespace" | "budget"> {
  simulated: boolean;
  retentionMs?: number;
  workflows: CheckedConfig["workflows"];
  embeddings?: Embeddings;
  /** For the main agent and for scripts. Each role has them among its own. */
  interruptOn: ApprovalRules;
  mainAgent: Role;
  roles: Map<string, Role>;
  endpoints: Map<string, Endpoint[]>;
}

export async function resolveConfig(
  written: unknown,
  source: string,
  env: NodeJS.ProcessEnv,
  directory = ".",
  sourceDigest?: string,
): Promise<Config> {
  const config = checked(configSchema, written, source);
  checkModelKey(config.model, config, `${source}: model`);
  checkFallbacks(config, source);
  const allRoles = withGeneralPurpose(config);
  const interruptOn = topLevelRules(config, allRoles, source);
  const endpoints = resolveEndpoints(config, env, source);
  const surroundings = { endpoints, sourceDigest };
  const roles = new Map<string, Role>();
  for (const [index, role] of allRoles.entries()) {
    const place = `${source}: subagents[${index}]`;
    if (roles.has(role.name)) {
      throw new UsageError(`${place}.name: two roles are called "${role.name}". Rename one.`);
    }
    if (role.runnable && (role.files || role.skills?.length || role.examples || role.knowledge?.length)) {
      throw new UsageError(
        `${place}: a runnable brings its own tools and prompt, so it can't have files, skills, examples or knowledge. Remove them.`,
      );
    }
    if (role.knowledge?.length && ownToolNamesOf(role).includes(KNOWLEDGE_TOOL)) {
      throw new UsageError(
        `${place}: knowledge gives the role a tool called "${KNOWLEDGE_TOOL}". Rename your own.`,
      );
    }
    checkModelKey(role.model, config, `${place}.model`);
    const responseSchema = role.responseFormat && (await responseSchemaOf(role.responseFormat, place));
    const resolved = await resolveRole(role, config, surroundings, responseSchema);
    checkRedactable(role, resolved.pinned.redact, place);
    resolved.pinned.interruptOn = rulesOfRole(role, config, place);
    roles.set(role.name, resolved);
  }
  const { namespace, budget, retention: retentionMs } = config;
  return {
    source,
    written,
    directory,
    sourceDigest,
    skills: config.skills,
    simulated: false,
    namespace,
    ...resolveInterpreter(config, source),
    budget,
    retentionMs,
    workflows: config.workflows,
    embeddings: resolveEmbeddings(config, endpoints, source),
    interruptOn,
    mainAgent: await resolveRole(mainAgentRole(config, source), config, surroundings),
    roles,
    endpoints,
  };
}

/** It inherits the main agent's tools and skills, unless the config declares it with its own. */
export function withGeneralPurpose({ subagents, tools, skills }: CheckedConfig): CheckedRole[] {
  const description = "Handles any self-contained task that no other role fits.";
  const roles = subagents.some((role) => role.name === GENERAL_PURPOSE)
    ? subagents
    : [...subagents, roleSchema.parse({ name: GENERAL_PURPOSE, description })];
  return roles.map((role) =>
    role.name === GENERAL_PURPOSE && !role.runnable
      ? { ...role, tools: role.tools ?? tools, skills: role.skills ?? skills }
      : role,
  );
}

/** The roles that a script is taken to use if it names none: `general-purpose` only where there is no other. */
export function declaredRoles({ roles }: Config): Role[] {
  return [...roles.values()].filter(({ pinned }) => pinned.name !== GENERAL_PURPOSE || roles.size === 1);
}

async function resolveRole(
  role: CheckedRole,
  config: CheckedConfig,
  surroundings: Surroundings,
  responseSchema?: string,
): Promise<Role> {
  const { name, description, attempts, maxSteps, tools = [], middleware = [] } = role;
  const systemPrompt = role.systemPrompt ?? `Your role: ${description}`;
  const model = pinModel(role, config);
  const choice = chooseModel(role, config);
  const toolNames = tools.map((tool) => tool.name);
  const resolved = {
    pinned: {
      name,
      description,
      systemPrompt,
      model,
      tools: toolNames,
      attempts,
      timeoutMs: role.timeoutMs ?? defaultTimeoutMs(model),
      toolTimeoutMs: role.toolTimeoutMs,
      maxSteps,
      redact: name === MAIN_AGENT ? redactRulesOfAll(config) : redactRulesOfRole(role, config),
      responseSchema,
      distill: role.distill,
      hasHiddenTools:
        role.runnable || middleware.some((each) => each.tools?.length) ? (true as const) : undefined,
    },
    tools,
    inheritableTools: role.tools ? undefined : config.tools,
    middleware,
    files: role.files,
    skills: role.skills,
    examples: role.examples,
    knowledge: role.knowledge,
    runnable: role.runnable,
    version: role.version,
    chatModel: typeof choice === "object" && !role.runnable ? choice : undefined,
    headers: role.headers ?? {},
    concurrency: role.concurrency,
    rateLimit: role.rateLimit,
  };
  return { ...resolved, pinned: { ...resolved.pinned, ...(await identify(resolved, surroundings)) } };
}
