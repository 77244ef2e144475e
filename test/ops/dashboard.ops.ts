import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scratchFolder } from "../support/folder.ts";
import { createProject, ECHO_ROWS, gate, role, ROOT, runScript, tickets } from "../support/project.ts";
import { freePort } from "../support/redis.ts";
import { postHook, SECRET } from "../workflows/rig.ts";
import { queryPrometheus, startProgram, writePrometheusConfig } from "./programs.ts";
import { originOf, statusAt, textAt } from "./scrape.ts";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const dashboard = JSON.parse(read("grafana/dashboards/taskyard.json"));
const panels = dashboard.panels.filter(({ type }) => type !== "row");
const promtool = (args: string[], input?: string) =>
  execFileSync("promtool", args, { cwd: ROOT, input, encoding: "utf8" });

/** As Grafana sends it, with the variables at their defaults. */
function expand(expr: string) {
  const values = { __range: "30m", __rate_interval: "5m" };
  for (const { name, current } of dashboard.templating.list) values[name] = current.value;
  return expr.replaceAll(/\$(\w+)/g, (_, name) => values[name]);
}

test("Prometheus accepts the config, and the alert rules pass their tests", () => {
  expect(promtool(["check", "config", "prometheus/prometheus.yml"])).toContain("SUCCESS");
  expect(promtool(["test", "rules", "test/ops/alerts.test.yml"])).toContain("SUCCESS");
});

test("the dashboard starts on the provisioned data source", () => {
  const [{ uid }] = parse(read("grafana/provisioning/datasources/prometheus.yml")).datasources;
  expect(dashboard.templating.list.find(({ name }) => name === "datasource").current.value).toBe(uid);
  expect(new Set(panels.map(({ datasource }) => datasource.uid))).toEqual(new Set(["${datasource}"]));
});

test("every panel has data from a run on two workers and two servers, and the totals are the runs' own", async () => {
  const held = gate();
  const project = await createProject({
    main: { requestsPerMinute: 60_000, tokensPerMinute: 50_000_000 },
    config: { subagents: [role("echo"), role("unserved"), role("careful")] },
    code: `const { tool } = await import("langchain");
      config.subagents[2].interruptOn = { refund: true };
      config.subagents[2].tools = [tool(() => "done", { name: "refund", description: "Refunds.", schema: { type: "object" } })];
      config.workflows = { triage: {
        script: "ticket.js", key: "id", columns: ["text"],
        webhook: { scheme: "github", secret: ${JSON.stringify(SECRET)} },
        deliver: ({ key }) => { if (key === "0") throw new Error("Bad gateway"); },
      } };`,
    model: async ({ user }) => {
      if (user === "refund") return { toolCalls: [{ name: "refund", args: {} }] };
      if (user === "held") await held.opened;
      return user === "ticket 3" ? { status: 400, body: { error: { message: "no" } } } : "fine";
    },
    files: {
      "ticket.js": "await mapRows(() => 1)",
      "refund.js": `await task({ description: "refund", subagentType: "careful" })`,
    },
  });
  const serverPorts = [await freePort(), await freePort()];
  for (const port of serverPorts) project.start(["serve", "--no-worker", "--port", String(port)]);
  const flags = ["--metrics-port", "0", "--roles", "echo,careful", "--concurrency", "4"];
  const workers = await Promise.all([1, 2].map(async () => originOf(await project.worker(...flags))));
  const servers = serverPorts.map((port) => `http://127.0.0.1:${port}`);
  for (const server of servers) await expect.poll(() => statusAt(`${server}/readyz`)).toBe(200);

  // The first run ends before Prometheus starts, so its series first appear above zero.
  const yard = await project.open({ worker: false });
  await runScript(yard, ECHO_ROWS, { rows: tickets(100), detach: true });

  const [folder, port] = [scratchFolder(), await freePort()];
  await writePrometheusConfig(
    folder,
    (name) => ({ serve: serverPorts, worker: workers.map((url) => new URL(url).port) })[name] ?? [],
  );
  startProgram(
    [
      "prometheus",
      "--config.file=prometheus.yml",
      "--storage.tsdb.path=data",
      `--web.listen-address=127.0.0.1:${port}`,
    ],
    { cwd: folder },
  );
  const query = (expr) => queryPrometheus(port, expand(expr));
  const poll = (expr) => expect.poll(() => query(expr), { interval: 200, message: expr });
  await poll("sum(up)").toEqual([4]);
  for (const ticket of tickets(2)) await postHook(servers[ticket.id]!, ticket);

  await runScript(yard, ECHO_ROWS, { rows: tickets(100), detach: true });
  await yard.startWorker({ simulate: true });
  await runScript(yard, ECHO_ROWS, { rows: tickets(20), simulate: true, detach: true });
  expect((await project.cli("run", "refund.js", "--no-worker")).code).toBe(4);
  await yard.start({ script: ECHO_ROWS.replace("echo", "unserved"), rows: tickets(7), detach: true });
  await yard.start({ script: ECHO_ROWS, rows: [{ text: "held" }], detach: true });

  for (const { title, targets } of panels) {
    for (const { expr } of targets) {
      const hasData = async () => (await query(expr)).some((value) => value > 0);
      await expect.poll(hasData, { interval: 200, message: title }).toBe(true);
    }
  }

  const exprOf = (title) => panels.find((panel) => panel.title.startsWith(title)).targets[0].expr;
  const real = (await yard.runs()).map(({ summary }) => summary).filter(({ simulated }) => !simulated);
  const own = (figure) => real.reduce((sum, summary) => sum + figure(summary), 0);
  await poll(exprOf("Tasks")).toEqual([200]);
  await poll(exprOf("Failed tasks")).toEqual([2]);
  await poll(exprOf("Cost")).toEqual([
    expect.closeTo(
      own(({ usage }) => usage.costUsd),
      9,
    ),
  ]);
  await poll(`sum(${exprOf("Tokens in the period")})`).toEqual([
    own(({ usage }) => usage.inputTokens + usage.outputTokens),
  ]);
  await poll(exprOf("Backlog")).toEqual([7]);
  await poll(exprOf("Workers")).toEqual([2]);
  await poll(exprOf("Pending approvals")).toEqual([1]);
  await poll(`count(ALERTS{alertname=~"TaskyardBacklogWithoutWorker|TaskyardRunPaused"})`).toEqual([2]);

  for (const origin of [...workers, ...servers])
    expect(promtool(["check", "metrics"], await textAt(`${origin}/metrics`))).toBe("");
  held.open();
});
