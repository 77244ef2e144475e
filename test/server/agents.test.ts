import { tool } from "@langchain/core/tools";
import { expect, test } from "vitest";
import { z } from "zod";
import { clerk, task } from "../approvals/desk.ts";
import { askProject, script } from "../ask/scripted-agent.ts";
import { createProject, ECHO_ROWS, role, tickets } from "../support/project.ts";
import { serveHere } from "./serve.ts";

test("a request is answered by the main agent, whose script can be read afterwards", async () => {
  const { api, get } = await serveHere(await askProject({ go: [script(ECHO_ROWS), "All done."] }));
  const { body } = await api("POST", "/api/runs?wait=60", { id: "run", request: "go", rows: tickets(1) });
  expect(body).toMatchObject({ result: "All done.", results: [{ result: "re: ticket 0" }] });
  expect(await get("/api/runs/run/scripts")).toMatchObject({ request: "go", scripts: [{ code: ECHO_ROWS }] });
});

test("held calls are listed and decided, and the server then goes on with the run", async () => {
  const project = await createProject({ model: clerk });
  const refunded: number[] = [];
  const refund = tool(({ order }) => `refund ${refunded.push(order)} done`, {
    name: "refund",
    description: "Refunds an order.",
    schema: z.object({ order: z.number() }),
  });
  const subagents = [role("clerk", { tools: [refund], interruptOn: { refund: true } })];
  const { api, get, untilStatus } = await serveHere(
    project,
    {},
    { config: { ...project.config, subagents } },
  );

  const body = { id: "t:1", script: `await Promise.all([${task("refund:1")}, ${task("refund:2")}])` };
  expect((await api("POST", "/api/runs?wait=60", body)).body).toMatchObject({ reason: "approval" });
  expect((await get("/api/runs/t:1/tasks")).tasks).toMatchObject([{ held: true }, { held: true }]);
  const held = await get("/api/approvals?run=t:1");
  const decide = async (order: number, verb: string, decision?: object) => {
    const { id } = held.find(({ args }) => args.order === order);
    return (await api("POST", `/api/approvals/${encodeURIComponent(id)}/${verb}`, decision)).status;
  };

  expect(await decide(1, "approve", { args: { order: "x" } })).toBe(400);
  expect(await decide(1, "approve", { args: { order: 7 } })).toBe(204);
  expect([404, 409]).toContain(await decide(1, "reject"));
  expect(await decide(2, "reject", { message: "Too late." })).toBe(204);
  await untilStatus("t:1", "completed");
  expect(refunded).toEqual([7]);
  expect((await get("/api/runs/t:1")).result[1]).toContain("Too late.");
});

test("a workspace is given as its files' text", async () => {
  const project = await createProject({
    model: ({ messages }) =>
      messages.find((message) => message.role === "tool")?.content ?? {
        toolCalls: [{ name: "grep", args: { pattern: "secret" } }],
      },
  });
  const { api } = await serveHere(project);
  const body = { script: `await ${task("look", "echo")}`, workspace: { "notes.txt": "the secret is 42" } };
  expect((await api("POST", "/api/runs?wait=60", body)).body.result).toContain("the secret is 42");
});
