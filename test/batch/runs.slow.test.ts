import { createMiddleware, tool } from "langchain";
import { expect, test } from "vitest";
import { z } from "zod";
import { askProject, script as evaluate } from "../ask/scripted-agent.ts";
import { serveHere } from "../server/serve.ts";
import { createProject, ECHO_ROWS, role, runScript, tickets } from "../support/project.ts";
import { batchProject, echoes, LIVE_ROWS, resultsOf, VENDORS } from "./rig.ts";

const TWO_STEPS = `await mapRows(async (row) => {
  const first = await task({ description: row.text, subagentType: "echo" });
  return task({ description: first, subagentType: "second" });
});`;
const batch = (count: number, more = {}) => ({ rows: tickets(count), batch: true, ...more });
const isBatched = ({ user }) => Number(/\d+/.exec(user)?.[0]) >= LIVE_ROWS;

test.for([
  ["openai", {}],
  ["", { api: "responses" }],
  ["azure", { batchDeployment: "for-batches" }],
  ["anthropic", {}],
] as const)("two dependent steps take two batches, at half the price: %s %o", async ([vendor, main]) => {
  const project = await batchProject(vendor, { main, model: ({ user }) => `re:\u2028${user}` });
  const { run, ...summary } = await runScript(await project.open(), TWO_STEPS, batch(100));

  expect(await resultsOf(run)).toEqual(tickets(100).map(({ text }) => `re:\u2028re:\u2028${text}`));
  expect(project.sizes()).toEqual([84, 84]);
  expect(project.provider.requests).toHaveLength(200);
  expect(project.provider.requests.at(-1).body.model).toBe(vendor === "azure" ? "for-batches" : "test-model");
  expect(summary.usage.costUsd).toBeCloseTo(project.billUsd(), 9);
  expect(summary.savings.batchUsd).toBeCloseTo((168 * 120) / 2e6, 9);
  expect([summary.batches, project.leftovers()]).toEqual([[], []]);
  expect((await run.tasks(100, 1))[0].account.costUsd).toBeCloseTo(60 / 1e6, 9);
});

test.for([
  ["the loop", []],
  [
    "a graph",
    [
      createMiddleware({
        name: "Dated",
        wrapModelCall: (request, handler) => handler({ ...request, systemPrompt: `${Math.random()}` }),
      }),
    ],
  ],
] as const)(
  "in %s, tool calls and repairs join the next batch, and no tool runs twice",
  async ([_, middleware]) => {
    const calls: string[] = [];
    const lookUp = tool(({ text }) => (calls.push(text), `found ${text}`), {
      name: "look_up",
      description: "Looks up.",
      schema: z.object({ text: z.string() }),
    });
    const project = await batchProject("openai", {
      model: ({ user, messages }) => {
        const found = messages.find((message) => message.role === "tool")?.content;
        if (!found) return { toolCalls: [{ name: "look_up", args: { text: user } }] };
        return messages.at(-1).role === "tool" ? "not JSON" : { json: { found } };
      },
    });
    project.config.subagents = [role("echo", { tools: [lookUp], middleware })];
    const schema = `{ type: "object", properties: { found: { type: "string" } }, required: ["found"] }`;
    const script = `await mapRows((row) => task({ description: row.text, subagentType: "echo", responseSchema: ${schema} }));`;
    const { run } = await runScript(await project.open(), script, batch(20));

    expect(await resultsOf(run)).toEqual(tickets(20).map(({ text }) => ({ found: `found ${text}` })));
    expect(project.sizes()).toEqual([4, 4, 4]);
    expect(calls.toSorted()).toEqual(
      tickets(20)
        .map(({ text }) => text)
        .toSorted(),
    );
  },
);

test("a script without rows sends its first tasks live, and the rest in a batch", async () => {
  const project = await batchProject("openai");
  const script = `return Promise.all(Array.from({ length: 20 }, (_, n) => task({ description: "ticket " + n, subagentType: "echo" })));`;
  expect((await runScript(await project.open(), script, { batch: true })).result).toEqual(echoes(20));
  expect(project.sizes()).toEqual([4]);
});

test("a failed task's last reply from a batch shows no key", async () => {
  const project = await batchProject("openai", {
    model: ({ user }) => (user === "ticket 16" ? { refusal: "Not with sk-batch-secret." } : `re: ${user}`),
  });
  project.config.models.main.apiKey = "sk-batch-secret";
  const { run } = await runScript(await project.open({ config: project.config }), ECHO_ROWS, batch(17));
  expect(project.sizes()).toEqual([1]);
  expect((await run.tasks(17, 1))[0]!.account).toMatchObject({ lastReply: "Not with [hidden]." });
});

test.for(VENDORS)("on %s, expired and failed lines go again, within attempts", async (vendor) => {
  const project = await batchProject(vendor, {
    turnaroundMs: Infinity,
    config: { subagents: [role("echo", { attempts: 2 })] },
    model: ({ user }) => {
      const status = { "ticket 16": 500, "ticket 17": 400 }[user];
      return status ? { status, body: { error: { message: "It went wrong." } } } : `re: ${user}`;
    },
  });
  const run = await (await project.open()).start({ script: ECHO_ROWS, ...batch(22) });
  await (await project.nthBatch(0)).finish(4);
  await (await project.nthBatch(1)).finish(2);
  await run.wait();

  expect(project.sizes()).toEqual([6, 3]);
  const failed = "provider_error";
  expect((await resultsOf(run)).slice(16)).toEqual([failed, failed, ...echoes(21).slice(18), failed]);
});

test("a schema that the provider turns down goes again in the prompt, at no cost in attempts", async () => {
  const project = await batchProject("openai", {
    config: { subagents: [role("echo", { attempts: 1 })] },
    model: (request) =>
      request.schema && isBatched(request)
        ? { status: 400, body: { error: { message: "Invalid schema for response_format." } } }
        : request.schema
          ? { json: { value: [1] } }
          : "[1]",
  });
  const script = `await mapRows((row) => task({ description: row.text, subagentType: "echo", responseSchema: { type: "array", items: { type: "number" } } }));`;
  const { run } = await runScript(await project.open(), script, batch(19));
  expect((await resultsOf(run)).slice(16)).toEqual([[1], [1], [1]]);
  expect(project.sizes()).toEqual([3, 3]);
});

test.for(VENDORS)(
  "on %s, batches shrink to fit the provider's queue, at no cost in attempts",
  async (vendor) => {
    const project = await batchProject(vendor, {
      queueLimit: 25,
      turnaroundMs: 30,
      config: { subagents: [role("echo", { attempts: 1 })] },
    });
    const { run } = await runScript(await project.open(), ECHO_ROWS, batch(76));
    expect(await resultsOf(run)).toEqual(echoes(76));
    expect(project.provider.requests).toHaveLength(76);
    expect(project.sizes().length).toBeLessThan(10);
    expect(project.leftovers()).toEqual([]);
  },
);

test("a batch that fails as a whole pauses the run, which can be finished live", async () => {
  const project = await batchProject("azure", {
    refusesModel: () => "The deployment is not of a batch type.",
  });
  const yard = await project.open();
  const { run, reason } = await runScript(yard, ECHO_ROWS, batch(20));
  expect(reason).toBe("config");
  const { stdout, stderr } = await project.command("show", run.id);
  expect(stdout).toMatch(/not of a batch type.*models\.main\.batchDeployment/);
  expect(stderr).toContain("--no-batch");

  await (await yard.resume(run.id, { batch: false })).wait();
  expect(await resultsOf(run)).toEqual(echoes(20));
  expect(project.leftovers()).toEqual([]);
});

test("lines that the account can't pay for pause the run once, and cost no attempt", async () => {
  let isBroke = true;
  const project = await batchProject("anthropic", {
    config: { subagents: [role("echo", { attempts: 1 })] },
    model: (request) =>
      isBroke && isBatched(request)
        ? { status: 402, body: { error: { message: "Pay." } } }
        : `re: ${request.user}`,
  });
  const yard = await project.open();
  const { run, reason } = await runScript(yard, ECHO_ROWS, batch(20));
  expect(reason).toBe("billing");
  isBroke = false;
  await (await yard.resume(run.id)).wait();
  expect(await resultsOf(run)).toEqual(echoes(20));
});

test("a cap holds when replies in a batch are far longer than the live ones, and cut replies go again", async () => {
  const project = await batchProject("openai", {
    model: (request) => {
      const [wanted, limit = Infinity] = [isBatched(request) ? 2000 : 10, request.body.max_completion_tokens];
      const usage = { inputTokens: 30, outputTokens: Math.min(wanted, limit) };
      return { text: `re: ${request.user}`, usage, finishReason: wanted > limit ? "length" : "stop" };
    },
    config: { subagents: [role("echo", { attempts: 1 })] },
  });
  const yard = await project.open();
  const { run, reason, usage } = await runScript(
    yard,
    ECHO_ROWS,
    batch(46, { budget: { maxCostUsd: 0.02 } }),
  );
  expect(reason).toBe("budget");
  expect(usage.costUsd).toBeCloseTo(project.billUsd(), 9);
  expect(project.billUsd()).toBeGreaterThan(0.01);
  expect(project.billUsd()).toBeLessThanOrEqual(0.02);

  await (await yard.resume(run.id, { budget: { maxCostUsd: 10 } })).wait();
  expect(await resultsOf(run)).toEqual(echoes(46));
});

test("rows that don't fit in the heap go in waves, and the run says how many", async () => {
  const project = await batchProject("openai");
  project.config.interpreter = { memoryLimitBytes: 8 * 2 ** 20 };
  const rows = tickets(70).map((row) => ({ ...row, filler: "x".repeat(30_000) }));
  const script = `await mapRows((row) => task({ description: row.text + " " + row.filler, subagentType: "echo" }).then(() => 1));`;
  const run = await (await project.open()).start({ script, rows, batch: true });
  expect((await run.report()).notices.join()).toContain("about 3 waves");
  expect((await run.wait()).rows.succeeded).toBe(70);
  expect(project.sizes().length).toBeGreaterThan(1);
  expect(project.sizes().length).toBeLessThanOrEqual(3);
});

test("a run whose live rows fail sends only the rows that it takes to judge it, and pauses", async () => {
  const project = await batchProject("openai", { model: () => ({ refusal: "No." }) });
  const { reason, batches } = await runScript(await project.open(), ECHO_ROWS, batch(2000));
  expect([reason, batches, project.sizes()]).toEqual(["failures", [], [200]]);
});

test("a call that a batch's reply asks for waits for its approval, and the task then goes on in batches", async () => {
  const refund = tool(() => "refunded", { name: "refund", description: "Refunds.", schema: z.object({}) });
  const project = await batchProject("openai", {
    model: (request) =>
      isBatched(request) && request.messages.length === 2
        ? { toolCalls: [{ name: "refund", args: {} }] }
        : request.messages.at(-1).content,
  });
  project.config.subagents = [role("echo", { tools: [refund], interruptOn: { refund: true } })];
  const yard = await project.open();
  const { run, reason } = await runScript(yard, ECHO_ROWS, batch(17));
  expect(reason).toBe("approval");
  await yard.approve((await yard.approvals())[0].id);
  await (await yard.resume(run.id)).wait();
  expect([(await resultsOf(run))[16], project.sizes()]).toEqual(["refunded", [1, 1]]);
});

test("the main agent stays live, and each of its scripts uses batches", async () => {
  const agent = await askProject({
    go: [evaluate(ECHO_ROWS), evaluate(ECHO_ROWS.replace("row.text", "row.text + 1")), "Done."],
  });
  const project = await batchProject("openai", {}, agent);
  const run = await (await project.open()).start({ request: "go", ...batch(19) });
  expect([(await run.wait()).result, project.sizes()]).toEqual(["Done.", [3, 3]]);
});

test("the API starts a batch run, says which batches are out, and cancels it", async () => {
  const project = await batchProject("openai", { turnaroundMs: Infinity });
  const { api, get } = await serveHere(project);
  await api("POST", "/api/runs", { script: ECHO_ROWS, id: "a", ...batch(20) });
  const out = await project.nthBatch(0);
  await out.answer(1);
  await expect
    .poll(async () => (await get("/api/runs/a")).batches)
    .toEqual([
      {
        id: out.id,
        role: "echo",
        model: "test-model",
        status: "in_progress",
        requests: 4,
        finished: 1,
        submittedAt: expect.closeTo(out.createdAt, -5),
      },
    ]);
  await api("POST", "/api/runs/a/cancel");
  await expect
    .poll(() => get("/api/runs/a"))
    .toMatchObject({ status: "cancelled", batches: [], rows: { succeeded: 17 } });
});

test("a model's live quota doesn't hold batched tasks back", async () => {
  const project = await batchProject("openai", { main: { requestsPerMinute: 1 } });
  // The first rows ask for nothing, so no request is live.
  const script = `await mapRows((row) => row.id < 16 || task({ description: row.text, subagentType: "echo" }));`;
  const { rows } = await runScript(await project.open(), script, batch(316));
  expect([rows.succeeded, project.sizes()]).toEqual([316, [300]]);
});

test("a trial projects the whole file at the batch price, although its first rows went live", async () => {
  const project = await batchProject("openai");
  const { run } = await runScript(await project.open(), ECHO_ROWS, batch(90, { limit: 20 }));
  expect((await run.report()).projection.costUsd / (90 * 60e-6)).toBeCloseTo(1, 1);
});

test("a model with no batch API is refused at the start, by name", async () => {
  for (const provider of ["ollama", "gemini", undefined]) {
    const project = await createProject({ main: { provider } });
    const yard = await project.open();
    await expect(yard.start({ script: ECHO_ROWS, ...batch(20) })).rejects.toThrow(
      'Model "test-model", of the role "echo", has no batch API',
    );
    expect([await yard.countRuns(), project.provider.requests.length]).toEqual([0, 0]);
  }
});

test.for([{}, { name: "gpt-4o-mini", price: undefined }])(
  "a dry run projects the batch price: %o",
  async (main) => {
    const project = await batchProject("openai", { main });
    const yard = await project.open({ worker: { simulatedLatencyMs: 0 } });
    const costOf = async (more) =>
      (await (await runScript(yard, ECHO_ROWS, batch(20, { simulate: true, ...more }))).run.report())
        .projection.costUsd;
    expect((await costOf({})) / (await costOf({ batch: false }))).toBeCloseTo(0.5, 2);
    expect(project.service.batches).toEqual([]);
  },
);
