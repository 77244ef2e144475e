import { dirname } from "node:path/posix";
import type { StructuredToolInterface as Tool } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { getConfig, type LangGraphRunnableConfig } from "@langchain/langgraph";
import type { ScriptApi } from "../orchestrator/agent/interpreter-prompt.ts";
import type { ScriptOutcome } from "../orchestrator/agent/outcome-text.ts";
import type { Config } from "../shared/config/resolve.ts";
import { UsageError } from "../shared/errors.ts";
import type { JsonObject } from "../shared/json.ts";
import { mutex } from "../shared/mutex.ts";
import { Thread } from "../shared/store/runs/script/thread.ts";
import { digest } from "../shared/tasks/fingerprint.ts";
import type { GivenFiles } from "../shared/workspace/given-files.ts";
import { normalPath } from "../shared/workspace/paths.ts";
import { type Backend, digestOfCopy, hasFiles, snapshot, writeBack } from "./agent-files.ts";
import { checkSameSubagents, checkScriptRules } from "./agent-subagents.ts";
import { forScripts, declaredTools, subagentNames } from "./agent-tools.ts";
import { fileRuntime } from "./agent-view.ts";
import type { TaskyardOpener } from "./taskyard-opener.ts";
import { evaluate } from "./evaluation.ts";
import { hasApprovalRules, readState, writeState } from "./graph.ts";
import { inherit, type Inheritance } from "./inherit.ts";
import { type CodeInterpreterMiddlewareOptions, type Interpreter, SOURCE } from "./options.ts";
import { checkedCopy } from "./same-files.ts";

export const STATE_KEY = "_taskyard";

type Description = Omit<Inheritance, "live" | "rules">;

/** The files that the agent couldn't read, and a digest of the others. */
interface CheckedFiles {
  forbidden: string[];
  digest: string;
}

/** Kept in the agent's state, for a process that resumes it at the interpreter's tool. */
export interface TurnState {
  id: string;
  /** What the model call that last wrote a script knew of the agent. */
  agent?: Description & { files?: CheckedFiles };
}

type Live = NonNullable<Inheritance["live"]>;

/** One `invoke` of the agent, with its resumes. Its methods are called inside the agent's steps. */
export class AgentTurn {
  readonly #id: string;
  readonly #options: CodeInterpreterMiddlewareOptions;
  readonly #interpreter: Interpreter;
  readonly #opener: TaskyardOpener;
  readonly #mutex = mutex();
  #live?: Live;
  /** By call. A plain agent shows a tool's error to its model and goes on, but these are for the user. */
  readonly #refusals = new Map<string, UsageError>();
  /** By this step's scripts. The agent's state has them only from its next step. */
  #written = new Map<string, string>();

  constructor(
    id: string,
    options: CodeInterpreterMiddlewareOptions,
    interpreter: Interpreter,
    opener: TaskyardOpener,
  ) {
    this.#id = id;
    this.#options = options;
    this.#interpreter = interpreter;
    this.#opener = opener;
  }

  /** Refuses whatever can't be honoured, and returns what the prompt teaches. */
  async beforeModel(live: Live): Promise<{ api: ScriptApi; notes: string[] }> {
    const [refusal] = this.#refusals.values();
    this.#refusals.clear();
    if (refusal) throw refusal;
    const notes = this.#live ? [] : await writeBack(live.tools, this.#written);
    this.#live = live;
    this.#written = new Map();
    const config = await this.#config(this.#describe(live));
    const { roles, interpreter, scriptTools } = config;
    const hasOwnRules = !getConfig().context?.interruptOn;
    if (interpreter.subagents) checkSameSubagents(live.tools, config, hasOwnRules);
    if (hasOwnRules) checkScriptRules(live.tools, config);
    const tools = interpreter.ptc.flatMap(
      (name) => scriptTools.get(name) ?? live.tools.filter((tool) => tool.name === name),
    );
    const api = {
      ...this.#interpreter,
      roles: interpreter.subagents ? [...roles.values()].map(({ pinned }) => pinned) : null,
      tools: tools.map(({ name, description, schema }) => ({
        name,
        description,
        schema: toJsonSchema(schema),
      })),
      hasInput: false,
    };
    return { api, notes };
  }

  /** For when the model has written a script. */
  async noteAgent(live: Live): Promise<void> {
    const agent = this.#describe(live);
    const checked = agent.hasFiles ? await checkedCopy(live.tools, await this.#backend()) : undefined;
    const files = checked && { forbidden: checked.forbidden, digest: digestOfCopy(checked.copy) };
    writeState(STATE_KEY, { id: this.#id, agent: { ...agent, files } } satisfies TurnState);
  }

  async evaluate(
    script: { key: string; code: string },
    call: LangGraphRunnableConfig,
  ): Promise<ScriptOutcome> {
    this.#refusals.delete(script.key);
    try {
      return await this.#mutex(() => this.#evaluate(script, call));
    } catch (error) {
      if (error instanceof UsageError) this.#refusals.set(script.key, error);
      throw error;
    }
  }

  async #evaluate(
    script: { key: string; code: string },
    call: LangGraphRunnableConfig,
  ): Promise<ScriptOutcome> {
    const agent = readState<TurnState>(STATE_KEY)?.agent;
    if (!agent) throw new UsageError(`${SOURCE}: this script did not come from the agent's model.`);
    const config = await this.#config(agent);
    for (const [name, tool] of config.scriptTools) config.scriptTools.set(name, forScripts(tool, call));
    const { interruptOn: _, ...context } = call.context ?? {};
    const { outcome, written } = await this.#opener.use(config, (yard) =>
      evaluate(yard, {
        ...script,
        turn: this.#id,
        step: Number(call.metadata?.langgraph_step),
        thread: this.#thread(),
        budget: this.#options.budget,
        context: Object.keys(context).length > 0 ? (context as JsonObject) : undefined,
        signal: AbortSignal.any([this.#opener.signal, ...(call.signal ? [call.signal] : [])]),
        files: async () => agent.files && this.#files(agent.files),
      }),
    );
    for (const [path, content] of written) this.#written.set(path, content);
    // Without the agent's tools, that has to wait for its next model call.
    if (this.#live) outcome.notes.push(...(await writeBack(this.#live.tools, written)));
    return outcome;
  }

  /** Forgets the variables, unless they are the thread's. */
  async end(): Promise<void> {
    const agent = readState<TurnState>(STATE_KEY)?.agent;
    if (!agent || this.#thread() !== this.#turnThread) return;
    await this.#opener.use(await this.#config(agent), ({ project }) =>
      new Thread(project.store, this.#turnThread).forget(),
    );
  }

  get #turnThread(): string {
    return `turn-${this.#id}`;
  }

  #thread(): string {
    const id: unknown = getConfig().configurable?.thread_id;
    const { mode, toolName } = this.#interpreter;
    return mode === "thread" && id !== undefined ? `agent-${digest([id, toolName])}` : this.#turnThread;
  }

  #describe({ tools }: { tools: Tool[] }): Description {
    const { files = true } = this.#options;
    const shared = files && hasFiles(tools);
    const skills = shared ? (readState<{ path: string }[]>("skillsMetadata") ?? []) : [];
    return {
      toolNames: declaredTools(tools, this.#interpreter.toolName).map(
        (tool) => tool.name ?? String(Object(tool).type),
      ),
      hasTaskTool: subagentNames(tools).length > 0,
      hasFiles: shared,
      skills: skills.map(({ path }) => dirname(path)),
    };
  }

  async #config(agent: Description): Promise<Config> {
    // Where the context has rules, LangChain's middleware takes those in place of its own.
    const ofContext = getConfig().context?.interruptOn as object | undefined;
    const rules = {
      stated: { ...this.#options.interruptOn, ...ofContext },
      mayHoldOthers: !ofContext && hasApprovalRules(),
    };
    const { hasWorker } = this.#opener;
    const setup = { config: await this.#opener.config(), interpreter: this.#interpreter, hasWorker };
    return setup.config.inEnvironment(() => inherit({ ...agent, live: this.#live, rules }, setup));
  }

  async #backend(): Promise<Backend | undefined> {
    const { backend } = this.#options;
    return typeof backend === "function" ? backend(fileRuntime() as never) : backend;
  }

  async #files(checked: CheckedFiles): Promise<GivenFiles | "unchecked"> {
    const backend = await this.#backend();
    let copy = await snapshot(backend, checked.forbidden);
    if (digestOfCopy(copy) !== checked.digest) {
      if (!this.#live) return "unchecked";
      ({ copy } = await checkedCopy(this.#live.tools, backend));
    }
    return Object.fromEntries(
      [...copy, ...this.#written].map(([path, content]) => [normalPath(path), content]),
    );
  }
}
