import { expect, test } from "vitest";
import { LIMITS } from "../../src/shared/limits.ts";
import { responseSchemaFor } from "../../src/shared/schema/response-schema.ts";
import { checkSchema } from "../../src/shared/schema/validator.ts";

const accepts = (schema, value) => responseSchemaFor(JSON.stringify(schema)).check(value).ok;

test.each([
  ['{"properties":{"a":{"type":"strng"}}}', /\/properties\/a\/type must be one of .*"string".*found "strng"/],
  ['{"required":"a"}', /\/required must be array/],
  ['"string"', /must be a JSON Schema object/],
  ["{", /can't be used/],
  ['{"pattern":"("}', /Invalid regular expression: \/\(\//],
  ['{"$ref":"#/$defs/gone"}', /\$ref to "#\/\$defs\/gone"/],
  ['{"$ref":"urn:example:elsewhere"}', /Nothing is fetched/],
  ['{"$ref":"#"}', /leads back to itself/],
])("the schema %s is refused with its cause", (schemaText, cause) => {
  expect(checkSchema(schemaText)).toMatch(cause);
});

test("a schema past the limits of size or depth is refused", () => {
  expect(checkSchema(JSON.stringify({ title: "x".repeat(LIMITS.schemaChars) }))).toMatch(/the limit is/);
  expect(checkSchema(`${'{"not":'.repeat(20_000)}{}${"}".repeat(20_000)}`)).toMatch(/more than 64 levels/);
});

test.each([
  [
    "draft-07 tuples",
    { $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] },
    ["a"],
    [1],
  ],
  ["2019-09", { $schema: "https://json-schema.org/draft/2019-09/schema", items: [{ const: 1 }] }, [1], [2]],
  ["unknown keywords and formats", { type: "string", format: "colour", id: "x", "x-ui": {} }, "red", 1],
  ["known formats", { format: "date" }, "2024-02-29", "2023-02-29"],
  ["$async", { $async: true, items: { $async: true, type: "string" } }, ["a"], [1]],
  ["nullable", { type: "string", nullable: true }, null, 1],
  ["decimal steps", { multipleOf: 0.01 }, 19.99, 19.995],
  ["a constructor key", { const: { constructor: {} } }, { constructor: {} }, { constructor: [] }],
  ["inherited names", { required: ["toString"] }, { toString: 1 }, {}],
  [
    "repeated objects",
    { uniqueItems: true },
    [{ a: 1 }, { a: 2 }],
    [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
    ],
  ],
  ["lookahead", { pattern: "^(?=.*\\d)(?!x).{3,}$" }, "ab1", "xb1"],
  ["needless escapes", { pattern: "^\\d\\-\\_$" }, "1-_", "1-a"],
  ["JavaScript's spaces", { pattern: "^\\S+$" }, "ab", "a\u00a0b"],
  ["nested repetition", { pattern: "^(a+)+$" }, "aaa", `${"a".repeat(5000)}!`],
])("validation is right about %s", (_, schema, good, bad) => {
  expect(checkSchema(JSON.stringify(schema))).toBeUndefined();
  expect([accepts(schema, good), accepts(schema, bad)]).toEqual([true, false]);
});

test("two schemas with one $id keep their own rules", () => {
  expect(accepts({ $id: "urn:example:a", type: "string" }, "a")).toBe(true);
  expect(accepts({ $id: "urn:example:a", type: "number" }, "a")).toBe(false);
});

test("a lookahead that backtracks for ever is stopped, and the schema still works", () => {
  const response = responseSchemaFor('{"pattern":"^(?=a)(a+)+$"}');
  expect(response.check(`${"a".repeat(80)}!`)).toEqual({
    ok: false,
    problem: expect.stringContaining("timed out"),
  });
  expect(response.check("aa").ok).toBe(true);
}, 60_000);
