import { createRequire } from "node:module";
import type { Ajv, Options, ValidateFunction } from "ajv";
import type { FormatsPlugin } from "ajv-formats";
import { getOrInsert } from "../get-or-insert.ts";
import type { Json, JsonObject } from "../json.ts";
import { EXACT_KEYWORDS } from "./keywords.ts";
import { compilePattern } from "./pattern.ts";
import { mapSubschemas } from "./subschemas.ts";
import { isObject } from "./values.ts";

// ajv is loaded on first use, so that a command which meets no schema doesn't wait for it.
const require = createRequire(import.meta.url);

const DRAFTS = {
  "draft-07": { module: "ajv", id: "http://json-schema.org/draft-07/schema" },
  "2019-09": { module: "ajv/dist/2019.js", id: "https://json-schema.org/draft/2019-09/schema" },
  "2020-12": { module: "ajv/dist/2020.js", id: "https://json-schema.org/draft/2020-12/schema" },
};
export type Draft = keyof typeof DRAFTS;

export function draftOf(schema: Json): Draft {
  const id = isObject(schema) && typeof schema.$schema === "string" ? schema.$schema : "";
  if (/draft-0[467]/.test(id)) return "draft-07";
  return id.includes("2019-09") ? "2019-09" : "2020-12";
}

function newAjv(draft: Draft, options: Options): Ajv {
  const DraftAjv: typeof Ajv = require(DRAFTS[draft].module);
  return new DraftAjv({ strict: false, logger: false, verbose: true, validateSchema: false, ...options });
}

const metaValidators = new Map<Draft, ValidateFunction>();

/** Validates schemas of a draft. */
export function metaValidator(draft: Draft): ValidateFunction {
  return getOrInsert(metaValidators, draft, () =>
    newAjv(draft, { code: { optimize: false } }).compile({ $ref: DRAFTS[draft].id }),
  );
}

const ROOT_KEY = "taskyard:response";

/**
 * Gives the validator of any part of `schema` by its `$ref`. Each schema has an ajv of its own, so
 * that `$id`s never clash and all that was compiled for it is freed with it.
 */
export function compileParts(
  schema: JsonObject | boolean,
  allErrors: boolean,
): (ref: string) => ValidateFunction {
  const regExp = Object.assign((source: string) => compilePattern(source), { code: "compilePattern" });
  const ajv = newAjv(draftOf(schema), { allErrors, ownProperties: true, code: { regExp, optimize: false } });
  const addFormats: FormatsPlugin = require("ajv-formats");
  addFormats(ajv, { keywords: false });
  ajv.removeKeyword("id");
  for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  ajv.addSchema(isObject(schema) ? withoutQuirks(schema) : schema, ROOT_KEY);
  return (ref) => {
    const validate = ajv.getSchema(ref === "#" ? ROOT_KEY : ROOT_KEY + ref);
    if (!validate) throw new Error(`nothing is at ${ref}`);
    return validate;
  };
}

/** Steers round the places where ajv departs from the standard. */
function withoutQuirks(original: JsonObject): JsonObject {
  const schema = mapSubschemas(original, withoutQuirks);
  // An `$async` validator returns a promise, which would pass for "valid".
  delete schema.$async;
  // OpenAPI's `nullable` is honoured, but ajv throws where it has no effect.
  if (schema.nullable !== true || schema.type === undefined) delete schema.nullable;
  // ajv skips a property of this name.
  const proto =
    isObject(schema.properties) && Object.getOwnPropertyDescriptor(schema.properties, "__proto__");
  if (proto) {
    const others = isObject(schema.patternProperties) ? schema.patternProperties : {};
    schema.patternProperties = { ...others, "^(?:__proto__)$": proto.value };
  }
  return schema;
}
