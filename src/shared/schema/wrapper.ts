import type { Json, JsonObject } from "../json.ts";
import { isPointer, mapSubschemas } from "./subschemas.ts";
import { isObject } from "./values.ts";

/** Providers want a plain object at the root, so any other answer travels in this property. */
export const WRAPPER_KEY = "value";

const REFUSED_AT_ROOT = ["anyOf", "oneOf", "allOf", "not", "enum", "const", "$ref", "nullable"];
const STAYS_AT_ROOT = new Set(["$schema", "$defs", "definitions"]);
const INTO_DEFINITIONS = /^#\/(\$defs|%24defs|definitions)\//;

export function isPlainObjectSchema(schema: Json): schema is JsonObject {
  return (
    isObject(schema) && schema.type === "object" && !REFUSED_AT_ROOT.some((keyword) => keyword in schema)
  );
}

export function wrapperFor(schema: Json): JsonObject {
  return {
    type: "object",
    properties: { [WRAPPER_KEY]: schema },
    required: [WRAPPER_KEY],
    additionalProperties: false,
  };
}

/** Wraps a schema so that each of its references still leads to the same place. */
export function wrapWithReferences(schema: JsonObject | boolean): JsonObject {
  if (!isObject(schema)) return wrapperFor(schema ? {} : { not: {} });
  if (isResource(schema))
    return { ...(schema.$schema && { $schema: schema.$schema }), ...wrapperFor(schema) };
  const entries = Object.entries(repoint(schema));
  return {
    ...wrapperFor(Object.fromEntries(entries.filter(([keyword]) => !STAYS_AT_ROOT.has(keyword)))),
    ...Object.fromEntries(entries.filter(([keyword]) => STAYS_AT_ROOT.has(keyword))),
  };
}

/** References inside a schema with its own `$id` are relative to it, wherever it is put. */
function isResource(schema: JsonObject): boolean {
  return typeof schema.$id === "string" && /^[^#]/.test(schema.$id);
}

function repoint(original: JsonObject): JsonObject {
  if (isResource(original)) return original;
  const schema = mapSubschemas(original, repoint);
  for (const keyword of ["$ref", "$dynamicRef", "$recursiveRef"]) {
    const ref = schema[keyword];
    if (!isPointer(ref) || INTO_DEFINITIONS.test(ref)) continue;
    delete schema[keyword];
    schema.$ref = `#/properties/${WRAPPER_KEY}${ref.slice(1)}`;
  }
  return schema;
}
