import { expect, test } from "vitest";
import { call, LOOK_UP } from "../ask/scripted-agent.ts";
import { lapseLease, lapseLocks } from "../crash/scene.ts";
import { createProject, ECHO_ROWS, gate, ticketsCsv } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { expectOneTrace, startCollector } from "./collector.ts";

const files = { "s.js": `await task({ description: "hello", subagentType: "echo" })` };
/** Says so when OpenTelemetry is loaded. */
const WATCH = `import { registerHooks } from "node:module";
registerHooks({ resolve(name, context, next) {
  if (name.startsWith("@opentelemetry/")) console.error("Loads OpenTelemetry");
  return next(name, context);
} });`;

test("the command sends its spans before it exits, and loads OpenTelemetry only if an exporter is set", async () => {
  const collector = await startCollector();
  const project = await createProject({ files, code: WATCH });
  expect(await project.cli("run", "s.js")).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining("OpenTelemetry"),
  });

  const variables = Object.entries({ ...collector.env, OTEL_BSP_SCHEDULE_DELAY: 600_000 });
  await project.write(".env", variables.map((pair) => pair.join("=")).join("\n"));
  expect((await project.cli("run", "s.js")).stderr).toContain("Loads OpenTelemetry");
  expect(collector.names()).toEqual(["wait echo", "chat test-model", "invoke_agent echo"]);
});

test("a fleet's worker traces another process's run, and sends its spans on SIGTERM", async () => {
  const collector = await startCollector();
  const project = await createProject({ files });
  const worker = project.start(["worker"], { env: { ...collector.env, OTEL_BSP_SCHEDULE_DELAY: "600000" } });
  await worker.said("is ready");
  await project.command("run", "s.js", "--no-worker");
  await worker.kill("SIGTERM");

  expect(collector.names()).toEqual(["wait echo", "chat test-model", "invoke_agent echo"]);
});

test("after its orchestrator and its worker are killed, each task is one trace with no span twice", async () => {
  const collector = await startCollector();
  const killed = gate();
  const project = await createProject({
    files: { "s.js": ECHO_ROWS, "t.csv": ticketsCsv(3) },
    code: `${LOOK_UP} config.subagents[0].tools = [lookUp];`,
    // At the kill, ticket 0 has ended, ticket 1 has its tool's result, and ticket 2 has no reply yet.
    async model(request) {
      const hasResult = toolResults(request).length > 0;
      if (request.user === "ticket 2" || (request.user === "ticket 1" && hasResult)) await killed.opened;
      return hasResult ? "done" : call("look_up", { id: request.user });
    },
  });
  const env = { ...collector.env, OTEL_BSP_SCHEDULE_DELAY: "10" };
  const first = project.start(["run", "s.js", "--input", "t.csv", "--id", "night"], { env });
  await expect.poll(() => [collector.spans.length, project.provider.requests.length]).toEqual([8, 5]);
  await first.kill();
  killed.open();
  await lapseLease(project);
  await lapseLocks(project);
  expect((await project.start(["resume", "night"], { env }).exited).code).toBe(0);

  const tasks = Object.values(
    Object.groupBy(collector.spans, ({ attributes }) => attributes["taskyard.task"]),
  );
  for (const spans of tasks) expectOneTrace(spans);
  expect(tasks.map((spans) => spans.map(({ name }) => name.split(" ")[0]).join(" "))).toEqual([
    "wait chat execute_tool chat invoke_agent",
    "wait chat execute_tool wait chat invoke_agent",
    "wait chat execute_tool chat invoke_agent",
  ]);
  const [, , tool, secondWait] = tasks[1];
  expect(BigInt(secondWait.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(tool.startTimeUnixNano));
});
