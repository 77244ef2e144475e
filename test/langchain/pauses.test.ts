import { Command, MemorySaver } from "@langchain/langgraph";
import { createDeepAgent } from "deepagents";
import { createAgent } from "langchain";
import { expect, test } from "vitest";
import { gate, role } from "../support/project.ts";
import { agentProject, calling, holding, isHost, results, sending, simulatedModel, task } from "./agents.ts";

const thread = { configurable: { thread_id: "t" } };
const interruptOn = holding({ refund: true });
const question = (state) => state.__interrupt__[0].value;
const deciding = (...decisions: object[]) => new Command({ resume: { decisions } });

test("held calls of roles and scripts interrupt the agent, and each answer applies to its own question", async () => {
  const project = await agentProject();
  const agent = createDeepAgent({
    ...project.host,
    interruptOn,
    checkpointer: new MemorySaver(),
    middleware: [project.interpreter({ interruptOn, ptc: ["refund"] })],
  });
  const script = `[await ${calling("general-purpose", ["look_up", { id: 1 }], ["refund", { id: 1 }])},
    await tools.refund({ id: 2 }), await tools.refund({ id: 3 }).catch((error) => error.message)]`;

  let state = await agent.invoke(sending([script, "1 + 1"]), thread);
  expect(question(state)).toEqual({
    actionRequests: [
      { name: "refund", args: { id: 1 }, description: expect.stringContaining("requires approval") },
    ],
    reviewConfigs: [{ actionName: "refund", allowedDecisions: ["approve", "edit", "reject"] }],
  });
  expect(project.calls).toEqual(["look_up 1"]);

  state = await agent.invoke(deciding({ type: "approve" }), thread);
  expect(question(state).actionRequests).toMatchObject([{ args: { id: 2 } }]);
  const editing = (id: unknown) => deciding({ type: "edit", editedAction: { name: "refund", args: { id } } });
  state = await agent.invoke(editing("no number"), thread);
  expect(question(state)).toMatchObject({
    actionRequests: [{ args: { id: 2 } }],
    problem: expect.stringContaining("not valid"),
  });
  await agent.invoke(editing(20), thread);
  state = await agent.invoke(deciding({ type: "reject", message: "Too late" }), thread);

  expect(results(state)[0]).toMatch(/^→ \["look_up did 1 \| refund did 1","refund did 20",".*Too late/);
  expect(results(state)[1]).toContain("this one did not run");
  expect(project.calls).toEqual(["look_up 1", "refund 1", "refund 20"]);
  expect(project.taskRequests()).toHaveLength(3);
});

test("an agent that is built anew resumes a held script, with its variables and its writes", async () => {
  const project = await agentProject();
  const checkpointer = new MemorySaver();
  const build = (config: object) =>
    createDeepAgent({
      ...project.host,
      interruptOn,
      checkpointer,
      middleware: [project.interpreter({ interruptOn, config })],
    });
  const work = calling(
    "general-purpose",
    ["write_file", { file_path: "/n.txt", content: "noted" }],
    ["refund", { id: 1 }],
  );
  const config = { model: project.host.model, tools: project.tools };
  await build(config).invoke(sending("const kept = 7;", `await ${work}; kept`), thread);

  const approval = deciding({ type: "approve" });
  await expect(build({ model: config.model }).invoke(approval, thread)).rejects.toThrow(
    'inherits the tool "look_up"',
  );
  const state: any = await build(config).invoke(approval, thread);
  expect(results(state)[1]).toMatch(/^→ 7\n/);
  expect(state.files["/n.txt"].content).toBe("noted");
  expect(project.calls).toEqual(["refund 1"]);
});

test("a spent budget interrupts a plain agent, and a larger one goes on without paying twice", async () => {
  const project = await agentProject();
  const middleware = [project.interpreter({ budget: { maxTasks: 1 } })];
  const agent = createAgent({ ...project.host, checkpointer: new MemorySaver(), middleware });
  const script = `[await ${task("general-purpose", "a")}, await ${task("general-purpose", "b")}]`;
  expect(question(await agent.invoke(sending(script), thread))).toMatchObject({
    type: "taskyard_pause",
    reason: "budget",
  });
  expect(question(await agent.invoke(new Command({ resume: true }), thread))).toEqual({
    type: "taskyard_pause",
    reason: "budget",
    runId: expect.stringMatching(/^eval-/),
    message: expect.stringMatching(/task/),
  });
  const state = await agent.invoke(new Command({ resume: { budget: { maxTasks: 2 } } }), thread);
  expect(results(state)[0]).toMatch(/^→ \["host-model: a","host-model: b"\]/);
  expect(project.taskRequests()).toHaveLength(2);
});

test("a pause that the agent can't wait for is thrown to the user, not left to the model", async () => {
  const project = await agentProject();
  const middleware = [project.interpreter({ ptc: ["refund"] })];
  const invoking = createAgent({ ...project.host, middleware }).invoke(
    sending("await tools.refund({ id: 1 })"),
    {
      context: { interruptOn },
    },
  );
  await expect(invoking).rejects.toThrow("needs a checkpointer");
  expect(project.calls).toEqual([]);
});

test("a role's own rule holds a tool that it inherits", async () => {
  const project = await agentProject();
  const subagents = [role("careful", { interruptOn: { refund: true } })];
  const middleware = [project.interpreter({ config: { subagents } })];
  const agent = createDeepAgent({ ...project.host, subagents, middleware, checkpointer: new MemorySaver() });
  const state = await agent.invoke(sending(`await ${calling("careful", ["refund", { id: 1 }])}`), thread);
  expect(question(state).actionRequests).toMatchObject([{ name: "refund" }]);
  expect(project.calls).toEqual([]);
});

test("the agent's abort signal cancels the run and its request", async () => {
  const never = gate();
  const project = await agentProject({
    model: async (request) => (isHost(request) || (await never.opened), simulatedModel(request)),
  });
  const yard = await project.open();
  const middleware = project.interpreter({
    taskyard: yard,
    config: undefined,
    directory: undefined,
    redisUrl: undefined,
  });
  const abort = new AbortController();
  const invoking = createAgent({ ...project.host, middleware: [middleware] }).invoke(
    sending(`await ${task("echo", "a")}`),
    { signal: abort.signal },
  );
  await expect.poll(project.taskRequests).toHaveLength(1);
  abort.abort();
  await expect(invoking).rejects.toThrow(/abort/i);
  await middleware.close();
  expect((await yard.runs()).map(({ summary }) => summary.status)).toEqual(["cancelled"]);
  await expect.poll(() => project.taskRequests()[0]!.aborted).toBe(true);
});
