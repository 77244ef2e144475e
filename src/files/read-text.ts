import { createReadStream } from "node:fs";
import { LIMITS } from "../shared/limits.ts";
import { decodeText } from "./decode-text.ts";
import { ContentError, explainFailure } from "./file-errors.ts";

/** Reads a script or another small text file. `what` names it in errors, such as "script". */
export async function readTextFile(path: string, what: string): Promise<string> {
  let text = "";
  try {
    for await (const chunk of decodeText(createReadStream(path), "utf-8", {
      field: "file",
      advice: "Save it as UTF-8.",
    })) {
      text += chunk;
      if (text.length > LIMITS.scriptChars) {
        const limit = LIMITS.scriptChars.toLocaleString("en-US");
        throw new ContentError(
          `it is longer than the limit of ${limit} characters. Give data as the run's input.`,
        );
      }
    }
  } catch (error) {
    throw explainFailure(error, `read ${what} ${path}`);
  }
  return text;
}
