import { LRUCache } from "lru-cache";
import { messageOf } from "../errors.ts";
import { getOrInsert } from "../get-or-insert.ts";
import type { Json, JsonObject, JsonText } from "../json.ts";
import { LIMITS } from "../limits.ts";
import { allRulesToNotes } from "./noted-rules.ts";
import { undoStrictForm } from "./undo-strict.ts";
import { embeddedJson, extractJson, SEVERAL_VALUES } from "./reply-text.ts";
import { strictForm, type Subset } from "./strict.ts";
import { SCHEMA_CACHE, validatorFor, type Validator } from "./validator.ts";
import { isObject, shapeProblem } from "./values.ts";
import { isPlainObjectSchema, WRAPPER_KEY, wrapWithReferences } from "./wrapper.ts";

/** A valid answer, or a problem that is fit to quote to the model. */
export type Reading = { ok: true; value: JsonText } | { ok: false; problem: string };

type Check = (value: Json) => Reading;

export interface ResponseSchema {
  /** The schema to send to a provider. Its root is always an object. */
  wire: JsonObject;
  /** Whether `wire` is within the strict subset. */
  strict: boolean;
  /** `form` names the schema that the model was given. `check` takes the place of validation. */
  readReply(text: string, form: "wire" | "original", check?: Check): Reading;
  /** Validates a value against the original schema. */
  check: Check;
}

const OPENAI_SUBSET: Subset = {};
const schemas = new LRUCache<string, Map<Subset, ResponseSchema>>({
  ...SCHEMA_CACHE,
  memoMethod: () => new Map(),
});

/** For a schema that `checkSchema` has passed. */
export function responseSchemaFor(schemaText: string, subset = OPENAI_SUBSET): ResponseSchema {
  return getOrInsert(schemas.memo(schemaText), subset, () => adapt(validatorFor(schemaText), subset));
}

function adapt(validator: Validator, subset: Subset): ResponseSchema {
  const { schema } = validator;
  const wrapped = !isPlainObjectSchema(schema);
  const strictWire = strictForm(validator, wrapped, subset);

  function judge(value: Json, check?: Check): Reading {
    const shape = shapeProblem(value, LIMITS.valueDepth);
    if (check && !shape) return check(value);
    const problem = shape ? `the answer ${shape}` : validator.problemWith(value);
    return problem === undefined ? { ok: true, value: JSON.stringify(value) } : { ok: false, problem };
  }

  function judgeAdapted(value: Json, check?: Check): Reading {
    const { enumCaseDrifts } = subset;
    const mayDiffer =
      strictWire && !shapeProblem(value, LIMITS.valueDepth) && (enumCaseDrifts || holdsNull(value));
    return judge(mayDiffer ? undoStrictForm(validator, value, enumCaseDrifts) : value, check);
  }

  function judgeWire(reply: Json, check?: Check): Reading {
    const inner = wrapped && isObject(reply) ? reply[WRAPPER_KEY] : undefined;
    if (inner === undefined || !isObject(reply)) return judgeAdapted(reply, check);
    const unwrapped = judgeAdapted(inner, check);
    if (Object.keys(reply).length === 1) return unwrapped;
    // With other keys beside it, this is a bare answer only if it can't be a sloppy wrapper.
    if (!unwrapped.ok) return judgeAdapted(reply, check);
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
    wire: strictWire ?? looseForm(schema, subset),
    strict: strictWire !== undefined,
    check: (value) => guarded(() => judge(value)),
    readReply(text, form, check) {
      const read = (json: Json): Reading => guarded(() => (form === "wire" ? judgeWire : judge)(json, check));
      const parsed = extractJson(text);
      if (parsed.ok) return read(parsed.json);
      const readings = embeddedJson(text).map(read);
      const fitting = new Set(readings.flatMap((reading) => (reading.ok ? [reading.value] : [])));
      if (fitting.size > 1) return { ok: false, problem: SEVERAL_VALUES };
      return readings.find((reading) => reading.ok) ?? readings.at(-1) ?? parsed;
    },
  };
}

function looseForm(schema: JsonObject | boolean, subset: Subset): JsonObject {
  const wire = isPlainObjectSchema(schema) ? schema : wrapWithReferences(schema);
  return subset.noted ? allRulesToNotes(wire, subset) : wire;
}

function holdsNull(value: Json): boolean {
  return value === null || (typeof value === "object" && Object.values(value).some(holdsNull));
}
