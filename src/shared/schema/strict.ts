import { getOrInsert } from "../get-or-insert.ts";
import type { Json, JsonObject } from "../json.ts";
import { needsEscape, rulesToNotes } from "./noted-rules.ts";
import { descend, follow, isPointer, requiredNames, type Subschema } from "./subschemas.ts";
import type { Validator } from "./validator.ts";
import { isObject, mapValues } from "./values.ts";
import { wrapperFor } from "./wrapper.ts";

const words = (text: string): string[] => text.split(/\s+/);

const COPIED = words(`enum const pattern format minLength maxLength minItems maxItems
  minimum maximum exclusiveMinimum exclusiveMaximum multipleOf`);
const SHAPING = [
  ...COPIED,
  ...words("type properties required additionalProperties items uniqueItems anyOf $ref"),
];
const UNSUPPORTED =
  words(`allOf oneOf not if dependencies dependentRequired dependentSchemas patternProperties
  propertyNames minProperties maxProperties unevaluatedProperties unevaluatedItems prefixItems contains
  $dynamicRef $recursiveRef`);
const MAX = {
  levels: 10,
  properties: 5000,
  enumValues: 1000,
  longEnum: 250,
  longEnumChars: 15_000,
  chars: 120_000,
};

/** How one provider's strict mode differs from OpenAI's. */
export interface Subset {
  /** Keywords that it refuses or ignores. They are said in the description instead. */
  noted?: string[];
  /** So is any bound above this on the length of a text or a list. */
  maxRepeats?: number;
  /** How many properties may stay optional. The rest become required but nullable. */
  maxOptional?: number;
  maxUnions?: number;
  /** It refuses recursion, so each `$ref` is replaced by its target. */
  inlinesReferences?: boolean;
  /** It takes no schema outside the subset, not even as a hint. */
  strictOnly?: boolean;
  /** The model may change the capitals of a choice. */
  enumCaseDrifts?: boolean;
}

class OutsideSubset extends Error {}

function need(condition: unknown): asserts condition {
  if (!condition) throw new OutsideSubset();
}

/**
 * The schema in the providers' strict subset: objects closed, and optional properties required but
 * nullable. Undefined where the subset can't say what the schema means.
 */
export function strictForm(validator: Validator, wrapped: boolean, subset: Subset): JsonObject | undefined {
  try {
    return new StrictAdapter(validator, wrapped, subset).adaptRoot();
  } catch (error) {
    // A loop of references that are replaced by their targets may overflow the stack.
    if (error instanceof OutsideSubset || error instanceof RangeError) return undefined;
    throw error;
  }
}

class StrictAdapter {
  readonly #validator: Validator;
  readonly #wrapped: boolean;
  readonly #subset: Subset;
  readonly #referenced = new Map<string, { name: string; target: Subschema }>();
  #properties = 0;
  #enumValues = 0;
  #optional = 0;
  #unions = 0;

  constructor(validator: Validator, wrapped: boolean, subset: Subset) {
    this.#subset = subset;
    this.#validator = validator;
    this.#wrapped = wrapped;
  }

  adaptRoot(): JsonObject {
    const root = this.#adapt({ schema: this.#validator.schema, ref: "#" }, this.#wrapped ? 2 : 1);
    const wire = this.#wrapped ? wrapperFor(root) : root;
    // Adapting one definition may add another, which the iterator then reaches.
    const definitions = this.#referenced
      .values()
      .map(({ name, target }) => [name, this.#adapt(target, 2)] as const);
    if (this.#referenced.size > 0) wire.$defs = Object.fromEntries(definitions);
    need(this.#enumValues <= MAX.enumValues);
    need(JSON.stringify(wire).length <= MAX.chars);
    return wire;
  }

  #adapt(at: Subschema, level: number): JsonObject {
    const { schema } = at;
    need(isObject(schema) && !UNSUPPORTED.some((keyword) => keyword in schema));
    need(at.ref === "#" || !("$id" in schema));
    const shaping = SHAPING.filter((keyword) => keyword in schema);
    if ("$ref" in schema) {
      need(shaping.length === 1 && isPointer(schema.$ref));
      if (this.#subset.inlinesReferences) {
        const target = this.#adapt(follow(this.#validator.schema, schema.$ref), level);
        const descriptions = [schema.description, target.description].filter(
          (text) => typeof text === "string",
        );
        return descriptions.length > 0 ? { ...target, description: descriptions.join("\n") } : target;
      }
      const reference = { $ref: this.#refer(schema.$ref) };
      // The subset allows nothing beside a `$ref`.
      return schema.description ? { anyOf: [reference], description: schema.description } : reference;
    }
    if (!Array.isArray(schema.anyOf)) return this.#adaptTyped(at, schema, level);
    need(shaping.length === 1);
    this.#countUnion();
    const anyOf = schema.anyOf.map((_, index) => this.#adapt(descend(at, "anyOf", `${index}`), level));
    return { anyOf, ...pick(schema, ["title", "description"]) };
  }

  #adaptTyped(at: Subschema, schema: JsonObject, level: number): JsonObject {
    const types = this.#typesOf(schema);
    if (types.length > 1) this.#countUnion();
    const kept = pick(schema, ["title", "description", "uniqueItems", ...COPIED]);
    const rules = rulesToNotes(kept, this.#subset);
    const adapted: JsonObject = {
      type: types.length > 1 ? types : (types[0] ?? null),
      ...rules,
    };
    if (types.includes("array")) {
      need(level <= MAX.levels);
      adapted.items = this.#adapt(descend(at, "items"), level + 1);
    }
    return types.includes("object") ? { ...adapted, ...this.#closeObject(at, schema, level) } : adapted;
  }

  #typesOf(schema: JsonObject): Json[] {
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) {
      need(values.length > 0 && !values.some((value) => value instanceof Object));
      need(values.length <= MAX.longEnum || JSON.stringify(values).length <= MAX.longEnumChars);
      this.#enumValues += values.length;
      if (!schema.type) return [...new Set(values.map((value) => (value === null ? "null" : typeof value)))];
    }
    need(schema.type);
    return [...new Set([schema.type, schema.nullable === true ? "null" : []].flat())];
  }

  #closeObject(at: Subschema, schema: JsonObject, level: number): JsonObject {
    const declared = isObject(schema.properties) ? schema.properties : {};
    const names = Object.keys(declared);
    const required = new Set(requiredNames(schema));
    const isFreeForm =
      "additionalProperties" in schema ? schema.additionalProperties !== false : names.length === 0;
    need(!isFreeForm && level <= MAX.levels && required.isSubsetOf(new Set(names)));
    this.#properties += names.length;
    need(this.#properties < MAX.properties && !names.some(needsEscape));
    const optional = new Set<string>();
    const properties = mapValues(declared, (_, name) => {
      const property = descend(at, "properties", name);
      const adapted = this.#adapt(property, level + 1);
      if (required.has(name)) return adapted;
      if (++this.#optional <= (this.#subset.maxOptional ?? 0)) optional.add(name);
      if (optional.has(name) || this.#validator.accepts(property.ref, null)) return adapted;
      this.#countUnion();
      return { anyOf: [adapted, { type: "null" }] };
    });
    return { properties, required: names.filter((name) => !optional.has(name)), additionalProperties: false };
  }

  #countUnion(): void {
    need(++this.#unions <= (this.#subset.maxUnions ?? Infinity));
  }

  #refer(pointer: string): string {
    const target = follow(this.#validator.schema, pointer);
    if (target.ref === "#" && !this.#wrapped) return "#";
    const readable = target.ref.replace(/^.*\//, "").replaceAll(/\W/g, "") || "root";
    const { name } = getOrInsert(this.#referenced, target.ref, () => ({
      name: `${readable}_${this.#referenced.size}`,
      target,
    }));
    return `#/$defs/${name}`;
  }
}

function pick(schema: JsonObject, keywords: string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}
