import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/shared/limits.ts";
import { stripThinking } from "../../src/shared/schema/reply-text.ts";
import { responseSchemaFor } from "../../src/shared/schema/response-schema.ts";
import { strictSubsetProblem } from "../support/strict-subset.ts";
import { samples } from "./arbitrary-schema.ts";

const of = (schema) => responseSchemaFor(JSON.stringify(schema));
const object = (properties, required: string[] = []) => ({ type: "object", properties, required });
const accepted = (value) => ({ ok: true, value: JSON.stringify(value) });
const refused = (cause) => ({ ok: false, problem: expect.stringContaining(cause) });
const string = { type: "string" };
const ticket = object({ category: { enum: ["bug", "question"] }, note: string }, ["category"]);

test("a value outside the enum is refused with its path and the allowed values", () => {
  expect(of(ticket).readReply('{"category":"spam","note":null}', "wire")).toEqual(
    refused('/category must be one of ["bug","question"] (found "spam")'),
  );
});

test.each([
  "```json\nJSON\n```",
  "```JSON```",
  "Here it is:\r\n```json\r\nJSON\r\n```\r\nAnything else?",
  '<think>Maybe\n```json\n{"category":"question"}\n```\n</think>\nJSON',
  "<think>Hmm</think>\n```\nJSON\n```",
  "Hmm.</think>\nJSON",
])("the JSON in %j is read whole", (template) => {
  const value = { category: "bug", note: "```js\nx\n``` <think>y</think>" };
  const reply = template.replace("JSON", JSON.stringify(value));
  expect(of(ticket).readReply(reply, "wire")).toEqual(accepted(value));
});

test.each([
  ["", "not valid JSON"],
  ["<think>1", "not valid JSON"],
  ["```\n1\n```\nor\n```\n2\n```", "more than one"],
  ["[1e999]", "too large"],
])("the reply %j is refused even by a schema that takes anything", (reply, cause) => {
  expect(of(true).readReply(reply, "original")).toEqual(refused(cause));
});

test("nesting is accepted up to the limit and refused past it", () => {
  const read = (depth) => of(true).readReply(`{"value":${"[".repeat(depth)}${"]".repeat(depth)}}`, "wire");
  expect(read(LIMITS.valueDepth).ok).toBe(true);
  for (const depth of [LIMITS.valueDepth + 1, 100_000]) expect(read(depth)).toEqual(refused("levels deep"));
});

test("only a leading reasoning block is stripped from text", () => {
  expect(stripThinking("\n<think>a</think>\nUse <think>b</think>.")).toBe("Use <think>b</think>.");
});

const cat = object({ lives: { type: "integer" } });
test.each([
  ["a string root", string, { value: "a" }, "a"],
  ["an array root", { type: "array", items: string, uniqueItems: true }, { value: ["a"] }, ["a"]],
  ["an optional property", ticket, { category: "bug", note: null }, { category: "bug" }],
  [
    "an optional property that may be null",
    object({ a: { type: ["string", "null"] } }),
    { a: null },
    { a: null },
  ],
  [
    "formats and unknown keywords",
    object({ a: { ...string, format: "uri", "x-ui": 1 } }),
    { a: "a:b" },
    { a: "a:b" },
  ],
  [
    "$defs",
    { type: "array", items: { $ref: "#/$defs/cat" }, $defs: { cat } },
    { value: [{ lives: null }] },
    [{}],
  ],
  ["a recursive wrapped root", { type: "array", items: { $ref: "#" } }, { value: [[[]]] }, [[[]]]],
  ["a recursive object", object({ next: { $ref: "#" } }), { next: { next: null } }, { next: {} }],
  ["a union of objects", { anyOf: [cat, object({ name: string })] }, { value: { name: null } }, {}],
])("%s works in the strict subset", (_, schema, reply, value) => {
  const response = of(schema);
  expect([response.strict, strictSubsetProblem(response.wire)]).toEqual([true, undefined]);
  expect(of(response.wire).check(reply).ok).toBe(true);
  expect(response.readReply(JSON.stringify(reply), "wire")).toEqual(accepted(value));
});

test.each([
  [{ type: "object" }],
  [{ type: "object", additionalProperties: string }],
  [object({ a: { allOf: [string] } })],
  [object({ a: string }, ["b"])],
  [object({ a: { enum: Array.from({ length: 1001 }, (_, index) => index) } })],
  [Array.from({ length: 11 }).reduce((inner) => object({ inner }), string)],
])("a schema that the subset can't express is sent as it is, non-strict (%#)", (schema) => {
  expect(strictSubsetProblem(schema)).toBeDefined();
  expect(of(schema)).toMatchObject({ strict: false, wire: schema });
});

test.each([[{}], [{ $id: "urn:example:tree" }]])("references survive non-strict wrapping with %j", (id) => {
  const items = { oneOf: [{ $ref: "#" }, { $ref: "#/$defs/string" }] };
  const wire = of(of({ ...id, type: "array", items, $defs: { string } }).wire);
  expect([wire.check({ value: ["a", ["b"]] }).ok, wire.check({ value: [[1]] }).ok]).toEqual([true, false]);
});

test("a bare answer is accepted unless it could be a wrapper", () => {
  expect(of({ type: "array", items: string }).readReply('["a"]', "wire")).toEqual(accepted(["a"]));
  expect(of({ minimum: 3 }).readReply('{"value":1}', "wire").ok).toBe(false);
  expect(of({}).readReply('{"value":1,"unit":"m"}', "wire")).toEqual(refused("no other"));
});

test("nothing is coerced, defaulted or dropped", () => {
  const response = of(object({ count: { type: "integer", default: 1 }, note: string }));
  expect(response.readReply('{"count":"1"}', "wire").ok).toBe(false);
  expect(response.readReply('{"note":null}', "original").ok).toBe(false);
  expect(response.readReply('{"__proto__":{"a":1},"extra":null,"note":null}', "wire")).toEqual({
    ok: true,
    value: '{"__proto__":{"a":1},"extra":null}',
  });
});

test("any answer written to the strict form reads back as the value that was meant", async () => {
  const property = fc.property(samples, ({ schema, value, strictValue }) => {
    const response = of(schema);
    const reply = schema.type === "object" ? strictValue : { value: strictValue };
    expect([response.strict, strictSubsetProblem(response.wire)]).toEqual([true, undefined]);
    expect(of(response.wire).check(reply).ok).toBe(true);
    expect(response.readReply(JSON.stringify(reply), "wire")).toEqual(accepted(value));
    expect(response.readReply(`\`\`\`json\n${JSON.stringify(value)}\n\`\`\``, "original")).toEqual(
      accepted(value),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
}, 60_000);
