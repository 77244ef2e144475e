import { LRUCache } from "lru-cache";
import { messageOf, UsageError } from "../errors.ts";
import type { Json, JsonObject } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { compileParts, draftOf, metaValidator } from "./ajv.ts";
import { describeErrors } from "./problems.ts";
import { withinTime } from "./time-limit.ts";
import { isObject, shapeProblem } from "./values.ts";

const VALIDATION_LIMIT_MS = 2000;
const REFERENCES = /"\$(ref|dynamicRef|recursiveRef)":/;
const REGULAR_EXPRESSIONS = /"(pattern|patternProperties|format)":/;

/** Bounds for a cache that is keyed by a schema's text. */
export const SCHEMA_CACHE = {
  max: 500,
  maxSize: 16 * LIMITS.schemaChars,
  sizeCalculation: (_: unknown, schemaText: string) => schemaText.length + 1,
};

export interface Validator {
  schema: JsonObject | boolean;
  problemWith(value: Json): string | undefined;
  /** Whether the part of the schema at `ref` accepts the value. */
  accepts(ref: string, value: Json): boolean;
  /** Runs work that validates. Where the schema could make that endless, it throws at a time limit. */
  bounded<T>(work: () => T): T;
}

const validators = new LRUCache<string, Validator>({ ...SCHEMA_CACHE, memoMethod: (text) => compile(text) });

/** For a schema that `checkSchema` has passed, or that a library has made. Throws a `UsageError` if it can't compile it. */
export function validatorFor(schemaText: string): Validator {
  try {
    return validators.memo(schemaText);
  } catch (error) {
    throw refusalFor(error);
  }
}

/**
 * A sentence that says why a user's schema is invalid or past the limits, and where; `undefined` if it is fine. Only
 * this compiles the draft's meta-schema, so no worker waits for that.
 */
export function checkSchema(schemaText: string): string | undefined {
  try {
    checkAgainstDraft(parse(schemaText));
    validatorFor(schemaText);
    return undefined;
  } catch (error) {
    return refusalFor(error).message;
  }
}

function compile(schemaText: string): Validator {
  const schema = parse(schemaText);
  const plainText = JSON.stringify(schema);
  const hasReferences = REFERENCES.test(plainText);
  const mayBeSlow = hasReferences || REGULAR_EXPRESSIONS.test(plainText);
  // Collecting every error takes exponential time in a recursive union.
  const partAt = compileParts(schema, !hasReferences);
  const validate = partAt("#");
  const validator: Validator = {
    schema,
    problemWith: (value) => (validate(value) ? undefined : describeErrors(validate.errors ?? [])),
    accepts: (ref, value) => partAt(ref)(value),
    bounded: (work) => (mayBeSlow ? withinTime(VALIDATION_LIMIT_MS, work) : work()),
  };
  // A loop of references compiles, and overflows the stack only when it is used.
  if (hasReferences) validator.bounded(() => [null, {}, []].map((probe) => validate(probe)));
  return validator;
}

function parse(schemaText: string): JsonObject | boolean {
  if (schemaText.length > LIMITS.schemaChars)
    throw refusal(`has ${schemaText.length} characters, and the limit is ${LIMITS.schemaChars}. Shorten it`);
  const schema: Json = JSON.parse(schemaText);
  if (typeof schema === "boolean") return schema;
  if (!isObject(schema)) throw refusal('must be a JSON Schema object, such as { "type": "string" }');
  const problem = shapeProblem(schema, LIMITS.schemaDepth);
  if (problem) throw refusal(`${problem}. Simplify it`);
  return schema;
}

function checkAgainstDraft(schema: JsonObject | boolean): void {
  const draft = draftOf(schema);
  const validate = metaValidator(draft);
  if (validate(schema)) return;
  throw refusal(`is not valid JSON Schema (${draft}): ${describeErrors(validate.errors?.slice(0, 1) ?? [])}`);
}

function refusalFor(error: unknown): UsageError {
  return error instanceof UsageError ? error : refusal(compileProblem(error));
}

function compileProblem(error: unknown): string {
  if (error instanceof RangeError)
    return "has a $ref that leads back to itself, or is too complex. Simplify it";
  if (error instanceof Error && "missingRef" in error) {
    const ref = String(error.missingRef).replace(/^taskyard:(response(?=#))?/, "");
    return `has a $ref to "${ref}", which is not in it. Nothing is fetched, so put that schema under $defs`;
  }
  return `can't be used: ${messageOf(error)}`;
}

function refusal(problem: string): UsageError {
  return new UsageError(`The schema ${problem}.`);
}
