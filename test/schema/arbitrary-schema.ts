import * as fc from "fast-check";

/** A schema, a value that it accepts, and that value as a provider in strict mode would write it. */
export interface Sample {
  schema: any;
  value: any;
  strictValue: any;
}

const leaf = (schema, values) => values.map((value) => ({ schema, value, strictValue: value }));
const names = fc.constantFrom("a", "b", "value", "type", "toString", "constructor", "a/b~", "100%", "$ref");

export const samples = fc.letrec<{ sample: Sample }>((tie) => ({
  sample: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      leaf({ type: "string" }, fc.oneof(fc.string(), fc.constantFrom("```json\n1\n```", "<think>a</think>"))),
      leaf({ type: "integer", minimum: 0 }, fc.nat()),
      leaf({ type: "boolean", default: true }, fc.boolean()),
      leaf({ enum: ["x", "y"] }, fc.constantFrom("x", "y")),
    ),
    tie("sample").map(({ schema, value, strictValue }) => ({
      schema: { type: "array", items: schema },
      value: [value],
      strictValue: [strictValue],
    })),
    tie("sample").map((sample) => ({ ...sample, schema: { anyOf: [{ type: "number" }, sample.schema] } })),
    fc
      .uniqueArray(fc.tuple(names, tie("sample"), fc.constantFrom("required", "optional", "absent")), {
        selector: ([name]) => name,
        minLength: 1,
        maxLength: 4,
      })
      .map((fields) => ({
        schema: {
          type: "object",
          properties: Object.fromEntries(fields.map(([name, { schema }]) => [name, schema])),
          required: fields.filter(([, , use]) => use === "required").map(([name]) => name),
        },
        value: Object.fromEntries(
          fields.filter(([, , use]) => use !== "absent").map(([name, { value }]) => [name, value]),
        ),
        strictValue: Object.fromEntries(
          fields.map(([name, { strictValue }, use]) => [name, use === "absent" ? null : strictValue]),
        ),
      })),
  ),
})).sample;
