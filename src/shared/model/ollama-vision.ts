import { parseJson } from "../json.ts";
import type { SendOptions } from "./client.ts";
import type { Transport } from "./transport.ts";

/** Ollama answers as if there were no image when its model can't see one, so it is asked first. */
export function blindnessCheck(
  baseUrl: string,
  model: string,
  transport: Transport,
): (headers: Record<string, string>, options: SendOptions) => Promise<boolean> {
  let isBlind: boolean | undefined;
  return async (headers, { signal, timeoutMs }) => {
    if (isBlind !== undefined) return isBlind;
    const url = new URL(baseUrl);
    url.pathname = url.pathname.replace(/(\/v1)?\/*$/, "/api/show");
    const http = await transport.post({ url, headers, body: JSON.stringify({ model }), timeoutMs }, signal);
    if (http.kind !== "answered" || http.status !== 200) return false;
    const { capabilities } = Object(parseJson(http.text)) as { capabilities?: unknown };
    return (isBlind = Array.isArray(capabilities) && !capabilities.includes("vision"));
  };
}
