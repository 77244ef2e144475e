import "../library/node-version.ts";
import { randomUUID } from "node:crypto";
import { AIMessage } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { getConfig } from "@langchain/langgraph";
import type { AgentMiddleware } from "langchain";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { ScriptApi } from "../orchestrator/agent/interpreter-prompt.ts";
import { interpreterMiddleware } from "../orchestrator/agent/interpreter.ts";
import { digest } from "../shared/tasks/fingerprint.ts";
import { AgentTurn, STATE_KEY, type TurnState } from "./agent-turn.ts";
import { unwrapModel } from "./agent-tools.ts";
import { TaskyardOpener } from "./taskyard-opener.ts";
import { readState, writeState } from "./graph.ts";
import { type CodeInterpreterMiddlewareOptions, interpreterOf } from "./options.ts";

export type { CodeInterpreterMiddlewareOptions };
export type { PauseInterrupt } from "./questions.ts";

export interface CodeInterpreterMiddleware extends AgentMiddleware, AsyncDisposable {
  /** Cancels the scripts that are running, and refuses new ones. A program needn't call it in order to exit. */
  close(): Promise<void>;
}

/** A turn that is interrupted or fails never says that it has ended. */
const KEPT_TURNS = 10_000;

/** Gives a Deep Agent or a LangChain agent a code interpreter whose scripts and tasks run on Taskyard. */
export function createCodeInterpreterMiddleware(
  options: CodeInterpreterMiddlewareOptions = {},
): CodeInterpreterMiddleware {
  const interpreter = interpreterOf(options);
  const opener = new TaskyardOpener(options);
  const turns = new LRUCache<string, AgentTurn>({
    max: KEPT_TURNS,
    memoMethod: (id) => new AgentTurn(id, options, interpreter, opener),
  });
  // A turn that began before the agent had this middleware has no id of its own.
  const turnId = (): string =>
    readState<TurnState>(STATE_KEY)?.id ?? digest([getConfig().configurable?.thread_id]);
  const turn = (): AgentTurn => turns.memo(turnId());
  const teaching = (api: ScriptApi): AgentMiddleware =>
    interpreterMiddleware(
      { api, evaluate: (script, config) => turn().evaluate(script, config) },
      { ...interpreter, systemPrompt: options.systemPrompt || null },
    );

  return {
    // The agent's tools and roles are known only at a model call, where the prompt is made again.
    ...teaching({ ...interpreter, roles: null, tools: [], hasInput: false }),
    stateSchema: z.object({ [STATE_KEY]: z.custom<TurnState>().optional() }),
    beforeAgent: () => writeState(STATE_KEY, { id: randomUUID() } satisfies TurnState),
    async wrapModelCall(request, handler) {
      const live = {
        model: await unwrapModel(request.model),
        tools: request.tools as StructuredToolInterface[],
      };
      const { api, notes } = await turn().beforeModel(live);
      const systemMessage = request.systemMessage.concat(notes.map((note) => `\n${note}`).join(""));
      const reply = await teaching(api).wrapModelCall!({ ...request, systemMessage }, handler);
      if (AIMessage.isInstance(reply) && reply.tool_calls?.some(({ name }) => name === interpreter.toolName))
        await turn().noteAgent(live);
      return reply;
    },
    async afterAgent() {
      await turn().end();
      turns.delete(turnId());
    },
    close: () => opener.close(),
    [Symbol.asyncDispose]: () => opener.close(),
  };
}
