import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { readRowsFile } from "../../src/index.ts";
import {
  createProject,
  ECHO_ROWS,
  gate,
  role,
  roleOf,
  ROOT,
  runScript,
  tickets,
} from "../support/project.ts";

const data = process.env.TASKYARD_TEST_DATA;
const CATEGORIES = ["bug", "feature", "question", "unknown"];
const SLOTS = 64;
const HANDLERS = ["bug-fixer", "feature-analyst", "support-agent"];

async function metricsOf(worker) {
  return (await fetch(worker.output.stderr.match(/http:[^"]+/)[0])).text();
}

function sumOf(metrics: string[], series: RegExp) {
  const lines = metrics.flatMap((text) => text.split("\n")).filter((line) => series.test(line));
  return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

test.skipIf(!data)(
  "two worker processes triage 3,080 real questions, each row with its own answer",
  async () => {
    const bothAtWork = gate();
    const project = await createProject({
      async model(request) {
        if (request.index === SLOTS) bothAtWork.open();
        await bothAtWork.opened;
        return roleOf(request) === "classifier"
          ? { json: { category: CATEGORIES[request.user.length % 4], reason: request.user } }
          : `${roleOf(request)}: ${request.user}`;
      },
      config: { subagents: ["classifier", ...HANDLERS].map((name) => role(name)) },
    });
    const workers = await Promise.all(
      [1, 2].map(() => project.worker("--metrics-port", "0", "--concurrency", `${SLOTS}`)),
    );
    const input = join(data!, "banking77", "test.csv");
    const script = join(ROOT, "examples", "triage.js");
    const run = await project.cli(
      "run",
      script,
      "--input",
      input,
      "--out",
      "out.jsonl",
      "--no-worker",
      "--json",
    );
    expect(run.code).toBe(0);

    const expected = (await Array.fromAsync(readRowsFile(input))).map((row: any, index) => {
      const kind = row.text.length % 4;
      const answer =
        kind === 3 ? { unhandled: row.text } : { reply: `${HANDLERS[kind]}: ${row.text}`.trim() };
      return { row: index + 1, input: row, result: { category: CATEGORIES[kind], ...answer } };
    });
    expect(expected).toHaveLength(3080);
    expect(await project.readLines("out.jsonl")).toEqual(expected);

    const { tasks, usage } = run.json();
    expect(project.provider.requests).toHaveLength(tasks.total);
    const scrape = () => Promise.all(workers.map(metricsOf));
    await expect.poll(async () => sumOf(await scrape(), /^taskyard_tasks_total/)).toBe(tasks.total);
    const metrics = await scrape();
    for (const ofOne of metrics) expect(sumOf([ofOne], /^taskyard_tasks_total/)).toBeGreaterThan(0);
    expect(sumOf(metrics, /^taskyard_task_duration_seconds_count.*classifier/)).toBe(3080);
    expect(sumOf(metrics, /^taskyard_tokens_total.*"input"/)).toBe(usage.inputTokens);
    expect(sumOf(metrics, /^taskyard_cost_usd_total/)).toBeCloseTo(usage.costUsd, 6);
  },
);

test("a role's concurrency and rate limit hold across workers, and hold up no other role", async () => {
  let inFlight = 0;
  let most = 0;
  const project = await createProject({
    async model(request) {
      if (roleOf(request) !== "narrow") return "ok";
      most = Math.max(most, ++inFlight);
      await sleep(40);
      inFlight--;
      return "ok";
    },
    config: {
      subagents: [
        role("narrow", { concurrency: 3 }),
        role("paced", { rateLimit: { max: 10, duration: 500 } }),
        role("hourly", { rateLimit: { max: 1, duration: 3_600_000 } }),
      ],
    },
  });
  await Promise.all([1, 2].map(() => project.worker("--concurrency", "8")));
  // The hourly role's tasks come first, outnumber the slots, and are still waiting when the others have ended.
  const script = `
    const all = (subagentType) => Promise.all(Array.from({ length: 40 }, () => task({ description: "a", subagentType })));
    all("hourly");
    await Promise.all([all("narrow"), all("paced")])`;
  const startedAt = Date.now();
  const { status, result } = await runScript(await project.open({ worker: false }), script);

  const requestsOf = (name: string) =>
    project.provider.requests.filter((request) => roleOf(request) === name);
  expect([status, result]).toEqual(["completed", Array(2).fill(Array(40).fill("ok"))]);
  expect(most).toBeLessThanOrEqual(3);
  expect(requestsOf("hourly").length).toBeLessThanOrEqual(1);
  // A busy machine can only make a request later than its permit. Each worker may have had one permit in hand.
  requestsOf("paced").forEach((request, index) =>
    expect(request.startedAt - startedAt).toBeGreaterThanOrEqual((index - 3) * 50),
  );
});

test("a worker runs a role's tools in a loop", async () => {
  const project = await createProject({
    model: ({ messages }) =>
      messages.at(-1)!.role === "tool"
        ? `found ${messages.at(-1)!.content}`
        : { toolCalls: [{ name: "pid", args: {} }] },
    code: `import { tool } from "langchain";
      config.subagents[0].tools = [tool(() => String(process.pid), { name: "pid", description: "The process id.", schema: { type: "object" } })];`,
    files: { "s.js": `await task({ description: "which?", subagentType: "echo" })` },
  });
  const run = project.start(["run", "s.js", "--no-worker"]);
  await run.said(/Waiting for a worker that has the role "echo".*pid/);
  await project.open().then((withoutTheTool) => withoutTheTool.startWorker());
  const worker = await project.worker();
  expect((await run.exited).stdout).toBe(`found ${worker.child.pid}\n`);
});

test("simulated and real runs share no worker", async () => {
  const project = await createProject();
  const yard = await project.open({ worker: false });
  await yard.startWorker();
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(3), simulate: true });
  await expect.poll(async () => (await run.report()).notices.join()).toContain("worker --simulate");
  await yard.startWorker({ simulate: true });
  expect(await run.wait()).toMatchObject({ simulated: true, rows: { succeeded: 3 } });
  expect(project.provider.requests).toEqual([]);
});
