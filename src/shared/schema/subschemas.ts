import type { Json, JsonObject } from "../json.ts";
import { isObject, mapValues } from "./values.ts";

const HOLDS_DATA = new Set(["const", "enum", "default", "examples", "dependentRequired"]);
const HOLDS_NAMED_SCHEMAS = new Set([
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
]);

/** A schema and where it sits in the root schema, as a `$ref` would name it. */
export interface Subschema {
  schema: Json | undefined;
  ref: string;
}

/** Rewrites the direct subschemas. Unknown keywords are included, since a `$ref` may point into one. */
export function mapSubschemas(schema: JsonObject, change: (child: JsonObject) => JsonObject): JsonObject {
  const visit = (child: Json): Json => {
    if (Array.isArray(child)) return child.map(visit);
    return isObject(child) ? change(child) : child;
  };
  return mapValues(schema, (value, keyword) => {
    if (HOLDS_DATA.has(keyword)) return value;
    return HOLDS_NAMED_SCHEMAS.has(keyword) && isObject(value) ? mapValues(value, visit) : visit(value);
  });
}

export function descend(from: Subschema, ...keys: string[]): Subschema {
  let { schema, ref } = from;
  for (const key of keys) {
    schema = schema instanceof Object ? Object.getOwnPropertyDescriptor(schema, key)?.value : undefined;
    ref += `/${encodeURIComponent(key.toWellFormed().replaceAll("~", "~0").replaceAll("/", "~1"))}`;
  }
  return { schema, ref };
}

export function isPointer(ref: Json | undefined): ref is string {
  return typeof ref === "string" && (ref === "#" || ref.startsWith("#/"));
}

export function follow(root: Json, pointer: string): Subschema {
  const keys = pointer.split("/").slice(1);
  const unescaped = keys.map((key) => decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~"));
  return descend({ schema: root, ref: "#" }, ...unescaped);
}

export function requiredNames(schema: JsonObject): Json[] {
  return Array.isArray(schema.required) ? schema.required : [];
}
