import { type Json, type JsonObject, type JsonText, parseJson } from "../json.ts";
import { validatorFor } from "../schema/validator.ts";
import { isObject } from "../schema/values.ts";

/** An example's output as the task should write it, or `undefined` if its schema doesn't allow that. */
export type AnswerWriter = (output: Json[]) => string | undefined;

export const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

const bare = (name: string): string => name.toLowerCase().replaceAll(/[\s_-]/g, "");

/** A column stands for the field of its name. A lone column of another name stands for the only field that it could be. */
export function answerWriter(columns: string[], schemaText: JsonText | undefined): AnswerWriter {
  const named = (names: string[], values: Json[]): string =>
    JSON.stringify(Object.fromEntries(names.map((name, at) => [name, values[at]])));
  const isLone = columns.length === 1;
  if (schemaText === undefined) return (output) => (isLone ? textOf(output[0]!) : named(columns, output));

  const validator = validatorFor(schemaText);
  const choices = Map.groupBy(choicesIn(validator.schema), bare);
  /** A CSV file has only text, so "3" may be a number, and "Lost card" the choice "lost_card". */
  function allowed(ref: string, value: Json): Json | undefined {
    const readings: (Json | undefined)[] = [value, textOf(value)];
    if (typeof value === "string") {
      const json = /^(true|false)$/i.test(value) ? value.toLowerCase() : value || "null";
      readings.push(parseJson(json) as Json, ...(choices.get(bare(value)) ?? []), [value]);
    }
    return validator.bounded(() =>
      readings.find((each) => each !== undefined && validator.accepts(ref, each)),
    );
  }

  const { properties } = validator.schema as JsonObject;
  const fields = isObject(properties) ? columns.map((column) => fieldFor(column, properties, isLone)) : [];
  return (output) => {
    const whole = isLone && fields[0] !== columns[0] ? allowed("#", output[0]!) : undefined;
    if (whole !== undefined) return JSON.stringify(whole);
    if (!isObject(properties))
      return isLone && !isObjectSchema(validator.schema) ? undefined : named(columns, output);
    const values = fields.map((field, at) =>
      field === undefined ? output[at]! : allowed(refOf(field), output[at]!),
    );
    const names = columns.map((column, at) => fields[at] ?? column);
    return values.includes(undefined) ? undefined : named(names, values as Json[]);
  };
}

function choicesIn(schema: Json): string[] {
  if (!(schema instanceof Object)) return [];
  const own = isObject(schema) && Array.isArray(schema.enum) ? schema.enum : [];
  return [...own.filter((choice) => typeof choice === "string"), ...Object.values(schema).flatMap(choicesIn)];
}

/** One whose fields are behind a reference or a union can't be checked field by field. */
function isObjectSchema(schema: JsonObject | boolean): boolean {
  return isObject(schema) && /"(properties|type":"object)"/.test(JSON.stringify(schema));
}

function fieldFor(column: string, properties: JsonObject, isLone: boolean): string | undefined {
  const names = Object.keys(properties);
  const same = names.find((name) => name === column) ?? names.find((name) => bare(name) === bare(column));
  if (same !== undefined || !isLone) return same;
  const choices = names.filter((name) => isObject(properties[name]) && "enum" in properties[name]);
  return [names, choices].find(({ length }) => length === 1)?.[0];
}

function refOf(field: string): string {
  return `#/properties/${encodeURIComponent(field.replaceAll("~", "~0").replaceAll("/", "~1"))}`;
}
