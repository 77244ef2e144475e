import { messageOf, UsageError } from "../errors.ts";
import type { JsonText } from "../json.ts";

/** What `toolStrategy` and `providerStrategy` return. */
interface Strategy {
  schema: object;
  options?: object;
}

function isStrategy(format: object): format is Strategy {
  return "schema" in format && "parse" in format;
}

async function schemaOf(format: object): Promise<object> {
  if (!isStrategy(format)) {
    const { toJsonSchema } = await import("@langchain/core/utils/json_schema");
    return toJsonSchema(format);
  }
  const [option] = Object.keys(format.options ?? {});
  if (option === undefined) return format.schema;
  throw new Error(
    `toolStrategy's "${option}" is not supported, since Taskyard asks for repairs itself. Remove it.`,
  );
}

/** The JSON Schema of a role's `responseFormat`: a schema, a LangChain strategy, or an array of alternatives. */
export async function responseSchemaOf(format: object, place: string): Promise<JsonText> {
  try {
    const schemas = await Promise.all([format].flat().map(schemaOf));
    const alternatives = schemas.map((schema) => ({ ...schema, $schema: undefined }));
    const text = JSON.stringify(schemas.length === 1 ? schemas[0] : { anyOf: alternatives });
    const mistake = (await import("../schema/mistakes.ts")).schemaMistake(text);
    if (mistake) throw new Error(mistake);
    const problem = (await import("../schema/validator.ts")).checkSchema(text);
    if (problem) throw new Error(problem);
    return text;
  } catch (error) {
    throw new UsageError(`${place}.responseFormat: ${messageOf(error)}`);
  }
}
