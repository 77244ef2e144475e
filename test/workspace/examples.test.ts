// The examples as they are shipped, through the command line, with a scripted model.
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, ROOT } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";

const call = (name, args) => ({ toolCalls: [{ name, args }] });

async function exampleProject(folder: string, model) {
  const project = await createProject({ model });
  await cp(join(ROOT, "examples", folder), join(project.directory, "example"), { recursive: true });
  const code = `import example from "./example/taskyard.config.mjs";
    Object.assign(config, example, { models: config.models });`;
  await project.writeConfig("taskyard.config.mjs", project.config, code);
  return project;
}

test("the code workflows read real files on a worker that can't see the folder", async () => {
  const project = await exampleProject(".", (request) => {
    const { user } = request;
    const [result] = toolResults(request);
    if (user.startsWith("Find")) {
      if (!result) return call("grep", { pattern: "function format", glob: "*.js" });
      const found = [...result.matchAll(/^\/(.*):\d+: function (\w+)/gm)];
      const items = found.map(([, file, symbol]) => ({ file, symbol, evidence: "Unused." }));
      return { json: { items: items.filter(({ symbol }) => !user.includes(symbol)).slice(0, 1) } };
    }
    if (!result) return call("read_file", { file_path: /\/\S+\.js/.exec(user)![0] });
    if (user.startsWith("Reread"))
      return { json: { reasoning: "Reread.", confirmed: result.includes("'${email}'") } };
    const findings = [...result.matchAll(/(\d+)\t.*(SELECT.*)/g)].map(([, line, evidence]) => ({
      line: Number(line),
      type: "security",
      severity: "high",
      evidence,
    }));
    return { json: { findings } };
  });
  await cp(join(ROOT, "examples", "help-center"), join(project.directory, "help-center"), {
    recursive: true,
  });
  const start = (script) =>
    project.start([
      "run",
      `example/${script}`,
      "--workspace",
      "example/sample-project",
      "--no-worker",
      "--json",
    ]);
  const commands = [start("review.js"), start("dead-code.js")];
  const yard = await project.open({ worker: false });
  await expect.poll(() => yard.runs()).toHaveLength(2);
  await rm(join(project.directory, "example/sample-project"), { recursive: true });
  await project.worker();

  const [review, deadCode] = await Promise.all(commands.map(async ({ exited }) => (await exited).json()));
  expect(review).toMatchObject({
    tasks: { succeeded: 7 },
    result: { confirmed: [{ id: "/src/orders.js:2:security" }], refuted: 1, unchecked: 0, unreviewed: [] },
  });
  expect(deadCode.result).toMatchObject({
    items: [{ id: "/src/orders.js:formatReceipt" }, { id: "/src/orders.js:formatCents" }],
    rounds: 3,
    stopReason: "nothing new",
  });
});

test("the skill example reads its skill only for the request that needs it", async () => {
  const project = await exampleProject("skills", (request) => {
    const [skill, periods] = toolResults(request);
    const file_path = /\S+(?=\))/.exec(request.system)![0].slice(1);
    if (!request.user.includes("refund")) return "You're welcome.";
    if (!skill) return call("read_file", { file_path });
    if (!periods)
      return call("read_file", { file_path: file_path.replace("SKILL.md", /`(.*)`/.exec(skill)![1]!) });
    return /Yearly +\| (\d+ days)/.exec(periods)![1];
  });
  await project.writeConfig(
    "example/local.mjs",
    project.config,
    `import example from "./taskyard.config.mjs"; config.subagents = example.subagents;`,
  );
  const run = async (...more) =>
    (
      await project.cli("run", "example/answer.js", "--config", "example/local.mjs", "--json", ...more)
    ).json();
  const [real, simulated] = await Promise.all([run(), run("--simulate")]);
  expect(real.result).toEqual(["30 days", "You're welcome."]);
  expect(simulated).toMatchObject({ status: "completed", tasks: { succeeded: 2 } });
});

test("the MCP example calls its server's tool, and the command ends with the run", async () => {
  const project = await exampleProject("mcp", (request) => {
    const { name } = request.body.tools[0].function ?? request.body.tools[0];
    return toolResults(request)[0] ?? call(name, { id: /A-\d+/.exec(request.user)![0] });
  });
  const done = await project.cli("run", "example/orders.js", "--json");
  expect(done.json().result).toEqual([
    "shipped on Monday",
    expect.stringContaining("There is no order A-999"),
  ]);
});
