import { messageOf } from "../errors.ts";
import { validatorFor } from "./validator.ts";

/** A sentence that says why the schema is invalid or past the limits, and where; undefined if it is fine. */
export function checkSchema(schemaText: string): string | undefined {
  try {
    validatorFor(schemaText);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
