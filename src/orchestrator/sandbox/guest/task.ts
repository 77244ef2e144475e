import type { JsonText } from "../../../shared/json.ts";
import { LIMITS } from "../../../shared/limits.ts";
import type { AttachmentRef } from "../../../shared/tasks/attachment.ts";
import { attachmentsFrom } from "./attachments.ts";
import { checkDescription } from "./columns.ts";
import { checkConversions } from "./conversions.ts";
import { inspect } from "./inspect.ts";
import { post } from "./outbox.ts";
import { currentRow, rowContext } from "./row-context.ts";
import { capabilities, request, script } from "./script.ts";
import { toJson } from "./to-json.ts";
import { kindOf, listOf, quoted, unknownRole } from "./wording.ts";
import { isZod, jsonSchemaOf, parseAnswer } from "./zod.ts";

export type SchemaCheck = (schema: JsonText, isFormat1: boolean) => string | undefined;

const KEYS = [
  "description",
  "subagentType",
  "responseSchema",
  "attachments",
  "label",
  "subagent_type",
  "response_schema",
];
const SCHEMA_SLOTS = 16;
/** One string can be in any number of descriptions at no cost to the heap, but each is a copy outside it. */
const DESCRIPTION_CHARS_AT_ONCE = 256 * 1024 * 1024;
const { parse, stringify } = JSON;

export const stretch = { descriptionChars: 0 };

export function createTask(checkSchema: SchemaCheck): (options: unknown) => Promise<unknown> {
  const slots = new Map<JsonText, number>();

  function slotOf(schema: unknown): number {
    // Serialised each time, because a script may change a schema between two calls.
    const key = tryStringify(schema);
    const known = slots.get(key);
    if (known !== undefined) return known;
    const text = toJson(schema, "responseSchema", LIMITS.schemaChars);
    const problem = checkSchema(text, script.isFormat1);
    if (problem !== undefined) throw new TypeError(`task(): responseSchema can't be used: ${problem}`);
    if (slots.size === SCHEMA_SLOTS) slots.clear();
    const slot = text === key ? slots.size : SCHEMA_SLOTS;
    if (text === key) slots.set(text, slot);
    post({ type: "schema", slot, text });
    return slot;
  }

  function start(options: unknown): Promise<unknown> {
    if (typeof options !== "object" || options === null || Array.isArray(options)) {
      throw new TypeError("task() takes one object: task({ description, subagentType, responseSchema }).");
    }
    for (const key of Object.keys(options)) {
      if (!KEYS.includes(key))
        throw new TypeError(`task(): there is no key ${quoted(key)}. The keys are: ${listOf(KEYS)}.`);
    }
    const roles = capabilities.roles ?? [];
    const given = options as Record<string, unknown>;
    const description = descriptionFrom(given.description);
    const role = either(given.subagentType, given.subagent_type, "subagentType and subagent_type");
    if (typeof role !== "string") {
      throw new TypeError(`task(): subagentType is ${kindOf(role)}. The roles are: ${listOf(roles)}.`);
    }
    if (!capabilities.anyRole && !roles.includes(role))
      throw new TypeError(`task(): ${unknownRole(role, roles)}`);
    const attachments = attachmentsFrom(given.attachments);
    if (attachments) countChars(stringify(attachments).length);
    const label = labelFrom(given.label);
    const schema = either(given.responseSchema, given.response_schema, "responseSchema and response_schema");
    return ask(role, description, label, attachments, schema);
  }

  function ask(
    role: string,
    description: string,
    label: string | undefined,
    attachments: AttachmentRef[] | undefined,
    schema: unknown,
  ): Promise<unknown> {
    const zod = isZod(schema) ? schema : undefined;
    const schemaSlot =
      schema === undefined || !script.isRunning ? undefined : slotOf(zod ? jsonSchemaOf(zod) : schema);
    const row = currentRow();
    // Users see a task's number, and count from 1.
    if (!script.isFormat1) script.nextSeq ||= 1;
    return request(
      (seq) => ({ type: "task", seq, row, role, description, label, attachments, schemaSlot }),
      zod &&
        rowContext.callback((answer: JsonText) => {
          try {
            return parseAnswer(zod, parse(answer), role);
          } catch (error) {
            // Reuse goes by the JSON Schema alone, so it also brings answers that a refinement rejects.
            if (script.isAnswerReused) return ask(role, description, label, attachments, schema);
            throw error;
          }
        }),
    );
  }

  return function task(options) {
    try {
      return start(options);
    } catch (error) {
      return Promise.reject(error);
    }
  };
}

function either(value: unknown, alias: unknown, names: string): unknown {
  if (value != null && alias != null && value !== alias)
    throw new TypeError(`task(): ${names} differ. Give one.`);
  return value ?? alias ?? undefined;
}

function descriptionFrom(value: unknown): string {
  checkDescription(value);
  if (typeof value !== "string" || value.trim() === "") {
    const found = typeof value === "string" ? "empty" : kindOf(value);
    throw new TypeError(`task(): description is ${found}. It must be a string that says what to do.`);
  }
  if (value.length > LIMITS.descriptionChars) {
    throw new RangeError(
      `task(): description has ${value.length} characters, and the limit is ${LIMITS.descriptionChars}. Split the work.`,
    );
  }
  checkConversions(value, "task(): the description");
  countChars(value.length);
  return value;
}

function countChars(chars: number): void {
  stretch.descriptionChars += chars;
  if (stretch.descriptionChars > DESCRIPTION_CHARS_AT_ONCE) {
    throw new RangeError(
      `task(): the tasks started at once have more than ${DESCRIPTION_CHARS_AT_ONCE} characters of descriptions. Await some first, or use mapRows().`,
    );
  }
}

/** A label is only for display, so it is never a reason to fail. */
function labelFrom(value: unknown): string | undefined {
  return value == null ? undefined : inspect(value).slice(0, LIMITS.labelChars).toWellFormed();
}

function tryStringify(value: unknown): string {
  try {
    return stringify(value);
  } catch {
    return "";
  }
}
