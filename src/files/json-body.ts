import { ContentError } from "./file-errors.ts";
import { measureObject, parseObject } from "./json-object.ts";
import { UsageError } from "../shared/errors.ts";
import type { JsonObject } from "../shared/json.ts";

/** Reads an object as a file's rows are read, so that a long id keeps its digits and no repeated key is lost. */
export function parseJsonObject(source: string, name: string): JsonObject {
  const text = source.trim();
  try {
    const extent = text.startsWith("{") ? measureObject(text, 0, 1) : undefined;
    if (extent) return parseObject(text, extent, 1);
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw new UsageError(`Can't read ${name}: ${error.message}`);
  }
  throw new UsageError(`Can't read ${name}: it is not a whole JSON object. Give one, from { to }.`);
}
