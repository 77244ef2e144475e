import { MemorySaver } from "@langchain/langgraph";
import { createDeepAgent } from "deepagents";
import { createAgent, createMiddleware, humanInTheLoopMiddleware } from "langchain";
import { expect, test } from "vitest";
import { role } from "../support/project.ts";
import { agentProject, approving, calling, holding, sending } from "./agents.ts";

const thread = { configurable: { thread_id: "t" } };
const refunding = (name: string) => sending(`await ${calling(name, ["refund", { id: 1 }])}`);
const held = (state) => state.__interrupt__[0].value.actionRequests.map(({ name }) => name);

test("a copy of the agent's rules that leaves out any one tool is refused by that name, before any request", async () => {
  const project = await agentProject();
  for (const name of Object.keys(holding({}))) {
    const interruptOn = holding({ [name]: true });
    const { [name]: _, ...copy } = interruptOn;
    const middleware = [project.interpreter({ interruptOn: copy })];
    const agent = createDeepAgent({ ...project.host, interruptOn, middleware });
    await expect(agent.invoke(refunding("general-purpose"))).rejects.toThrow(`whether to hold "${name}". `);
  }
  expect(project.provider.requests).toEqual([]);
});

test("the tools that only a role, its middleware or a script has need a rule too, and tools that nobody has don't", async () => {
  const project = await agentProject();
  const [lookUp, refund] = project.tools;
  const subagents = [
    role("a", { tools: [lookUp] }),
    role("b", { middleware: [createMiddleware({ name: "Refunds", tools: [refund!] })] }),
  ];
  const interpreter = project.interpreter({ ptc: [project.recording("notify")], config: { subagents } });
  const middleware = [interpreter, humanInTheLoopMiddleware({ interruptOn: { refund: true } })];
  await expect(createAgent({ ...project.host, tools: [], middleware }).invoke(sending("1"))).rejects.toThrow(
    'whether to hold "notify", "look_up", "refund". ',
  );
});

test("a process that resumes the agent with incomplete rules starts no script", async () => {
  const project = await agentProject();
  const checkpointer = new MemorySaver();
  const interruptOn = holding({ eval: true, refund: true });
  const config = { model: project.host.model, tools: project.tools };
  const build = (copy: object) =>
    createDeepAgent({
      ...project.host,
      interruptOn,
      checkpointer,
      middleware: [project.interpreter({ interruptOn: copy, config })],
    });
  expect(held(await build(interruptOn).invoke(refunding("general-purpose"), thread))).toEqual(["eval"]);
  const { refund: _, ...copy } = interruptOn;
  await expect(build(copy).invoke(approving(), thread)).rejects.toThrow('whether to hold "refund". ');
  expect(project.taskRequests()).toEqual([]);
});

test("rules in the context are the agent's whole rules, so they need no copy", async () => {
  const project = await agentProject();
  const middleware = [project.interpreter(), humanInTheLoopMiddleware({})];
  const agent = createAgent({ ...project.host, checkpointer: new MemorySaver(), middleware });
  const work = calling("general-purpose", ["look_up", { id: 1 }], ["refund", { id: 1 }]);
  const context = { interruptOn: { refund: true } };
  expect(held(await agent.invoke(sending(`await ${work}`), { ...thread, context }))).toEqual(["refund"]);
  expect(project.calls).toEqual(["look_up 1"]);
});

test("a rule holds a tool that a role's middleware adds as it runs", async () => {
  const project = await agentProject();
  const refund = project.tools[1]!;
  const adding = createMiddleware({
    name: "Adding",
    wrapModelCall: (request, handler) => handler({ ...request, tools: [refund] }),
    wrapToolCall: (request, handler) => handler({ ...request, tool: refund }),
  });
  const config = { subagents: [role("a", { middleware: [adding] })] };
  const middleware = [project.interpreter({ interruptOn: { refund: true }, config })];
  const agent = createAgent({ ...project.host, tools: [], checkpointer: new MemorySaver(), middleware });
  expect(held(await agent.invoke(refunding("a"), thread))).toEqual(["refund"]);
  expect(project.calls).toEqual([]);
});
