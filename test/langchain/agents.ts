import { tool } from "@langchain/core/tools";
import { Command } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { FilesystemBackend } from "deepagents";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { createCodeInterpreterMiddleware } from "../../src/langchain/index.ts";
import { API_KEY, createProject, type ProjectOptions } from "../support/project.ts";
import type { ProviderRequest } from "../support/provider.ts";
import { sharedRedisUrl } from "../support/redis.ts";

const HOST = "You are the host.";
export const isHost = (request: ProviderRequest) => request.system.includes(HOST);
export const task = (subagentType: string, description: string, more = {}) =>
  `task(${JSON.stringify({ description, subagentType, ...more })})`;
/** A task whose simulated subagent makes these calls, one a step, and answers with their results. */
export const calling = (role: string, ...calls: [string, object][]) => task(role, JSON.stringify(calls));

/** The user's message lists the scripts that the simulated host model sends, one step each. A list is one step. */
export const sending = (...steps: (string | string[])[]) => ({
  messages: [{ role: "user", content: JSON.stringify(steps) }],
});

export const file = (content: string) => ({
  content,
  mimeType: "text/plain",
  created_at: "",
  modified_at: "",
});
export const disk = (rootDir: string, virtualMode = true) => new FilesystemBackend({ rootDir, virtualMode });

const TOOLS = ["look_up", "refund", "task", "ls", "glob", "grep", "read_file", "write_file", "edit_file"];
/** These rules, with every other tool of the tests' agent free. */
export const holding = (rules: object) => ({
  ...Object.fromEntries(TOOLS.map((name) => [name, false])),
  ...rules,
});

export const approving = () => new Command({ resume: { decisions: [{ type: "approve" }] } });

export const results = (state): string[] =>
  state.messages.filter(({ type }) => type === "tool").map(({ text }) => text);

export function simulatedModel(request: ProviderRequest) {
  const turn = request.messages.slice(request.messages.findLastIndex(({ role }) => role === "user"));
  const asked = turn[0]!.content;
  const step = turn.filter(({ role }) => role === "assistant").length;
  if (isHost(request)) {
    const scripts = JSON.parse(asked)[step];
    return scripts
      ? { toolCalls: [scripts].flat().map((code) => ({ name: "eval", args: { code } })) }
      : "done";
  }
  if (asked.startsWith("[[")) {
    const [name, args] = JSON.parse(asked)[step] ?? [];
    const outputs = turn.filter(({ role }) => role === "tool").map(({ content }) => content);
    return name ? { toolCalls: [{ name, args }] } : outputs.join(" | ");
  }
  if (asked === "your prompt") return request.system;
  if (!asked.startsWith("{")) return `${request.body.model}: ${asked}`;
  // LangChain asks for structured output through a tool, where it doesn't know the model.
  const extract = request.body.tools?.find((each) => each.function.name.startsWith("extract"));
  return extract ? { toolCalls: [{ name: extract.function.name, args: JSON.parse(asked) }] } : asked;
}

/** A project with no model in its config, and the parts of an agent to go with it. */
export async function agentProject(options: ProjectOptions = {}) {
  const project = await createProject({ model: simulatedModel, ...options });
  const calls: string[] = [];
  const recording = (name: string) =>
    tool(({ id }) => (calls.push(`${name} ${id}`), `${name} did ${id}`), {
      name,
      description: `Does ${name}.`,
      schema: z.object({ id: z.number() }),
    });
  const chatModel = (model: string) =>
    new ChatOpenAI({ model, apiKey: API_KEY, configuration: { baseURL: project.provider.baseUrl } });
  const tools = [recording("look_up"), recording("refund")];
  return {
    ...project,
    calls,
    chatModel,
    recording,
    tools,
    host: { model: chatModel("host-model"), systemPrompt: HOST, tools },
    taskRequests: () => project.provider.requests.filter((request) => !isHost(request)),
    interpreter({ config = {}, ...more }: any = {}) {
      const middleware = createCodeInterpreterMiddleware({
        config: more.taskyard ? undefined : { namespace: project.config.namespace, ...config },
        directory: project.directory,
        redisUrl: sharedRedisUrl(),
        ...more,
      });
      onTestFinished(() => middleware.close());
      return middleware;
    },
  };
}
