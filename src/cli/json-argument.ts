import type { JsonObject } from "../index.ts";

/** A JSON object that the user typed. As in an input file, a long id keeps its digits. */
export async function parseJsonArgument(text: string, name: string): Promise<JsonObject> {
  return (await import("../files/json-body.ts")).parseJsonObject(text, name);
}
