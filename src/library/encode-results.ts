import type { Encoder, ResultSource } from "../files/result-source.ts";

const ENCODERS = {
  jsonl: async () => (await import("../files/write-jsonl.ts")).encodeJsonLines,
  csv: async () => (await import("../files/write-csv.ts")).encodeCsv,
  xlsx: async () => (await import("../files/xlsx/write-xlsx.ts")).encodeXlsx,
} satisfies Record<string, () => Promise<Encoder>>;

export type OutputFormat = keyof typeof ENCODERS;

export async function encodeResults(
  format: OutputFormat,
  source: ResultSource,
): Promise<ReturnType<Encoder>> {
  return (await ENCODERS[format]())(source, { count: 0, cutCells: 0 });
}
