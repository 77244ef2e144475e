import { expect, test } from "vitest";
import { API_KEY, createProject, role, runScript } from "../support/project.ts";
import { codingProject, doing } from "./rig.ts";

const TOOL = `
  import { tool } from "langchain";
  import { z } from "zod";
  const tenant = tool((_, runtime) => runtime.context.tenant, { name: "tenant", description: "Who.", schema: z.object({}) });`;

test("a context reaches tools on a worker, is kept by retry, and reruns only roles with tools when it changes", async () => {
  const call = [["tenant", {}]];
  const project = await codingProject({
    code: `${TOOL} config.tools = [tenant];`,
    files: { "s.js": `await ${doing([], "coder")}; ${doing(call, "general-purpose")}` },
  });
  await project.worker();
  const cli = async (...args) => (await project.command(...args, "--no-worker", "--json")).json();
  expect((await cli("run", "s.js", "--id", "a", "--context", '{"tenant":"acme"}')).result).toEqual(["acme"]);
  expect(project.provider.requests[0]!.body.tools).toBeUndefined();
  const [same, other] = await Promise.all([
    cli("retry", "a"),
    cli("retry", "a", "--context", '{"tenant":12345678901234567890}'),
  ]);
  expect(same).toMatchObject({ result: ["acme"], tasks: { reused: 2 } });
  expect(other).toMatchObject({ result: ["12345678901234567890"], tasks: { reused: 1 } });
});

test("a bad context or workspace starts nothing", async () => {
  const yard = await (await createProject()).open();
  const cycle: any = {};
  cycle.self = cycle;
  for (const [options, message] of [
    [{ context: [1] }, "context: expected a JSON object"],
    [{ context: { a: "x".repeat(70_000) } }, "up to 65,536 characters"],
    [{ context: cycle }, "expected JSON"],
    [{ context: { at: new Map() } }, "context.at"],
    [{ workspace: "no-such-folder" }, 'The workspace "no-such-folder" can\'t be read'],
    [{ workspace: import.meta.filename }, "is a file"],
  ] as const) {
    await expect(runScript(yard, "1", options)).rejects.toThrow(message);
  }
  expect(await yard.runs()).toEqual([]);
});

test("a role runs with its own chat model and middleware, and a runnable honours a schema", async () => {
  const schema = { type: "object", properties: { said: { type: "string" } }, required: ["said"] };
  const project = await createProject({
    model: ({ body, system, messages }) =>
      messages.at(-1)!.role === "tool"
        ? `${body.model}|${system}|${messages.at(-1)!.content}`
        : { toolCalls: [{ name: "read_file", args: { file_path: "/a" } }] },
    config: { subagents: [role("own"), { name: "graph", description: "A graph." }] },
    code: `
      import { ChatOpenAI } from "@langchain/openai";
      import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
      import { createMiddleware } from "langchain";
      const [own, graph] = config.subagents;
      own.model = new ChatOpenAI({ model: "mine", apiKey: "${API_KEY}", configuration: { baseURL: config.models.main.baseUrl } });
      own.middleware = [createMiddleware({
        name: "Tenant",
        wrapModelCall: (request, next) =>
          next({ ...request, systemMessage: request.systemMessage.concat(" For " + request.runtime.context.tenant) }),
      })];
      // Its first answer breaks the schema.
      const answer = ({ messages }, { context }) => {
        const said = messages.some(({ type }) => type === "ai") ? context.tenant : 7;
        return { messages: [{ role: "assistant", content: JSON.stringify({ said }) }] };
      };
      graph.runnable = new StateGraph(MessagesAnnotation).addNode("answer", answer).addEdge("__start__", "answer").compile();`,
    files: {
      "app/a": "text",
      "s.js": `[await task({ description: "Go", subagentType: "own" }),
        await task({ description: "Go", subagentType: "graph", responseSchema: ${JSON.stringify(schema)} })]`,
    },
  });
  const done = await project.command(
    "run",
    "s.js",
    "--workspace",
    "app",
    "--context",
    '{"tenant":"acme"}',
    "--json",
  );
  expect(done.json().result).toEqual(["mine|own. For acme|     1\ttext", { said: "acme" }]);
  expect(done.json().usage.inputTokens).toBeGreaterThan(0);
});
