// The simulated main agent sends the example scripts, so these show the path from a request to its results, and
// nothing about how well a real model writes.
import { readFileSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeReview, judgeSearch, judgeTriage } from "../../src/library/model-check/judge.ts";
import { DistinctCount } from "../../src/orchestrator/agent/distinct-count.ts";
import { createProject, ROOT } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { call, isMain, script } from "./scripted-agent.ts";

const example = (name: string) => readFileSync(join(ROOT, "examples", name), "utf8");
const SCRIPTS = {
  ticket: example("triage.js"),
  reviewer: example("review.js"),
  dead: example("dead-code.js"),
};

function subagents(request) {
  const { user, schema } = request;
  const [result] = toolResults(request);
  if (schema?.properties.category) {
    const category = /stuck|not work/.test(user)
      ? "bug"
      : /wish/.test(user)
        ? "feature"
        : /How/.test(user)
          ? "question"
          : "unknown";
    return { json: { category, reason: "By its words." } };
  }
  if (!schema) return request.system.slice(0, 20);
  if (schema.properties.items) {
    if (!result) return call("grep", { pattern: "function format" });
    const found = [...result.matchAll(/^(.*):\d+: function (\w+)/gm)].map(([, file, symbol]) => ({
      file,
      symbol,
      evidence: "Unused.",
    }));
    return { json: { items: found.filter(({ symbol }) => !user.includes(symbol)).slice(0, 1) } };
  }
  if (!result) return call("read_file", { file_path: /\/\S+\.js/.exec(user)![0] });
  if (schema.properties.confirmed)
    return { json: { reasoning: "Reread.", confirmed: result.includes("'${email}'") } };
  const queries = [...result.matchAll(/(\d+)\t.*(SELECT.*)/g)];
  return {
    json: {
      findings: queries.map(([, line, evidence]) => ({
        line: Number(line),
        type: "security",
        severity: "high",
        evidence,
      })),
    },
  };
}

async function starterProject(scripts = SCRIPTS) {
  const model = (request) => {
    if (!isMain(request)) return subagents(request);
    const [, code] = Object.entries(scripts).find(([cue]) => request.user.includes(cue))!;
    return toolResults(request)[0] ?? script(code);
  };
  const code = `import example from ${JSON.stringify(join(ROOT, "examples", "taskyard.config.mjs"))};
    Object.assign(config, example, { models: config.models });`;
  const project = await createProject({ model, code });
  await cp(join(ROOT, "examples", "help-center"), join(project.directory, "help-center"), {
    recursive: true,
  });
  return project;
}

const valueIn = (answer: string) => JSON.parse(answer.split("\n")[0].slice(2));

describe("through ask", () => {
  test("each ticket is classified, and takes exactly one branch", async () => {
    const project = await starterProject();
    const input = join(ROOT, "examples", "tickets.csv");
    const asked = await project.command(
      "ask",
      "Run a workflow on each ticket",
      "--input",
      input,
      "--out",
      "out.jsonl",
      "--json",
    );
    expect(asked.code).toBe(0);
    const results = (await project.readLines("out.jsonl")).map(({ result }) => result);
    const branches = new Set(
      results.map(({ category, reply, unhandled }) => `${category}: ${reply ?? unhandled}`),
    );
    expect([...branches].toSorted()).toEqual([
      "bug: You prepare bug repo",
      "feature: You assess feature r",
      "question: You answer questions",
      "unknown: By its words.",
    ]);
    expect(asked.json().tasks.total).toBe(2 * results.length - valueIn(asked.json().result).unknown);
  });

  test("the code workflows read real files on a worker that can't see the folder", async () => {
    const project = await starterProject();
    await cp(join(ROOT, "examples", "sample-project"), join(project.directory, "code"), { recursive: true });
    const asks = ["Use the reviewer", "Find dead code"].map((request) =>
      project.start(["ask", request, "--workspace", "code", "--no-worker"]),
    );
    await Promise.all(asks.map(({ said }) => said("Script 1")));
    await rm(join(project.directory, "code"), { recursive: true });
    await project.worker();

    const [review, search] = await Promise.all(
      asks.map(async ({ exited }) => valueIn((await exited).stdout)),
    );
    expect(review).toMatchObject({
      confirmed: [{ id: "/src/orders.js:2:security" }],
      refuted: 1,
      unchecked: 0,
    });
    expect(search).toMatchObject({
      items: [{ symbol: "formatReceipt" }, { symbol: "formatCents" }],
      rounds: 3,
      stopReason: "nothing new",
    });
  });

  test("the main agent reads the workspace and its skills, and its writes stay in the run", async () => {
    const steps = [
      call("read_file", { file_path: "a.txt" }),
      (request) => call("read_file", { file_path: /\((\S+SKILL.md)\)/.exec(request.system)![1] }),
      call("write_file", { file_path: "a.txt", content: "changed" }),
      script(`await tools.readFile({ file_path: "a.txt" })`),
      (request) => toolResults(request).join("\n"),
    ];
    const project = await createProject({
      model: (request) => {
        const step = steps[toolResults(request).length];
        return typeof step === "function" ? step(request) : step;
      },
      config: { skills: ["./skills"], interpreter: { ptc: ["read_file"] } },
      files: {
        "code/a.txt": "original",
        "skills/tone/SKILL.md": "---\nname: tone\ndescription: How to sound.\n---\nBe kind.",
      },
    });
    const { stdout } = await project.command("ask", "go", "--workspace", "code");
    expect(stdout).toMatch(/original.*Be kind.*→ changed/s);
    expect(await project.read("code/a.txt")).toBe("original");
  });
});

describe("taskyard check-model", () => {
  test("passes a model whose scripts are sound", async () => {
    const checked = await (await starterProject()).command("check-model", "--json");
    expect(checked.json()).toMatchObject({ ok: true, trials: [{ ok: true }, { ok: true }, { ok: true }] });
    expect(checked.code).toBe(0);
  });

  test("names wrong routing, missed files and a loop that goes on", async () => {
    const project = await starterProject({
      ticket: SCRIPTS.ticket.replace('feature: "feature-analyst"', 'feature: "bug-fixer"'),
      reviewer: SCRIPTS.reviewer.replace("files.map(", "files.slice(1).map("),
      dead: SCRIPTS.dead.replace("added > 0 && ", ""),
    });
    const { code, stdout } = await project.command("check-model");
    expect(stdout).toContain("routing: FAILED: T-1037 is feature, and went to bug-fixer");
    expect(stdout).toContain("coverage: FAILED: checkout.js was not reviewed");
    expect(stdout).toContain("stopping: FAILED: it went on after round 3, which found nothing new");
    expect(code).toBe(1);
  });

  test("passes no script that asks for nothing", () => {
    const judged = [judgeTriage([], [{ id: "1", text: "a" }]), judgeReview([], ["a.js"]), judgeSearch([])];
    expect(judged.map(({ coverage }) => coverage.length)).toEqual([1, 1, 1]);
  });
});

describe("a column's distinct values", () => {
  function counted(values: Iterable<string>) {
    const distinct = new DistinctCount();
    for (const value of values) distinct.add(value);
    return distinct;
  }

  test("are counted exactly while they are few", async () => {
    const property = fc.property(fc.array(fc.string(), { maxLength: 300 }), (values) => {
      expect(counted([...values, ...values])).toMatchObject({ exact: true, count: new Set(values).size });
    });
    await fc.assert(property, { seed: 1 });
  });

  test.for([3000, 50_000, 500_000])("are estimated within a tenth at %i", (length) => {
    const { exact, count } = counted(Array.from({ length }, (_, index) => `T-${index}`));
    expect(exact).toBe(false);
    expect(Math.abs(count / length - 1)).toBeLessThan(0.1);
  });
});
