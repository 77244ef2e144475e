import { createProject, type ProjectOptions } from "../support/project.ts";
import { type ProviderReply, type ProviderRequest, toolResults } from "../support/provider.ts";

type Step = ProviderReply | ((request: ProviderRequest) => ProviderReply | Promise<ProviderReply>);

export const call = (name: string, args: object) => ({ toolCalls: [{ name, args }] });
export const script = (code: string) => call("eval", { code });
export const echo = (description: string) => `task({ description: "${description}", subagentType: "echo" })`;

export const isMain = (request: ProviderRequest) => request.system.includes("the main agent of Taskyard");
/** A step that answers with the latest tool result. */
export const repeatResult = (request: ProviderRequest) => toolResults(request).at(-1)!;

/**
 * A project whose simulated main agent takes, for each request in `turns`, those steps in order. It goes by the
 * conversation alone, so a request that is sent again gets the same reply.
 */
export async function askProject(turns: Record<string, Step[]>, options: ProjectOptions = {}) {
  const { model = ({ user }) => `re: ${user}` } = options;
  const project = await createProject({
    ...options,
    model: (request) => {
      if (!isMain(request)) return model(request);
      const turn = request.messages.slice(request.messages.findLastIndex(({ role }) => role === "user"));
      const step =
        turns[turn[0]!.content.split("\n")[0]!]![turn.filter(({ role }) => role === "assistant").length] ??
        repeatResult;
      return typeof step === "function" ? step(request) : step;
    },
  });
  const { requests } = project.provider;
  return {
    ...project,
    mainRequests: () => requests.filter(isMain),
    taskRequests: () => requests.filter((request) => !isMain(request)),
    /** Every tool result of the latest conversation. */
    results: () => toolResults(requests.findLast(isMain)!),
  };
}

/** Config code for a tool `look_up` that notes each call in calls.txt. */
export const LOOK_UP = `
import { appendFileSync } from "node:fs";
import { tool } from "@langchain/core/tools";
const lookUp = tool(({ id }) => {
  appendFileSync("calls.txt", id + "\\n");
  if (id === "bad") throw new Error("no such order");
  return "order " + id;
}, { name: "look_up", description: "Finds an order.", schema: { type: "object", properties: { id: { type: "string" } } } });
`;
