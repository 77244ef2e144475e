import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { responseSchemaFor } from "../../src/shared/schema/response-schema.ts";
import { checkSchema } from "../../src/shared/schema/validator.ts";
import { isPlainObjectSchema } from "../../src/shared/schema/wrapper.ts";
import { strictSubsetProblem } from "../support/strict-subset.ts";

const data = process.env.TASKYARD_TEST_DATA;

test.skipIf(!data)(
  "every case of the JSON Schema test suite gets its verdict, in both forms",
  () => {
    const folder = join(data!, "json-schema");
    const files = readdirSync(folder).filter((name) => name.endsWith(".json"));
    const groups = files.flatMap((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
    expect(groups.length).toBeGreaterThan(0);
    for (const { schema, description, tests } of groups) {
      expect(checkSchema(JSON.stringify(schema)), description).toBeUndefined();
      const response = responseSchemaFor(JSON.stringify(schema));
      expect(response.wire.type).toBe("object");
      expect(response.strict ? strictSubsetProblem(response.wire) : undefined, description).toBeUndefined();
      for (const example of tests) {
        const text = JSON.stringify(example.data);
        const wireText = isPlainObjectSchema(schema) ? text : `{"value":${text}}`;
        const expected = example.valid
          ? { ok: true, value: text }
          : { ok: false, problem: expect.any(String) };
        const name = `${description}: ${example.description}`;
        expect.soft(response.readReply(text, "original"), name).toEqual(expected);
        expect.soft(response.readReply(wireText, "wire"), name).toEqual(expected);
      }
    }
  },
  120_000,
);
