import { describe, expect, test } from "vitest";
import { exitCodeOf } from "../../src/cli/exit-code.ts";
import { ECHO_ROWS, role, tickets, ticketsCsv } from "../support/project.ts";
import { askProject, call, echo, LOOK_UP, script } from "./scripted-agent.ts";

const files = { "tickets.csv": ticketsCsv(3) };
const INPUT = ["--input", "tickets.csv"];

describe("taskyard ask", () => {
  test("shows, runs and stores the model's script, which taskyard run can run again", async () => {
    const project = await askProject({ go: [script(ECHO_ROWS), "All done."] }, { files });
    const asked = await project.command("ask", "go", ...INPUT, "--id", "a", "--out", "a.jsonl", "--json");

    expect(asked).toMatchObject({ code: 0, stderr: expect.stringContaining(ECHO_ROWS) });
    expect(asked.json()).toMatchObject({
      result: "All done.",
      tasks: { total: 3, succeeded: 3 },
      rows: { total: 3, succeeded: 3, notRun: 0 },
      usage: { inputTokens: 500, outputTokens: 50 },
    });
    expect(project.results()[0]).toContain("Tasks: 3 in all, 3 succeeded (0 reused), 0 failed");
    expect(project.results()[0]).toContain("Rows: 3 in all, 3 succeeded, 0 failed, 0 not run");

    await project.write("saved.js", (await project.command("show", "a", "--script")).stdout);
    expect((await project.command("run", "saved.js", ...INPUT, "--out", "b.jsonl")).code).toBe(0);
    expect(await project.readLines("a.jsonl")).toEqual(await project.readLines("b.jsonl"));
  });

  test("tells the model the roles and the input's shape, and no cell without --sample", async () => {
    const project = await askProject(
      { go: ["Nothing to do."] },
      {
        config: { systemPrompt: "Be brief." },
        files: { "tickets.csv": "team,text\nred,secret one\nred,secret two\n,secret six\n" },
      },
    );
    await project.command("ask", "go", ...INPUT);
    await project.command("ask", "go", ...INPUT, "--sample", "1");
    const [blind, sampled] = project.mainRequests();

    expect(blind.system).toMatch(/^Be brief\./);
    expect(blind.system).toContain("- echo: The echo.");
    expect(blind.system).toContain("The input has 3 rows");
    expect(blind.system).toContain(
      '"team": string, typically 3 characters, 1 distinct values, empty or missing in 1 rows',
    );
    expect(blind.system).toContain('"text": string, typically 10 characters, 3 distinct values');
    expect(JSON.stringify(blind.body)).not.toContain("secret");
    expect(sampled.system).toContain("secret one");
    expect(sampled.system).not.toContain("secret two");
  });

  test("--draft prints a script that passes its checks, and runs nothing", async () => {
    const project = await askProject(
      { go: [script("await (("), script(ECHO_ROWS)], chat: ["Hello."] },
      { files, config: { interruptOn: { eval: true } } },
    );
    expect(await project.command("ask", "go", ...INPUT, "--draft")).toMatchObject({
      code: 0,
      stdout: `${ECHO_ROWS}\n`,
    });
    expect(project.provider.requests).toHaveLength(2);
    expect(await project.command("ask", "chat", "--draft")).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("wrote no script"),
    });
  });

  test.for([
    [
      "the Responses API, with no known price",
      `config.models.main.api = "responses"; delete config.models.main.price;`,
    ],
    [
      "a LangChain chat model",
      `import { ChatOpenAI } from "@langchain/openai";
      const { name, apiKey, baseUrl } = config.models.main;
      config.model = new ChatOpenAI({ model: name, apiKey, configuration: { baseURL: baseUrl } });`,
    ],
  ])("holds a conversation over %s", async ([, code]) => {
    const project = await askProject(
      { one: [script(`const a = await ${echo("a")}`)], two: [script("a")] },
      { code },
    );
    expect((await project.command("ask", "one", "--thread", "t", "--json")).json().usage.inputTokens).toBe(
      300,
    );
    expect((await project.command("ask", "two", "--thread", "t")).stdout).toBe("→ re: a\n");
    expect(project.results()).toHaveLength(2);
  });

  test("--simulate reaches no endpoint, and says that no model read the request", async () => {
    const project = await askProject({}, { files });
    const asked = await project.command("ask", "Have echo do each", ...INPUT, "--simulate", "--json");
    expect(asked.json()).toMatchObject({
      simulated: true,
      result: expect.stringContaining("[simulated] No model read the request"),
      rows: { succeeded: 3 },
    });
    expect(project.provider.requests).toEqual([]);
  });

  test("refuses an empty request, and one with no model, before anything starts", async () => {
    const project = await askProject({}, { config: { model: undefined, models: {} } });
    expect(await project.command("ask", " ")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("say what to do"),
    });
    expect(await project.command("ask", "go")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("has no model"),
    });
  });

  test("the task tool delegates through the queues, beside the config's own tools", async () => {
    const delegate = (subagent_type) => call("task", { description: "hello", subagent_type });
    const project = await askProject(
      { go: [delegate("nobody"), delegate("echo"), call("look_up", { id: "7" }), script("typeof task")] },
      { code: `${LOOK_UP} config.tools = [lookUp];`, config: { interpreter: { subagents: false } } },
    );
    await project.worker();
    const asked = await project.command("ask", "go", "--no-worker", "--json");
    expect(project.results()).toEqual([
      expect.stringContaining('no role "nobody"'),
      "re: hello",
      "order 7",
      "→ undefined",
    ]);
    expect(asked.json().tasks).toMatchObject({ total: 1, succeeded: 1 });
  });
});

describe("a script that goes wrong", () => {
  test("by a syntax error or an unknown role costs nothing, and goes back to the model", async () => {
    const wrongRole = `await ${echo("a")};\nawait task({ description: "b", subagentType: "ecko" })`;
    const project = await askProject({ go: [script("const = 1"), script(wrongRole), script("1"), "Fine."] });
    expect(exitCodeOf(await (await (await project.open()).start({ request: "go" })).wait())).toBe(0);
    expect(project.results()[0]).toMatch(/SyntaxError \(line 1, column 7\)/);
    expect(project.results()[1]).toMatch(/line 2.*no role "ecko". The roles are: "echo"/);
    expect(project.taskRequests()).toEqual([]);
  });

  test("midway is corrected without paying again, also by a retry", async () => {
    const twice = `const answers = await Promise.all([${echo("a")}, ${echo("a")}]);`;
    const project = await askProject(
      { go: [script(`${twice} answers.oops.length`), script(`${twice} [...answers, await ${echo("b")}]`)] },
      { model: ({ user, index }) => `${user}${index}` },
    );
    const asked = await project.command("ask", "go", "--id", "a", "--json");
    expect(asked.code).toBe(0);
    expect(asked.json().tasks).toEqual({
      total: 5,
      succeeded: 5,
      failed: 0,
      cancelled: 0,
      reused: 2,
      distilled: 0,
    });
    const answers = project.results()[1].split("\n")[0];
    expect(new Set(JSON.parse(answers.slice(2))).size).toBe(3);

    expect((await project.command("retry", "a", "--json")).json().tasks).toMatchObject({
      total: 5,
      reused: 5,
    });
    expect(project.results()[1]).toContain(answers);
    expect(project.mainRequests().at(-1)!.system).toContain("[...answers, await");
    expect((await project.command("ask", "go", "--reuse", "last", "--json")).json().tasks.reused).toBe(5);
    expect(project.taskRequests()).toHaveLength(3);
  });

  test("quotes no cell to the model", async () => {
    const broken = `await mapRows((row, index) => [() => JSON.parse(row.text), () => BigInt(row.text),
      () => task({ description: "x", subagentType: row.text }),
      () => task({ description: row, subagentType: "echo" }),
      () => task({ description: row.text, subagentType: "echo" }),
      () => row.text.nope.length][index]());
    await task({ description: (await readRows())[0].text, subagentType: "echo" });`;
    const project = await askProject(
      { go: [script(broken), "Done."] },
      {
        model: ({ user }) => ({
          status: 400,
          body: { error: { message: `Bad input: ${user.slice(0, 9)}` } },
        }),
      },
    );
    const rows = tickets(6).map(({ id }) => ({ text: `secret "${id}" that is too long to be quoted whole` }));
    await (await (await project.open()).start({ request: "go", rows })).wait();

    expect(project.results()[0]).toContain("6 failed");
    expect(project.results()[0]).toContain("Cannot read properties of undefined (reading 'length')");
    expect(project.results()[0]).toContain("provider_error in echo");
    expect(project.results()[0]).not.toContain("secret");
  });

  test("quotes no start of a cell that is too long for its message", async () => {
    const broken = `await mapRows((row, index) => {
      throw new Error(index ? "Odd row " + JSON.stringify(row) : "Odd text " + row.text);
    });
    throw new Error("Odd first text " + (await readRows())[0].text);`;
    const project = await askProject({ go: [script(broken), "Done."] });
    const rows = tickets(2).map(() => ({ text: "a secret\n".repeat(5000) }));
    await (await (await project.open()).start({ request: "go", rows })).wait();

    for (const start of ["Odd text ", 'Odd row {"text":', "Odd first text "])
      expect(project.results()[0]).toContain(`${start}[hidden]`);
    expect(project.results()[0]).not.toContain("secret");
  });
});

describe("whatever the model claims, the exit code", () => {
  const failing = (descriptions: string[]) => (request) =>
    descriptions.includes(request.user) ? { refusal: "No." } : "ok";
  const FAILS_ONE = { model: failing(["ticket 1"]) };

  test.for([
    ["is 1 after a last script that failed", [`throw new Error("no")`], 1, { status: "failed" }],
    ["is 1 after a last script that never ran", [ECHO_ROWS, "(("], 1, { status: "failed" }],
    ["is 3 with a row that failed", [ECHO_ROWS, "1"], 3, { rows: { failed: 1 } }],
    ["is 3 when no script read the input", [], 3, { rows: { notRun: 3 } }],
    [
      "is 3 with rows that an earlier script left",
      [`await mapRows((row) => row.Text)`, "1"],
      3,
      { rows: { notRun: 3 } },
    ],
    [
      "is 3 when failed rows are only painted over",
      [ECHO_ROWS, "await mapRows(() => 1)"],
      3,
      { tasks: { failed: 1 } },
    ],
    [
      "is 0 once a later script has done the failed rows",
      [ECHO_ROWS, ECHO_ROWS.replace("row.text", "row.text + '!'")],
      0,
      { tasks: { failed: 1, madeGood: 1 }, rows: { succeeded: 3 } },
    ],
  ] as const)("%s", async ([, scripts, code, summary]) => {
    const project = await askProject({ go: [...scripts.map(script), "Everything succeeded."] }, FAILS_ONE);
    const ended = await (await (await project.open()).start({ request: "go", rows: tickets(3) })).wait();
    expect(ended).toMatchObject({ ...summary, result: "Everything succeeded." });
    expect(exitCodeOf(ended)).toBe(code);
  });

  test("is 0 once a later script has the answer to a task that failed", async () => {
    let tries = 0;
    const once = script(`await ${echo("a")}`);
    const project = await askProject(
      { go: [once, once] },
      { model: () => (tries++ === 0 ? { refusal: "No." } : "ok") },
    );
    expect(await project.command("ask", "go")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("1 of them made good"),
    });
  });

  test("is 1 when the main agent never answers", async () => {
    const project = await askProject({ go: Array.from({ length: 30 }, () => script("1")) });
    const run = await (await project.open()).start({ request: "go" });
    expect(await run.wait()).toMatchObject({ status: "failed", error: { code: "step_limit" } });
    expect(project.mainRequests()).toHaveLength(25);
  });
});

describe("the interpreter", () => {
  async function resultsOf(steps, interpreter = {}) {
    const project = await askProject(
      { go: [...steps, "Done."] },
      { config: { interpreter, subagents: [role("echo")] } },
    );
    const run = await (await project.open()).start({ request: "go" });
    await run.wait();
    return { results: project.results(), run };
  }

  test("goes by its toolName, and cuts what the model reads but not what is stored", async () => {
    const code = `console.log("y".repeat(30)); "x".repeat(50)`;
    const { results, run } = await resultsOf([call("js", { code })], { toolName: "js", maxResultChars: 10 });
    expect(results).toEqual(["yyyyyyyyyy\n[truncated 20 chars]\n→ xxxxxxxxxx\n[truncated 40 chars]"]);
    expect(await run.scripts()).toMatchObject([{ code, status: "completed", result: "x".repeat(50) }]);
  });

  test("keeps console output from the model without captureConsole", async () => {
    expect((await resultsOf([script(`console.log("y"); 1`)], { captureConsole: false })).results).toEqual([
      "→ 1",
    ]);
  });

  test("runs the scripts of one reply one at a time, in order", async () => {
    const codes = [`const first = await ${echo("a")}; first`, `first + ", " + await ${echo("b")}`];
    const { results } = await resultsOf([
      { toolCalls: codes.map((code) => ({ name: "eval", args: { code } })) },
    ]);
    expect(results[1]).toMatch(/^→ re: a, re: b\nTasks: 1 in all/);
  });

  test.for([
    ["time", "while (true);", { executionTimeoutMs: 300 }, /^TimeLimitError/],
    [
      "memory",
      "const all = []; for (;;) all.push([all.length])",
      { executionTimeoutMs: -1, memoryLimitBytes: 8 * 1024 * 1024 },
      /^MemoryLimitError/,
    ],
  ] as const)(
    "keeps earlier variables when a script passes the %s limit",
    async ([, code, limits, error]) => {
      const { results } = await resultsOf(
        [`const kept = await ${echo("a")}`, code, "kept"].map(script),
        limits,
      );
      expect(results.slice(1)).toEqual([expect.stringMatching(error), "→ re: a"]);
    },
  );
});
