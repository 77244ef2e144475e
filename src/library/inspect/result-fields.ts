import type { Json } from "../../shared/json.ts";

/** A result's plain values as text, by key. A result that is itself plain has the key "". */
export function resultFields(result: Json): [field: string, value: string][] {
  const isRecord = result !== null && typeof result === "object" && !Array.isArray(result);
  return (isRecord ? Object.entries(result) : [["", result] as const]).flatMap(([field, value]) =>
    value !== null && typeof value === "object" ? [] : [[field, String(value)]],
  );
}
