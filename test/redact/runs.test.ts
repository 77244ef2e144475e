import { ChatAnthropic } from "@langchain/anthropic";
import { tool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import * as fc from "fast-check";
import { createMiddleware } from "langchain";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { redactRulesOfAll } from "../../src/shared/config/redact.ts";
import { resolveConfig } from "../../src/shared/config/resolve.ts";
import { roleServing } from "../../src/worker/capability.ts";
import { needsOf } from "../../src/shared/store/fleet/queues.ts";
import { askProject, script } from "../ask/scripted-agent.ts";
import { httpError, inTurn, isProbe, rig, rigAt, simulatedProvider } from "../gateway/subagent-rig.ts";
import { createProject, role, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { ALL, filler, PLACEHOLDER, secret, sentBy } from "./secrets.ts";

const redact = redactRulesOfAll({ redact: ALL as any, subagents: [] });
const pinned = { redact, routing: "r" };
const ANN = "ann@example.com";
const placeholderIn = (text: string) => text.match(PLACEHOLDER)![0];
const lookUp = (find: (text: string) => unknown) =>
  tool(({ text }) => find(text), { name: "look_up", schema: z.object({ text: z.string() }) });
const callWith = (text: string) => ({ toolCalls: [{ name: "look_up", args: { text } }] });
const idle = [createMiddleware({ name: "idle", beforeModel: () => {} })];
const ownModel = { kind: "own", name: "own", digest: "own" };

const WAYS: Record<string, (baseUrl: string) => any> = {
  "Chat Completions": () => ({}),
  Responses: () => ({ model: { api: "responses" } }),
  "Anthropic's Messages": () => ({ model: { api: "anthropic" } }),
  "a graph": () => ({ role: { middleware: idle } }),
  ChatOpenAI: (baseURL) => ({
    pinned: { model: ownModel },
    role: { chatModel: new ChatOpenAI({ model: "m", apiKey: "k", configuration: { baseURL } }) },
  }),
  "ChatAnthropic in a graph": (url) => ({
    pinned: { model: ownModel },
    role: {
      middleware: idle,
      chatModel: new ChatAnthropic({
        model: "claude-haiku-4-5",
        apiKey: "k",
        anthropicApiUrl: url.slice(0, -3),
      }),
    },
  }),
};

test.each(Object.keys(WAYS))(
  "through %s, no value is sent, and tools and answers get each back",
  async (way) => {
    const provider = await simulatedProvider((request) => {
      const [found] = toolResults(request);
      return found
        ? { json: { ticket: request.user, found: JSON.parse(found).note } }
        : callWith(request.user);
    });
    const tooling = { given: "", note: "" };
    const tools = [lookUp((text) => ((tooling.given = text), JSON.stringify({ note: tooling.note })))];
    const settings = WAYS[way](provider.baseUrl);
    const { run } = rigAt(provider.baseUrl, {
      ...settings,
      pinned: { ...pinned, ...settings.pinned, systemPrompt: "Hard cases go to lead@example.com." },
      role: { ...settings.role, tools },
    });
    const schema = z.toJSONSchema(z.object({ ticket: z.string(), found: z.string() }));
    const textOf = (parts) => `Hello ${parts.flat().join("")}`;
    const parts = fc.array(fc.tuple(secret, filler), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(parts, parts, async (inTicket, inTool) => {
      provider.requests.length = 0;
      const ticket = textOf(inTicket);
      const found = (tooling.note = textOf([inTicket[0], ...inTool]));
      expect(JSON.parse((await run(ticket, schema)).value)).toEqual({ ticket, found });
      expect(tooling.given).toBe(ticket);
      for (const [value] of [...inTicket, ...inTool, ["lead@example.com"]])
        expect(sentBy(provider)).not.toContain(value);
      const [first, second] = provider.requests;
      expect(second.user).toBe(first.user);
      expect(placeholderIn(toolResults(second)[0])).toBe(placeholderIn(first.user));
    });
    await fc.assert(property, { seed: 16, numRuns: 10 });
  },
);

test("an answer is validated with its values back, and the schema hides them and forbids no placeholder", async () => {
  const schema = {
    type: "object",
    properties: {
      from: { type: "string", format: "email" },
      account: { type: "string", pattern: "^ACC-\\d+$" },
      owner: { enum: ["bo@example.com", "cy@example.com"] },
    },
    required: ["from", "account", "owner"],
  };
  const { run, provider } = await rig(
    ({ user, schema: { properties }, index }) => {
      const [from, account] = user.split(" ");
      return { json: { from, account: index === 0 ? from : account, owner: properties.owner.enum[1] } };
    },
    { pinned },
  );
  const { value } = await run(`${ANN} ACC-7`, schema);
  expect(JSON.parse(value)).toEqual({ from: ANN, account: "ACC-7", owner: "cy@example.com" });
  expect(provider.requests).toHaveLength(2);
  expect(sentBy(provider)).not.toMatch(/@example|ACC-7/);
  expect(Object.keys(provider.requests[0].schema.properties.from)).toEqual(["type", "description"]);
});

test("a summary of a long loop, and a probe after an error, hold no value", async () => {
  const { run, provider } = await rig(
    (request) => {
      if (request.index === 0) return httpError(500, "oops");
      if (isProbe(request)) return "OK";
      if (request.system.startsWith("Summarise")) return `Found ${request.user.match(PLACEHOLDER)!.at(-1)}`;
      if (request.user.includes("A summary")) return request.user.split("Found ")[1];
      return toolResults(request).length > 0 ? httpError(400, "context_length_exceeded") : callWith("x");
    },
    { pinned, role: { tools: [lookUp(() => "bo@example.com")] } },
  );
  expect((await run(ANN)).value).toBe('"bo@example.com"');
  expect(provider.requests.some(isProbe)).toBe(true);
  expect(sentBy(provider)).not.toContain("@example");
});

test.each(["Anthropic's Messages", "ChatAnthropic in a graph"])(
  "%s gets its signed reasoning back untouched",
  async (way) => {
    const thinking = {
      type: "thinking",
      thinking: "[EMAIL_1], as in x@example.org",
      signature: "a/415-555-0132",
    };
    const content = [thinking, { type: "tool_use", id: "t", name: "look_up", input: { text: "[EMAIL_1]" } }];
    const body = { id: "m", type: "message", role: "assistant", content, stop_reason: "tool_use", usage: {} };
    const provider = await simulatedProvider(inTurn({ status: 200, body }, "done"));
    const settings = WAYS[way](provider.baseUrl);
    const own = { ...settings.role, tools: [lookUp((text) => text)] };
    await rigAt(provider.baseUrl, { ...settings, pinned: { ...pinned, ...settings.pinned }, role: own }).run(
      ANN,
    );
    expect(provider.requests[1].body.messages[1].content).toEqual(content);
  },
);

test("a person approves the real value, and the task keeps its placeholders after the checkpoint", async () => {
  const calls: string[] = [];
  const project = await createProject({
    model: (request) => {
      const results = toolResults(request);
      return results.length < 2 ? callWith(results[0] ?? request.user) : results.join(" ");
    },
  });
  const tools = [
    lookUp((text) => (calls.push(text), calls.length === 1 ? "90817263, Account: 90817263" : ANN)),
  ];
  const subagents = [role("echo", { tools, interruptOn: { look_up: true }, redact: [/(?<=Account: )\d+/] })];
  const open = () => project.open({ config: { ...project.config, redact: ["email"], subagents } });
  const yard = await open();
  const { id } = await runScript(yard, `await task({ description: "${ANN}", subagentType: "echo" })`);
  const approveAndResume = async () => {
    const [{ id: approvalId, args }] = await yard.approvals();
    await yard.approve(approvalId);
    return { args, ...(await (await yard.resume(id)).wait()) };
  };
  expect((await approveAndResume()).args).toEqual({ text: ANN });
  expect((await approveAndResume()).result).toBe(`90817263, Account: 90817263 ${ANN}`);
  expect(calls).toEqual([ANN, "90817263, Account: 90817263"]);
  expect(sentBy(project.provider)).not.toMatch(/@example|90817263/);
  expect(toolResults(project.provider.requests[2])).toEqual([
    "[REDACTED_1], Account: [REDACTED_1]",
    "[EMAIL_1]",
  ]);
});

test("the main agent sees no value of any role's rules, and its scripts, answers and threads get them back", async () => {
  const project = await askProject(
    {
      "Find [EMAIL_1]": [script(`(await readRows()).filter((row) => row.from === "[EMAIL_1]")[0].text`)],
      Again: [({ messages }) => toolResults({ messages } as any)[0].split("\n")[0]],
    },
    { config: { redact: ["email"], subagents: [role("echo", { redact: ["phone"] })] } },
  );
  const yard = await project.open();
  const rows = [{ from: ANN, text: "Call\n415-555-0132" }];
  const first = await (await yard.start({ request: `Find ${ANN}`, rows, sample: 1, thread: "t" })).wait();
  expect(first.result).toContain("415-555-0132");
  const second = await (await yard.start({ request: "Again", thread: "t" })).wait();
  expect(second.status).toBe("completed");
  expect(project.mainRequests().at(-1)!.user).toBe("Find [EMAIL_1]");
  expect(sentBy(project.provider)).not.toMatch(/@example|555/);
});

describe("what can't be redacted", () => {
  const allowing = (name: string) => ({ ...pinned, redact: { ...redact, allowed: [name] } });

  test("such as an image from a tool, isn't sent unless it is allowed", async () => {
    const tools = [lookUp(() => [{ type: "image", mimeType: "image/png", data: "AQID" }])];
    const refused = await rig(inTurn(callWith("x"), "seen"), { pinned, role: { tools } });
    expect(await refused.run()).toMatchObject({
      code: "invalid_attachment",
      message: expect.stringContaining("allowUnredacted"),
    });
    expect(sentBy(refused.provider)).not.toContain("AQID");
    const allowed = await rig(inTurn(callWith("x"), "seen"), {
      pinned: allowing("attachments"),
      role: { tools },
    });
    expect(await allowed.run()).toMatchObject({ ok: true });
    expect(sentBy(allowed.provider)).toContain("AQID");
  });

  test("such as a tool's own request to a model, likewise", async () => {
    const other = await simulatedProvider(() => "fine");
    const model = new ChatOpenAI({ model: "m", apiKey: "k", configuration: { baseURL: other.baseUrl } });
    const tools = [lookUp(async (text) => (await model.invoke(text)).text)];
    const runWith = async (settings) =>
      (await rig(inTurn(callWith("[EMAIL_1]"), "done"), { pinned: settings, role: { tools } })).run(ANN);
    expect((await runWith(pinned)).message).toContain('add "ownModels" to allowUnredacted');
    expect(other.requests).toEqual([]);
    expect(await runWith(allowing("ownModels"))).toMatchObject({ ok: true });
  });
});

describe("the config", () => {
  const resolve = (top: object, ...subagents: object[]) =>
    resolveConfig({ model: "gpt-5", subagents, ...top }, "config", {});

  test("refuses a runnable unless it is allowed, and a kind that it doesn't know", async () => {
    const graph = role("a", { runnable: { invoke() {} } });
    await expect(resolve({ redact: ["email"] }, graph)).rejects.toThrow(/subagents\[0].*allowUnredacted/);
    await resolve({ redact: ["email"] }, { ...graph, allowUnredacted: ["runnable"] });
    await expect(resolve({ redact: ["name"] })).rejects.toThrow(
      /redact\[0]: expected "email", .* or a RegExp/,
    );
    await expect(resolve({}, role("a", { redact: "email" }))).rejects.toThrow(
      /redact: expected false, or a list/,
    );
  });

  test("adds a role's rules to its own, unless the role turns them off", async () => {
    const { roles } = await resolve(
      { redact: ["card"] },
      role("a", { redact: [/x/gi] }),
      role("b", { redact: false }),
    );
    expect(roles.get("a")!.pinned.redact).toMatchObject({
      kinds: ["card"],
      patterns: [{ source: "x", flags: "i" }],
    });
    expect(roles.get("b")!.pinned.redact).toBeUndefined();
  });

  test("keeps a run's tasks from a worker whose rules differ", async () => {
    const needs = needsOf(
      (await resolve({ redact: ["email", /a/] }, role("a"))).roles.get("a")!.pinned,
      false,
    );
    const serves = async (rules) =>
      roleServing(needs, await resolve({ redact: rules }, role("a"))) !== undefined;
    const rules = [[/a/, "email"], ["email", /a/i], ["email"], undefined];
    expect(await Promise.all(rules.map(serves))).toEqual([true, false, false, false]);
  });
});

test("a dry run answers a schema whose patterns were kept from the model, and refuses a task's attachment", async () => {
  const project = await createProject({ config: { redact: ["email"] } });
  const schema = {
    type: "object",
    properties: { to: { type: "string", format: "email" } },
    required: ["to"],
  };
  const ask = (more: object) =>
    `task(${JSON.stringify({ description: ANN, subagentType: "echo", ...more })})`;
  const attachments = [{ url: "https://example.com/a.png" }];
  const code = `[await ${ask({ responseSchema: schema })}, await ${ask({ attachments })}.catch(({ code }) => code)]`;
  const { result } = await runScript(await project.open(), code, { simulate: true });
  expect(result).toEqual([{ to: expect.stringContaining("@") }, "invalid_attachment"]);
});
