import { generateSync } from "json-schema-faker";
import type { Json, JsonObject, JsonText } from "../shared/json.ts";
import { notesToRules } from "../shared/schema/noted-rules.ts";
import { mapSubschemas } from "../shared/schema/subschemas.ts";
import { withinTime } from "../shared/schema/time-limit.ts";
import { validatorFor } from "../shared/schema/validator.ts";
import { likeliestOptions } from "./cues.ts";
import { markStrings } from "./wording.ts";

const TRIES = 40;
const TRIES_WITH_CUES = 12;
const SHALLOW_DEPTH = 5;
const TIME_LIMIT_MS = 10_000;
const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const GENERATION = {
  maxDefaultItems: 3,
  minDateTime: "2020-01-01T00:00:00Z",
  maxDateTime: "2025-12-31T00:00:00Z",
};

/** A valid answer that depends only on the arguments. Throws if none is found, as a schema may allow none. */
export function jsonAnswer(wire: JsonObject, message: string, seed: number): JsonText {
  const schema = rewrite(wire, notesToRules);
  const validator = validatorFor(JSON.stringify(schema));
  const isValid = (answer: Json): boolean => validator.accepts("#", answer);
  const plausible = rewrite(schema, (part) => narrow(part, message));
  return withinTime(TIME_LIMIT_MS, () => {
    for (let attempt = 0; attempt < TRIES; attempt++) {
      // Shallow first, which keeps a recursive schema's answer short.
      const maxDepth = SHALLOW_DEPTH + attempt;
      const answer = generate(attempt < TRIES_WITH_CUES ? plausible : schema, seed + attempt, maxDepth);
      if (answer !== undefined && isValid(answer))
        return JSON.stringify(markStrings(answer, message, isValid));
    }
    throw new Error("The simulator found no value that fits this schema. Check it, or use a real model.");
  });
}

/** The generator gives up on some draws; another seed may do. */
function generate(schema: JsonObject, seed: number, maxDepth: number): Json | undefined {
  try {
    // Through text, so that the answer shares no object with the schema.
    return JSON.parse(JSON.stringify(generateSync(schema, { ...GENERATION, seed, maxDepth })));
  } catch {
    return undefined;
  }
}

function rewrite(schema: JsonObject, change: (part: JsonObject) => JsonObject): JsonObject {
  return change(mapSubschemas(schema, (child) => rewrite(child, change)));
}

/** Steers the generator towards what a model might say. */
function narrow(schema: JsonObject, message: string): JsonObject {
  if (Array.isArray(schema.enum)) return { ...schema, enum: likeliestOptions(schema.enum, message) };
  // The generator knows none of these three cases.
  if (schema.format === "url") return { ...schema, format: "uri" };
  if (schema.minItems && !("items" in schema)) return { ...schema, items: { type: "string" } };
  if (typeof schema.pattern === "string" && schema.pattern.includes("\\p{"))
    return { enum: ["simulated", "Simulated"] };
  if (schema.type !== "number" && schema.type !== "integer") return schema;
  // Zod gives every integer the bounds of a double, within which a draw has 15 digits.
  const entries = Object.entries(schema).filter(
    ([, value]) => typeof value !== "number" || Math.abs(value) !== Number.MAX_SAFE_INTEGER,
  );
  const own = Object.fromEntries(entries);
  return BOUNDS.some((bound) => bound in own) ? own : { ...own, type: "integer", minimum: 1, maximum: 10 };
}
