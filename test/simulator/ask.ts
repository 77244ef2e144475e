import { responseSchemaFor } from "../../src/shared/schema/response-schema.ts";

export function post(baseUrl: string, body: unknown) {
  return fetch(`${baseUrl}/chat/completions`, { method: "POST", body: JSON.stringify(body) });
}

/** Asks as a worker does: sends the wire schema, and reads the reply against the original. */
export async function ask(baseUrl: string, content: string, schema?: unknown) {
  const response = schema === undefined ? undefined : responseSchemaFor(JSON.stringify(schema));
  const format = response && { type: "json_schema", json_schema: { name: "answer", schema: response.wire } };
  const reply = await post(baseUrl, { messages: [{ role: "user", content }], response_format: format });
  const body: any = await reply.json();
  if (!reply.ok) throw new Error(body.error.message);
  const text = body.choices[0].message.content;
  const reading = response?.readReply(text, "wire");
  if (reading && !reading.ok) throw new Error(reading.problem);
  return reading ? JSON.parse(reading.value) : text;
}
