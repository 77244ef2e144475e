// What a trial talks to. All are stand-ins in the benchmark's own process, whose CPU time isn't counted.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { features } from "../../../src/shared/search/features.ts";
import { startBatchService } from "../../../test/support/batch-service.ts";
import { type ProviderReply, type ProviderRequest, startProvider } from "../../../test/support/provider.ts";
import type { Bench } from "../case.ts";
import { categoryIn, ticketIdIn } from "../tickets.ts";
import type { Feature, Trial } from "./feature.ts";

const DIMENSIONS = 384;

function embeddingOf(text: string, index: number): object {
  const vector = new Float32Array(DIMENSIONS);
  for (const id of features(text).ids) vector[id % DIMENSIONS]! += id & 1024 ? 1 : -1;
  return { index, embedding: Array.from(vector, (value) => Number((value / 37 + 0.001234567).toFixed(9))) };
}

/** A role's first tool is called once. */
function replyTo({ path, body, user, messages }: ProviderRequest): ProviderReply {
  if (path.endsWith("/embeddings")) {
    const usage = { prompt_tokens: 100 * body.input.length };
    return { status: 200, body: { data: body.input.map(embeddingOf), usage } };
  }
  const name = body.tools?.[0].function.name;
  if (!name || messages.at(-1)!.role === "tool") return { json: { category: categoryIn(user) } };
  const args = name === "search_knowledge" ? { query: user.slice(0, 100) } : { ticketId: ticketIdIn(user) };
  return { toolCalls: [{ name, args }] };
}

export async function startServices(bench: Bench, feature: Feature) {
  const seen = { unexpected: 0, traceBytes: 0 };
  const provider = await startProvider((request) => {
    provider.requests.length = 0;
    if (/\bT\d+: /.test(request.user) && feature.sends?.(request) === false) seen.unexpected++;
    return replyTo(request);
  });
  const batches = await startBatchService(provider.baseUrl);
  // It takes traces, and is down for anything else.
  const sink = createServer((request, response) => {
    const isTrace = request.url === "/v1/traces";
    request.on("data", (chunk: Buffer) => isTrace && (seen.traceBytes += chunk.length));
    request.on("end", () => response.writeHead(isTrace ? 200 : 503).end());
  }).listen(0, "127.0.0.1");
  await once(sink, "listening");
  bench.defer(() => Promise.all([provider.close(), batches.close()]));
  bench.defer(() => sink.close().closeAllConnections());
  const collector = `http://127.0.0.1:${(sink.address() as AddressInfo).port}`;
  const urls: Trial["urls"] = {
    model: provider.baseUrl,
    batches: batches.baseUrl,
    collector,
    down: `${collector}/v1`,
  };
  return { urls, seen };
}
