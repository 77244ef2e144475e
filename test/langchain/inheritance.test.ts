import { InMemoryStore, MemorySaver } from "@langchain/langgraph";
import { CompositeBackend, createDeepAgent, LocalShellBackend, StateBackend, StoreBackend } from "deepagents";
import { createAgent, humanInTheLoopMiddleware, providerStrategy, tool, toolStrategy } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { createCodeInterpreterMiddleware } from "../../src/langchain/index.ts";
import { role, runScript } from "../support/project.ts";
import { agentProject, calling, disk, file, results, sending, task } from "./agents.ts";

const guard = { refund: true };
const withRole = (more: object) => ({ config: { subagents: [role("a", more)] } });

const REFUSALS: [string, (project) => [agent: object, interpreter: object]][] = [
  ['whether to hold "look_up", "refund", "ls"', () => [{ interruptOn: guard }, {}]],
  [
    'whether to hold "look_up", "refund", "ls"',
    () => [{ middleware: [humanInTheLoopMiddleware({ interruptOn: guard, interruptMode: "per_call" })] }, {}],
  ],
  [
    "interruptOn: refund",
    () => [{}, { interruptOn: { refund: { allowedDecisions: ["approve"], when: () => true } } }],
  ],
  ["interruptOn.task can't be enforced", () => [{}, { interruptOn: { task: true } }]],
  [
    'rule for "refund" can\'t be enforced',
    ({ host }) => [{}, { interruptOn: guard, ...withRole({ runnable: createAgent(host) }) }],
  ],
  ['the agent has no tool "refnud"', () => [{}, { ptc: ["refnud"] }]],
  ['can\'t have "task" as a tool', () => [{}, { ptc: ["task"] }]],
  ['subagent "left-behind" is not in', () => [{ subagents: [role("left-behind")] }, {}]],
  ["inherits its model", () => [{}, { worker: false }]],
  ['inherits the tool "look_up"', () => [{}, { worker: false, config: { model: "gpt-5" } }]],
  ["subagents[0].mode", () => [{}, withRole({ mode: "fork" })]],
  ["subagents[0].permissions", () => [{}, withRole({ permissions: [] })]],
  ["subagents[0].graphId", () => [{}, withRole({ graphId: "remote" })]],
  [
    "subagents[0].middleware[0]",
    () => [{}, withRole({ middleware: [humanInTheLoopMiddleware({ interruptOn: guard })] })],
  ],
  [
    '"handleError"',
    () => [{}, withRole({ responseFormat: toolStrategy(z.object({}), { handleError: false }) })],
  ],
  ["it is a sandbox", ({ directory }) => [{ backend: new LocalShellBackend({ rootDir: directory }) }, {}]],
  ["the agent's `backend`", ({ directory }) => [{ backend: disk(directory) }, {}]],
  [
    "virtualMode",
    ({ directory }) => [{ backend: disk(directory, false) }, { backend: disk(directory, false) }],
  ],
];

test.each(REFUSALS)(
  "what can't be honoured is refused before any script runs: %s",
  async (message, setup) => {
    const project = await agentProject();
    const [{ middleware = [], ...more }, options]: any[] = setup(project);
    const agent = createDeepAgent({
      ...project.host,
      ...more,
      middleware: [project.interpreter(options), ...middleware],
    });
    await expect(
      agent.invoke(sending(`await ${calling("general-purpose", ["refund", { id: 1 }])}`)),
    ).rejects.toThrow(message);
    expect([project.calls, project.taskRequests()]).toEqual([[], []]);
  },
);

test("an option that can't be honoured is refused by name", () => {
  for (const name of ["maxStackSizeBytes", "toolname"])
    expect(() => createCodeInterpreterMiddleware({ [name]: 1 })).toThrow(name);
});

test("roles and scripts share the state's files, under the agent's permissions", async () => {
  const project = await agentProject();
  const agent = createDeepAgent({
    ...project.host,
    permissions: [
      { operations: ["read"], paths: ["/secret/**"], mode: "deny" },
      { operations: ["write"], paths: ["/locked/**"], mode: "deny" },
    ],
    middleware: [project.interpreter({ ptc: ["read_file", "glob"] })],
  });
  const write = (file_path: string): [string, object] => ["write_file", { file_path, content: "new" }];
  const script = `await ${calling("general-purpose", write("/b.txt"), write("/locked/c.txt"))};
    [await tools.readFile({ file_path: "/a.txt" }), await tools.glob({ pattern: "**/*.txt" })]`;
  const files = { "/a.txt": file("alpha"), "/empty.txt": file(""), "/secret/key.txt": file("hush") };
  const state: any = await agent.invoke({ ...sending(script), files });

  expect(results(state)[0]!.split("\n")[0]).toBe(
    `→ ${JSON.stringify(["alpha", "/a.txt\n/b.txt\n/empty.txt\n/locked/c.txt"])}`,
  );
  expect(results(state)[0]).toContain("/locked/c.txt was not saved: Error: permission denied");
  expect(Object.keys(state.files).toSorted()).toEqual(["/a.txt", "/b.txt", "/empty.txt", "/secret/key.txt"]);
  expect(state.files["/b.txt"].content).toBe("new");
});

test("a composite backend's routes are read and written, and the roles' events stay out of the agent's stream", async () => {
  const project = await agentProject();
  const store = new InMemoryStore();
  await store.put(["notes"], "/a.txt", file("alpha"));
  const backend = new CompositeBackend(new StateBackend(), {
    "/notes/": new StoreBackend({ namespace: ["notes"] }),
  });
  const agent = createDeepAgent({
    ...project.host,
    backend,
    store,
    middleware: [project.interpreter({ backend })],
  });
  const work = calling(
    "general-purpose",
    ["edit_file", { file_path: "/notes/a.txt", old_string: "alpha", new_string: "beta" }],
    ["write_file", { file_path: "/b.txt", content: "new" }],
  );
  const stream = await agent.stream(sending(`await ${work}`), { streamMode: "values", subgraphs: true });
  const events: any[] = await Array.fromAsync(stream);
  expect(events.flatMap(([namespace]) => namespace)).toEqual([]);
  expect(events.at(-1)[1].files["/b.txt"].content).toBe("new");
  expect((await store.get(["notes"], "/a.txt"))!.value.content).toBe("beta");
});

test("a plain agent's own tool is inherited even under a file tool's name, and two invokes share no variables", async () => {
  const project = await agentProject();
  const readFile = tool(() => "mine", { name: "read_file", description: "Reads.", schema: z.object({}) });
  const agent = createAgent({ ...project.host, tools: [readFile], middleware: [project.interpreter()] });
  const invoke = (n: number) =>
    agent.invoke(
      sending(`const seen = [${n}, await ${calling("general-purpose", ["read_file", {}])}]`, "seen"),
    );
  const states = await Promise.all([invoke(1), invoke(2)]);
  expect(states.map((state) => results(state)[1])).toEqual(['→ [1,"mine"]', '→ [2,"mine"]']);
  expect(await project.redis().keys(`*${project.config.namespace}*thread:*`)).toEqual([]);
});

test("a corrected script gets the finished tasks free, and a thread's variables outlast the turn", async () => {
  const project = await agentProject();
  const middleware = [project.interpreter({ mode: "thread" })];
  const agent = createAgent({ ...project.host, checkpointer: new MemorySaver(), middleware });
  const thread = { configurable: { thread_id: "t" } };
  const asking = `const answer = await ${task("general-purpose", "a")};`;
  await agent.invoke(sending(`${asking} answer.oops()`, `${asking} answer`), thread);
  const texts = results(await agent.invoke(sending("answer"), thread));
  expect(texts).toEqual([
    expect.stringMatching(/^TypeError/),
    expect.stringContaining("(1 reused)"),
    "→ host-model: a",
  ]);
  expect(project.taskRequests()).toHaveLength(1);
});

test("a role's responseFormat holds in a plain run too, in each of its forms", async () => {
  const project = await agentProject();
  const shape = z.object({ n: z.number() });
  const formats = [shape, z.toJSONSchema(shape), toolStrategy(shape), providerStrategy(shape)];
  const subagents = formats.map((responseFormat, index) =>
    role(`r${index}`, { responseFormat, attempts: 1 }),
  );
  const yard = await project.open({ config: { ...project.config, subagents } });
  const tasks = subagents.flatMap(({ name }) => [task(name, '{"n":1}'), task(name, '{"n":"one"}')]);
  const { result } = await runScript(
    yard,
    `await Promise.all([${tasks.join()}].map((each) => each.catch(({ code }) => code)))`,
  );
  expect(result).toEqual(formats.flatMap(() => ['{"n":1}', "invalid_output"]));
});
