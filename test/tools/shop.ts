import { createMiddleware, tool } from "langchain";
import { z } from "zod";
import { createProject, role } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";

const IDLE = createMiddleware({ name: "idle", afterModel: () => {} });

/** Each way in which a row can call `send`, as the role's settings and an expression of `to`. */
export const CALLERS = [
  ["a script", {}, `tools.send({ to })`],
  ["a role", {}, `task({ description: to, subagentType: "clerk" })`],
  ["a role with middleware", { middleware: [IDLE] }, `task({ description: to, subagentType: "clerk" })`],
] as const;

/** A simulated clerk, who sends to each word of the description in turn, and then answers with the results. */
export function sender(request) {
  const results = toolResults(request);
  const to = request.user.split(" ")[results.length];
  return to ? { toolCalls: [{ name: "send", args: { to } }] } : results.join(" | ");
}

/** A project in this process whose scripts and clerk have the tool `send`, which notes each call and then does `act`. */
export async function shop({ act = undefined as any, model = sender as any, metadata = {} } = {}) {
  const project = await createProject({ model });
  const sent: { to: string; key: string }[] = [];
  const send = tool(
    async ({ to }, config) => {
      const number = sent.push({ to, key: config.configurable.idempotencyKey });
      return (await act?.(to, config)) ?? `message ${number}`;
    },
    { name: "send", description: "Sends.", schema: z.object({ to: z.string() }), metadata },
  );
  const open = (settings = {}, interpreter = {}, top = {}) =>
    project.open({
      config: {
        ...project.config,
        interpreter: { ptc: [send], ...interpreter },
        subagents: [role("clerk", { tools: [send], ...settings })],
        ...top,
      },
    });
  return {
    ...project,
    redis: () => project.redis(),
    send,
    sent,
    open,
    recipients: () => sent.map(({ to }) => to).toSorted(),
  };
}
