import type { AttachmentRef, ErrorRecord, Json, JsonObject, RunSummary } from "../index.ts";
import { excerpt } from "./figures.ts";

export function resultText(result: Json): string {
  return typeof result === "string" ? result : JSON.stringify(result, undefined, 2);
}

export function placeOf({ file, line, column }: ErrorRecord, scriptName: string): string {
  return line === undefined ? "" : `${file ?? scriptName}: line ${line}, column ${column}: `;
}

export function errorText(error: ErrorRecord, scriptName: string): string {
  return `${placeOf(error, scriptName)}${error.name}: ${error.message}`;
}

/** Whether a completed run must not be shown as a plain success. */
export function isPartial({ tasks, rows, unawaited = 0 }: RunSummary): boolean {
  return tasks.failed - (tasks.madeGood ?? 0) + rows.failed + rows.notRun + unawaited > 0;
}

/** The input or the output of an example, in one line. */
export function valuesText(values: JsonObject, mostChars: number): string {
  return excerpt(Object.values(values).map(resultText).join(", "), mostChars);
}

export function attachmentsText(attachments: AttachmentRef[] = []): string {
  return attachments.map((ref) => ("path" in ref ? ref.path : ref.url)).join("\n");
}
