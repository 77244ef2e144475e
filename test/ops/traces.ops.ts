import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.ts";
import { bareEnv, createProject, ECHO_ROWS, ticketsCsv } from "../support/project.ts";
import { freePort } from "../support/redis.ts";
import { startProgram } from "./programs.ts";

const STARTUP_MS = 150_000;
const TOOL = `import { tool } from "@langchain/core/tools";
const schema = { type: "object", properties: {} };
config.subagents[0].tools = [tool(() => "found", { name: "look_up", schema })];`;

/** It takes OTLP's protobuf over HTTP, and reads the GenAI conventions. */
async function startMlflow() {
  const [folder, port] = [scratchFolder(), await freePort()];
  const store = ["--backend-store-uri", `sqlite:///${folder}/mlflow.db`];
  const quiet = { MLFLOW_DISABLE_TELEMETRY: "true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false" };
  startProgram(["mlflow", "server", "--port", String(port), "--workers", "1", ...store], {
    cwd: folder,
    env: { ...bareEnv(), ...quiet },
  });
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(async () => (await fetch(`${url}/health`)).ok, { timeout: STARTUP_MS }).toBe(true);
  const get = async (path: string) => (await fetch(`${url}/api/${path}`)).json();
  // The first query sets up its database.
  await get("2.0/mlflow/experiments/get?experiment_id=0");
  return { url, get };
}

test(
  "MLflow shows each task as a trace of an agent, its model and its tool",
  { timeout: 2 * STARTUP_MS },
  async () => {
    const mlflow = await startMlflow();
    const usage = { inputTokens: 100, outputTokens: 10 };
    const project = await createProject({
      code: TOOL,
      files: { "s.js": ECHO_ROWS, "t.csv": ticketsCsv(2) },
      model: ({ messages }) =>
        messages.at(-1)!.role === "tool"
          ? { text: "done", usage }
          : { toolCalls: [{ name: "look_up", args: {} }], usage },
    });
    const env = {
      OTEL_EXPORTER_OTLP_ENDPOINT: mlflow.url,
      OTEL_EXPORTER_OTLP_HEADERS: "x-mlflow-experiment-id=0",
      OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    };
    expect((await project.start(["run", "s.js", "--input", "t.csv"], { env }).exited).code).toBe(0);

    const listed = async () => (await mlflow.get("2.0/mlflow/traces?experiment_ids=0")).traces ?? [];
    await expect.poll(async () => (await listed()).map(({ status }) => status)).toEqual(["OK", "OK"]);
    for (const { request_id: id } of await listed()) {
      const { trace } = await mlflow.get(`3.0/mlflow/traces/get?trace_id=${id}`);
      const typeOf = ({ attributes }) =>
        attributes.find(({ key }) => key === "mlflow.spanType")?.value.string_value;
      expect(trace.spans.map((span) => `${span.name}: ${typeOf(span)}`).toSorted()).toEqual([
        "chat test-model: CHAT_MODEL",
        "chat test-model: CHAT_MODEL",
        "execute_tool look_up: TOOL",
        "invoke_agent echo: AGENT",
        "wait echo: undefined",
      ]);
      expect(JSON.parse(trace.trace_info.trace_metadata["mlflow.trace.tokenUsage"])).toMatchObject({
        input_tokens: 200,
        output_tokens: 20,
      });
      expect(JSON.stringify(trace)).not.toContain("ticket");
    }
  },
);
