import type { ErrorRecord, Json } from "../index.ts";

export function resultText(result: Json): string {
  return typeof result === "string" ? result : JSON.stringify(result, undefined, 2);
}

export function placeOf({ line, column }: ErrorRecord, scriptName: string): string {
  return line === undefined ? "" : `${scriptName}: line ${line}, column ${column}: `;
}
