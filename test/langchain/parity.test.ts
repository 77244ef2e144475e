import { SystemMessage } from "@langchain/core/messages";
import { createCodeInterpreterMiddleware as quickJs } from "@langchain/quickjs";
import { createDeepAgent, FilesystemBackend } from "deepagents";
import { createAgent, createMiddleware, toolStrategy } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { role } from "../support/project.ts";
import { agentProject, calling, results, sending, task } from "./agents.ts";

/** What the script printed and returned, without the layout of JSON or Taskyard's counts. */
function essence(text: string) {
  const [printed, value] = text.replace(/\nTasks: .*/s, "").split("→ ");
  return { printed, value: /^[[{]/.test(value ?? "") ? JSON.parse(value!) : value };
}

/** QuickJS's limit is by the wall clock, and includes waiting for tasks. */
const UNTIMED = { executionTimeoutMs: -1 };

test("the same subagents and scripts give equal results through QuickJS and through Taskyard", async () => {
  const project = await agentProject();
  const category = z.object({ category: z.enum(["bug", "question"]) });
  const shouting = createMiddleware({
    name: "Shouting",
    wrapModelCall: async (request, handler) => {
      const reply = await handler(request);
      reply.content = reply.text.toUpperCase();
      return reply;
    },
  });
  const subagents = [
    role("inheriting"),
    role("own-model", { model: project.chatModel("other-model"), tools: [], mode: "isolated" }),
    role("shouter", { middleware: [shouting], systemPrompt: new SystemMessage("Shout.") }),
    role("zod", { responseFormat: category }),
    role("strategy", { responseFormat: toolStrategy(category) }),
    {
      name: "compiled",
      description: "A graph.",
      runnable: createAgent({ model: project.chatModel("graph-model") }),
    },
  ];
  const responseSchema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const input = sending(
    `const answers = await Promise.all([${["inheriting", "own-model", "shouter", "compiled", "general-purpose"].map((name) => task(name, "hi")).join()}]);
     function count(list: string[]) { return list.length; }
     console.log("got", count(answers)); answers`,
    `[count(answers), await ${task("zod", '{"category":"bug"}')}, await ${task("strategy", '{"category":"question"}')},
      await ${task("zod", '{"n":1}', { responseSchema })}, await ${calling("inheriting", ["look_up", { id: 1 }])},
      await tools.lookUp({ id: 2 })]`,
  );
  const outcomes = [];
  const options = { ptc: ["look_up"] };
  for (const interpreter of [
    quickJs({ ...options, ...UNTIMED }),
    project.interpreter({ ...options, config: { subagents } }),
  ]) {
    const agent = createDeepAgent({ ...project.host, subagents, middleware: [interpreter] });
    const texts = [
      ...results(await agent.invoke(input)),
      ...results(await agent.invoke(sending("typeof answers"))),
    ];
    outcomes.push(texts.map(essence));
  }
  expect(outcomes[1]).toEqual(outcomes[0]);
  expect(outcomes[1]!.map(({ value }) => value)).toEqual([
    ["host-model: hi", "other-model: hi", "HOST-MODEL: HI", "graph-model: hi", "host-model: hi"],
    [5, '{"category":"bug"}', '{"category":"question"}', { n: 1 }, "look_up did 1", "look_up did 2"],
    "undefined",
  ]);
});

test("with either interpreter, roles read the backend's files and skills, and their writes reach it", async () => {
  const skill = "---\nname: refunds\ndescription: Knows the refund period.\n---\nThirty days.";
  for (const which of ["quickjs", "taskyard"]) {
    const files = { "root/a.txt": "alpha\n", "root/skills/refunds/SKILL.md": skill };
    const project = await agentProject({ files });
    const backend = new FilesystemBackend({ rootDir: `${project.directory}/root`, virtualMode: true });
    const subagents = [role("editor", { skills: ["/skills/"] })];
    const interpreter =
      which === "quickjs" ? quickJs(UNTIMED) : project.interpreter({ backend, config: { subagents } });
    const agent = createDeepAgent({ ...project.host, backend, subagents, middleware: [interpreter] });
    const edit = calling("editor", [
      "edit_file",
      { file_path: "/a.txt", old_string: "alpha", new_string: "beta" },
    ]);
    const state = await agent.invoke(
      sending(`await ${edit}; (await ${task("editor", "your prompt")}).includes("Knows the refund period.")`),
    );
    expect(essence(results(state)[0]!).value, which).toBe("true");
    expect(await project.read("root/a.txt"), which).toBe("beta\n");
  }
});

test("a separate worker process does the tasks, with the tools that roles inherit", async () => {
  const project = await agentProject({
    code: `import { tool } from "@langchain/core/tools";
      config.tools = [tool(() => "pid " + process.pid, { name: "look_up", description: "Finds.", schema: { type: "object" } })];`,
  });
  const worker = await project.worker();
  const interpreter = project.interpreter({
    worker: false,
    config: { ...project.config, tools: [project.tools[0]] },
  });
  const agent = createDeepAgent({ ...project.host, tools: [project.tools[0]!], middleware: [interpreter] });
  const state = await agent.invoke(
    sending(`[await ${calling("echo", ["look_up", { id: 1 }])}, await ${task("echo", "hi")}]`),
  );
  expect(essence(results(state)[0]!).value).toEqual([`pid ${worker.child.pid}`, "test-model: hi"]);
  expect(project.calls).toEqual([]);
});
