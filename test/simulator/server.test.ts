import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { startSimulator } from "../../src/simulator/server.ts";
import { samples } from "../schema/arbitrary-schema.ts";
import { ask, post } from "./ask.ts";

const simulator = await startSimulator();
const { baseUrl } = simulator;
afterAll(() => simulator.close());

const marked = expect.stringMatching(/^\[simulated\]/);
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

test("a request always gets the same marked text, with usage that grows with it and no tool call", async () => {
  const tools = [{ type: "function", function: { name: "refund" } }];
  const send = async (text): Promise<any> =>
    (await post(baseUrl, { tools, messages: [{ role: "user", content: [{ type: "text", text }] }] })).json();
  const reply = await send("Refund me");
  expect(await send("Refund me")).toEqual(reply);
  expect(reply.choices[0].message).toEqual({ role: "assistant", content: marked });
  expect((await send("word ".repeat(800))).usage.prompt_tokens).toBeGreaterThan(
    reply.usage.prompt_tokens + 900,
  );
});

test("strings are marked wherever the schema allows, and keep to it elsewhere", async () => {
  const schema = object({
    free: { type: "string" },
    short: { type: "string", maxLength: 12 },
    long: { type: "string", minLength: 300 },
    tags: { type: "array", items: { type: "string" }, minItems: 2, maxItems: 2, uniqueItems: true },
    code: { type: "string", pattern: "^[A-Z]{3}-\\d{2}$" },
    link: { type: "string", format: "uri" },
    when: { type: "string", format: "date-time" },
  });
  const answer = await ask(baseUrl, "Hello", schema);
  expect(answer).toMatchObject({ free: marked, short: marked, long: marked, tags: [marked, marked] });
  expect(await ask(baseUrl, "Hello", schema)).toEqual(answer);
});

test.each([
  [true],
  [{ type: "array", minItems: 1 }],
  [object({ link: { type: "string", format: "url" }, name: { type: "string", pattern: "^\\p{L}+$" } })],
  [{ type: "object", additionalProperties: { type: "number" }, minProperties: 1 }],
  [{ type: "array", items: { enum: ["bug", "feature", "unknown"] }, minItems: 3, uniqueItems: true }],
  [object({ name: { type: "string" }, children: { type: "array", items: { $ref: "#" } } })],
  [
    {
      oneOf: [
        object({ a: { const: 1 } }),
        { type: "array", prefixItems: [{ type: "boolean" }], minItems: 1 },
      ],
    },
  ],
  [{ allOf: [object({ a: { type: "integer" } }), object({ b: { type: "number", multipleOf: 0.25 } })] }],
  [Array.from({ length: 9 }).reduce((inner) => object({ inner }), { type: "string" })],
])("the answer fits %j", async (schema) => {
  await expect(ask(baseUrl, "It crashes", schema)).resolves.toBeDefined();
});

test("the answer fits any generated schema", async () => {
  const property = fc.asyncProperty(samples, fc.string(), async ({ schema }, message) => {
    await expect(ask(baseUrl, message, schema)).resolves.toBeDefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([
  ["The checkout page throws an error when I press Pay", "bug"],
  ["Why does the report show the wrong total?", "bug"],
  ["Can you add a Gantt view?", "feature"],
  ["It’d be nice to pin messages", "feature"],
  ["When will my card arrive?", "question"],
  ["Classify as bug, feature, question or unknown:\nHow do I close my account?", "question"],
  ["Good morning", "unknown"],
])("the cue words of %j choose %s", async (message, category) => {
  expect(await ask(baseUrl, message, { enum: ["bug", "feature", "question", "unknown"] })).toBe(category);
});

test("a malformed request, or a schema that nothing fits, gets an error and no answer", async () => {
  expect((await post(baseUrl, { messages: "hello" })).status).toBe(400);
  expect((await fetch(`${baseUrl}/models`)).status).toBe(404);
  await expect(ask(baseUrl, "Hello", false)).rejects.toThrow(/no value that fits/);
});

test("a Zod integer is as small as any other", async () => {
  const schema = z.toJSONSchema(z.object({ any: z.int(), least: z.int().min(1) }));
  const { any, least } = await ask(baseUrl, "How many?", schema);
  expect(any).toBeLessThanOrEqual(10);
  expect(least).toBeLessThan(10_000);
});
