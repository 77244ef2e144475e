import { LRUCache } from "lru-cache";
import { messageOf } from "../errors.ts";
import type { Json, JsonObject, JsonText } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { dropOptionalNulls } from "./optional-nulls.ts";
import { extractJson } from "./reply-text.ts";
import { strictForm } from "./strict.ts";
import { SCHEMA_CACHE, validatorFor, type Validator } from "./validator.ts";
import { isObject, shapeProblem } from "./values.ts";
import { isPlainObjectSchema, WRAPPER_KEY, wrapWithReferences } from "./wrapper.ts";

export { stripThinking } from "./reply-text.ts";

/** A valid answer, or a problem that is fit to quote to the model. */
export type Reading = { ok: true; value: JsonText } | { ok: false; problem: string };

export interface ResponseSchema {
  /** The schema to send to a provider. Its root is always an object. */
  wire: JsonObject;
  /** Whether `wire` is within the strict subset. */
  strict: boolean;
  /** `form` names the schema that the model was given. */
  readReply(text: string, form: "wire" | "original"): Reading;
  /** Validates a value against the original schema. */
  check(value: Json): Reading;
}

const schemas = new LRUCache<string, ResponseSchema>({
  ...SCHEMA_CACHE,
  memoMethod: (schemaText) => adapt(validatorFor(schemaText)),
});

/** Throws a `UsageError` for a schema that `checkSchema` refuses. */
export function responseSchemaFor(schemaText: string): ResponseSchema {
  return schemas.memo(schemaText);
}

function adapt(validator: Validator): ResponseSchema {
  const { schema } = validator;
  const wrapped = !isPlainObjectSchema(schema);
  const strictWire = strictForm(validator, wrapped);

  function judge(value: Json): Reading {
    const shape = shapeProblem(value, LIMITS.valueDepth);
    const problem = shape ? `the answer ${shape}` : validator.problemWith(value);
    return problem === undefined ? { ok: true, value: JSON.stringify(value) } : { ok: false, problem };
  }

  function judgeAdapted(value: Json): Reading {
    const mayHoldStandIns = strictWire && !shapeProblem(value, LIMITS.valueDepth) && holdsNull(value);
    return judge(mayHoldStandIns ? dropOptionalNulls(validator, value) : value);
  }

  function judgeWire(reply: Json): Reading {
    const inner = wrapped && isObject(reply) ? reply[WRAPPER_KEY] : undefined;
    if (inner === undefined || !isObject(reply)) return judgeAdapted(reply);
    const unwrapped = judgeAdapted(inner);
    if (Object.keys(reply).length === 1) return unwrapped;
    // With other keys beside it, this is a bare answer only if it can't be a sloppy wrapper.
    if (!unwrapped.ok) return judgeAdapted(reply);
    return { ok: false, problem: `the top level must have the property "${WRAPPER_KEY}" and no other` };
  }

  function guarded(read: () => Reading): Reading {
    try {
      return validator.bounded(read);
    } catch (error) {
      const cause = messageOf(error);
      return { ok: false, problem: `the schema's patterns or references can't check this answer: ${cause}` };
    }
  }

  return {
    wire: strictWire ?? (isPlainObjectSchema(schema) ? schema : wrapWithReferences(schema)),
    strict: strictWire !== undefined,
    check: (value) => guarded(() => judge(value)),
    readReply(text, form) {
      const parsed = extractJson(text);
      return parsed.ok ? guarded(() => (form === "wire" ? judgeWire : judge)(parsed.json)) : parsed;
    },
  };
}

function holdsNull(value: Json): boolean {
  return value === null || (typeof value === "object" && Object.values(value).some(holdsNull));
}
