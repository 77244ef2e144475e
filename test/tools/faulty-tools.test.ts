import { describe, expect, test } from "vitest";
import { AIMessage } from "@langchain/core/messages";
import { MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { LIMITS } from "../../src/shared/limits.ts";
import { createProject, never, role, runScript, tickets } from "../support/project.ts";
import { CALLERS, sender, shop } from "./shop.ts";

describe.each(CALLERS)("a tool of %s", (_, settings, call) => {
  const sendTo = (...all: string[]) =>
    `await Promise.all(${JSON.stringify(all)}.map((to) => ${call}.catch((error) => error.message)))`;

  test("that never returns is given up after toolTimeoutMs, and its signal aborts", async () => {
    let signal;
    const { open } = await shop({ act: (_to, config) => ((signal = config.signal), never()) });
    const yard = await open({ ...settings, toolTimeoutMs: 200 }, { toolTimeoutMs: 200 });
    const { result } = await runScript(yard, sendTo("ann"));
    expect(result).toEqual([expect.stringContaining("no result in 200 ms (toolTimeoutMs)")]);
    expect(signal.aborted).toBe(true);
  });

  test("that returns too much gives an error, and isn't called again by a retry", async () => {
    const { open, sent } = await shop({ act: () => "x".repeat(LIMITS.resultChars + 1) });
    const { run, result } = await runScript(await open(settings), sendTo("ann"));
    expect(result).toEqual([expect.stringContaining(`the limit is ${LIMITS.resultChars}`)]);
    const changed = await open({ ...settings, systemPrompt: "Changed." });
    expect((await (await changed.retry(run.id)).wait()).result).toEqual(result);
    expect(sent).toHaveLength(1);
  });

  test("that throws something other than an Error still says what it was", async () => {
    const loop: any = { status: 503 };
    loop.self = loop;
    const bare = Object.assign(Object.create(null), { code: 7 });
    const thrown = { text: "no stock", plain: { message: "declined" }, bare, loop, nothing: undefined };
    const { open } = await shop({ act: (to) => Promise.reject(thrown[to]) });
    const { result } = await runScript(await open(settings), sendTo(...Object.keys(thrown)));
    expect(result).toEqual(
      [": no stock", ": declined", ': {"code":7}', "status, self", ": undefined"].map((text) =>
        expect.stringContaining(text),
      ),
    );
  });
});

test("a runnable's tool that never returns fails its task after toolTimeoutMs", async () => {
  const { open, send } = await shop({ act: never });
  const runnable = new StateGraph(MessagesAnnotation)
    .addNode("send", async () => ({ messages: [new AIMessage(await send.invoke({ to: "ann" }))] }))
    .addEdge(START, "send")
    .compile();
  const yard = await open({ runnable, tools: undefined, toolTimeoutMs: 200 });
  const script = `await task({ description: "ann", subagentType: "clerk" }).catch((error) => error.message)`;
  expect((await runScript(yard, script)).result).toContain(
    "The tool send failed: it gave no result in 200 ms",
  );
});

test("by default a script may call a tool for each of 1,000 rows, but not without end", async () => {
  const { open, sent } = await shop();
  const yard = await open();
  const each = await runScript(yard, `await mapRows(({ text }) => tools.send({ to: text }))`, {
    rows: tickets(1000),
  });
  expect(each.result).toEqual({ total: 1000, succeeded: 1000, failed: 0 });
  expect(sent).toHaveLength(1000);
  const endless = `await Promise.all(Array.from({ length: 300 }, () => tools.send({ to: "ann" }))).catch(String)`;
  expect((await runScript(yard, endless)).result).toContain("may make 256 tool calls");
});

describe("a tool that leaves a stray rejection and a stray exception", () => {
  const code = `
import { tool } from "@langchain/core/tools";
import { z } from "zod";
const send = () =>
  new Promise((resolve) => {
    Promise.reject({ message: "stray rejection", apiKey: "secret" });
    setTimeout(() => {
      setImmediate(resolve, "sent");
      throw new Error("stray exception");
    });
  });
config.subagents[0].tools = [tool(send, { name: "send", description: "Sends.", schema: z.object({}).loose() })];`;
  const files = { "s.js": `await task({ description: "ann", subagentType: "clerk" })` };
  const project = () => createProject({ model: sender, config: { subagents: [role("clerk")] }, code, files });

  test("is reported by run, which finishes", async () => {
    const ended = await (await project()).cli("run", "s.js", "--json");
    expect(ended.code).toBe(0);
    expect(ended.json().result).toBe("sent");
    expect(ended.stderr).toMatch(/stray rejection[^]*stray exception/);
    expect(ended.stderr).not.toContain("secret");
  });

  test("is logged by a worker, which goes on", async () => {
    const shared = await project();
    const { said, child } = await shared.worker();
    expect((await shared.cli("run", "s.js", "--json", "--no-worker")).json().result).toBe("sent");
    await said(/"level":"error".*stray rejection[^]*"level":"error".*stray exception/);
    expect(child.exitCode).toBeNull();
  });
});
