import type { Adapter } from "../adapter.ts";
import type { Address, Api, ModelSettings } from "../client.ts";
import { dialectOf, onAnthropicApi } from "../dialects.ts";
import { ADAPTERS } from "../http-client.ts";
import { headersOf, urlOf } from "../http-endpoint.ts";
import { LIMIT_FIELDS } from "../request-body.ts";
import type { Transport } from "../transport.ts";
import { anthropicBatches } from "./anthropic.ts";
import type { BatchApi } from "./batch-api.ts";
import { BatchHttp } from "./batch-http.ts";
import { openAiBatches } from "./openai.ts";

const MOST_REQUESTS = { openai: 50_000, azure: 100_000 };

/** One model's batches, on one of the APIs that its requests use. */
export interface BatchClient extends BatchApi, Pick<Adapter, "usage"> {
  /** A live request's body, as a batch takes it. */
  bodyFor(body: string, outputLimit: number | undefined): string;
}

export function batchClient(
  settings: ModelSettings,
  address: Address,
  api: Api,
  { transport, signal }: { transport: Transport; signal: AbortSignal },
): BatchClient {
  const adapter = ADAPTERS[api];
  const dialect = onAnthropicApi(dialectOf(address), api === "anthropic");
  const base = urlOf(address.baseUrl, adapter, dialect)!;
  base.pathname = base.pathname.slice(0, -adapter.path.length);
  const headers = headersOf(address.apiKey?.trim(), adapter, dialect, address.headers);
  const http = new BatchHttp(base, headers, transport, signal);
  const { name, serviceTier = settings.extraBody?.service_tier } = settings;
  const { batchDeployment } = address;
  const limited = { name, maxOutputTokens: 1, tools: [], providerTools: [], toolChoice: undefined };
  const limitField = LIMIT_FIELDS.find((field) => field in adapter.options(limited, dialect))!;

  return {
    ...(api === "anthropic"
      ? anthropicBatches(http)
      : openAiBatches(http, adapter.path, MOST_REQUESTS[dialect.name === "azure" ? "azure" : "openai"])),
    usage: (body) => adapter.usage(body),
    bodyFor(body, outputLimit) {
      if (!outputLimit && !batchDeployment && !serviceTier) return body;
      return JSON.stringify({
        ...(JSON.parse(body) as object),
        ...(outputLimit && { [limitField]: outputLimit }),
        ...(batchDeployment && { model: batchDeployment }),
        service_tier: undefined,
      });
    },
  };
}
