import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import type { GraphParts } from "../../shared/agent/langchain/build-graph.ts";
import { chatModelOf } from "../../shared/agent/langchain/chat-models.ts";
import { AgentScope } from "../../shared/agent/langchain/scope.ts";
import { readNote } from "../../shared/store/runs/run-state.ts";
import { answered, isOutcome } from "../../shared/tasks/outcome.ts";
import { PauseError } from "../pause-error.ts";
import { runFileTools } from "../../shared/workspace/file-tools.ts";
import { maxPtcCallsOf } from "../../shared/config/interpreter.ts";
import { fileToolNamesOf } from "../../shared/config/file-tool-names.ts";
import { sandboxSettingsOf } from "../ownership.ts";
import { scriptToolNamed } from "../script/script-tools.ts";
import { agentPrompt } from "./agent-prompt.ts";
import { awaitInTool } from "./await-in-tool.ts";
import { BackgroundTasks } from "./background-tasks.ts";
import { backgroundTools } from "./background-tools.ts";
import { checkDelegation, taskTool } from "./delegation.ts";
import { profileInput } from "./input-profile.ts";
import type { ScriptApi } from "./interpreter-prompt.ts";
import { type Evaluator, interpreterMiddleware } from "./interpreter.ts";
import { errorText } from "./outcome-text.ts";
import { outcomeOf } from "./script-outcome.ts";
import { syntaxErrorOf } from "./script-session.ts";
import type { Turn } from "./turn.ts";

const WRITING_TOOLS = ["write_file", "edit_file"];

export async function agentPartsOf(turn: Turn): Promise<GraphParts> {
  const { ownership, ask } = turn;
  const evaluator = { api: await scriptApiOf(turn), evaluate: ask.draft ? drafting(turn) : running(turn) };
  return {
    model: await modelOf(turn),
    systemPrompt: agentPrompt(ownership.spec, ask, await profileOf(turn)),
    tools: [...(ask.draft ? [] : await actingTools(turn)), ...fileTools(turn)],
    middleware: [interpreterMiddleware(evaluator, ownership.spec.interpreter)],
  };
}

function running({ ownership, session }: Turn): Evaluator["evaluate"] {
  return async (request) => {
    const script = await awaitInTool(session.run({ ...request, kind: "script" }));
    return awaitInTool(outcomeOf(script, session.records, ownership));
  };
}

/** Ends the agent's turn, with its first script as the answer. */
function drafting({ ownership: { spec } }: Turn): Evaluator["evaluate"] {
  return ({ code }) => {
    const syntaxError = syntaxErrorOf(code, sandboxSettingsOf(spec).roles);
    if (syntaxError) throw new Error(errorText(syntaxError, spec.interpreter.maxResultChars));
    throw AgentScope.current().end(answered(JSON.stringify(code)));
  };
}

async function scriptApiOf({ ownership }: Turn): Promise<ScriptApi> {
  const { interpreter, roles, input } = ownership.spec;
  const tools = await Promise.all(interpreter.ptc.map((name) => scriptToolNamed(name, ownership)));
  return {
    ...interpreter,
    maxPtcCalls: maxPtcCallsOf(interpreter, input?.rows),
    roles: interpreter.subagents ? roles : null,
    tools: tools.map(({ name, description, schema }) => ({
      name,
      description,
      schema: toJsonSchema(schema),
    })),
    hasInput: input !== null,
  };
}

/** It takes a pass over the whole input, so it is made once. */
async function profileOf({ ownership: { lease, spec }, ask }: Turn): Promise<string | undefined> {
  const known = await readNote<string>(lease.run, "profile");
  if (known !== undefined || !spec.input) return known;
  const profile = await profileInput(lease.run, spec.input, ask.sample);
  await lease.write({ fields: { profile: JSON.stringify(profile) } });
  return profile;
}

function lacking(what: string, { ownership }: Turn): PauseError {
  const message = `The main agent needs ${what}, which ${ownership.config.source} lacks. Add it there.`;
  return new PauseError({ reason: "config", message });
}

async function modelOf(turn: Turn): Promise<BaseChatModel> {
  const { model } = turn.ask.agent;
  if (!model) throw lacking("a model", turn);
  const chatModel = await chatModelOf(model, turn.ownership.config.mainAgent);
  if (isOutcome(chatModel)) throw new PauseError(chatModel.pause);
  return chatModel;
}

async function actingTools(turn: Turn): Promise<StructuredToolInterface[]> {
  const { ownership, ask, session, thread } = turn;
  const { spec, config } = ownership;
  const own = ask.agent.tools.map((name) => {
    const tool = config.mainAgent.tools.find((each) => each.name === name);
    if (tool) return tool;
    throw lacking(`the tool "${name}"`, turn);
  });
  const background = await BackgroundTasks.open(ownership, thread);
  return [
    taskTool(session, spec),
    ...backgroundTools(background, (args) => checkDelegation(args, spec)),
    ...own,
  ];
}

function fileTools({ ownership: { lease, spec }, ask }: Turn): StructuredToolInterface[] {
  const names = fileToolNamesOf({ ...ask.agent, files: spec.workspace !== undefined, skills: spec.skills });
  return runFileTools(lease.run, spec, "model").filter(
    ({ name }) => names.includes(name) && !(ask.draft && WRITING_TOOLS.includes(name)),
  );
}
