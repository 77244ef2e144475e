import { parseJson, wellFormedJson } from "../json.ts";
import { tokensOf } from "./adapter.ts";
import type { Address, ModelClient, ModelSettings, Result, SendOptions } from "./client.ts";
import { dialectOf, LOCAL_SERVER_HEADERS } from "./dialects.ts";
import { failureOfError } from "./errors.ts";
import type { Failure } from "./failure.ts";
import { httpEndpoint, unanswered } from "./http-endpoint.ts";
import { statedLimits } from "./rate-limits.ts";
import type { Transport } from "./transport.ts";

interface Body {
  data?: ({ index?: number; embedding?: unknown } | null)[];
  usage?: { prompt_tokens?: unknown; total_tokens?: unknown };
}

/** llama.cpp says so with a 500, and others with a 400 that has no code. */
const TOO_LONG = /input.{0,40}too (large|long)|less than \d+ tokens|maximum input length|tokens per request/i;

/** A model at an `/embeddings` endpoint. Each message of a request is one text, and its reply has their vectors. */
export function embeddingsClient(
  settings: ModelSettings,
  address: Address,
  transport: Transport,
): ModelClient {
  const dialect = dialectOf(address);
  const endpoint = httpEndpoint(address, { path: "/embeddings" }, dialect, transport);

  async function send(body: string, count: number, options: SendOptions): Promise<Result> {
    if (endpoint.problem) return endpoint.problem;
    const http = await endpoint.post(body, options);
    if (http.kind !== "answered") return unanswered(http);
    const json = parseJson(http.text) as Body | undefined;
    const { prompt_tokens: input = json?.usage?.total_tokens } = json?.usage ?? {};
    const facts = {
      delivery: http.status === 200 && !json ? "page" : "answered",
      status: http.status,
      limits: statedLimits(http.headers, dialect),
      isLocal: LOCAL_SERVER_HEADERS.has(http.headers.server),
      tokens: tokensOf({ input, output: 0 }),
    } as const;
    const vectors = http.status < 300 ? vectorsIn(json, count) : undefined;
    if (vectors) return { ...facts, reply: { message: { role: "assistant", text: "" }, vectors } };
    return { ...facts, failure: blame(failureOfError({ ...http, body: json }, dialect), http.status) };
  }

  return {
    prepare({ messages }) {
      const input = messages.map(({ text }) => text);
      const body = wellFormedJson({ ...settings.extraBody, model: settings.name, input });
      return {
        inputChars: body.length,
        maxOutputTokens: 0,
        leastOutputLimit: Infinity,
        send: (options) => send(body, input.length, options),
      };
    },
  };
}

function vectorsIn(body: Body | undefined, count: number): Float32Array[] | undefined {
  if (!Array.isArray(body?.data) || body.data.length !== count) return undefined;
  const lists = body.data
    .toSorted((a, b) => (a?.index ?? 0) - (b?.index ?? 0))
    .map((item) => item?.embedding);
  const isVector = (list: unknown): list is number[] =>
    Array.isArray(list) && list.length > 0 && list.every(Number.isFinite);
  return lists.every(isVector) ? lists.map((list) => Float32Array.from(list)) : undefined;
}

function blame(failure: Failure, status: number): Failure {
  const { detail } = failure;
  // llama.cpp without --embeddings.
  if (status === 501) return { scope: "config", setting: "baseUrl", detail };
  if (status < 300 && failure.scope === "unknown")
    return { ...failure, setting: "name", detail: `no vector for each text in ${detail}` };
  return failure.scope === "unknown" && TOO_LONG.test(detail)
    ? { scope: "task", code: "context_length", retry: false, detail }
    : failure;
}
