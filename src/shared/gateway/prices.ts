import { isDeepStrictEqual } from "node:util";
import type { ModelPrice, PriceCalculation, PriceContext, PriceOptions } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { getOrInsert } from "../get-or-insert.ts";
import type { Address } from "../model/client.ts";
import { dialectOf } from "../model/dialects.ts";
import { providerOf } from "../model/langchain/chat-models.ts";
import type { Tokens } from "../model/message.ts";
import type { Usage } from "../tasks/usage.ts";

/** USD for a million tokens. A tier's price applies to the whole of a request whose input is past its start. */
type Rate = NonNullable<ModelPrice[string]>;

interface Rates {
  input: Rate;
  cachedInput?: Rate;
  cacheWrite?: Rate;
  output: Rate;
}

/** The rates on the service tier that is asked for. */
export interface Price extends Rates {
  /** For a reply that names its tier. One that is missing here has no known price. Unset, the tier doesn't matter. */
  byServiceTier?: ReadonlyMap<string, Rates>;
  /** From the table, and not from the config. */
  isListed?: boolean;
}

type Where = Pick<Address, "baseUrl" | "provider">;

/** What the price table says of a model. */
interface Listing {
  byServiceTier: Map<string, Rates>;
  contextTokens?: number;
}

const CHARS_PER_TOKEN = 4;
const FREE: Price = { input: 0, output: 0 };
const STANDARD = "default";
const OTHER_TIERS = ["flex", "priority", "fast", "batch"];
const LANGCHAIN_NAME = /^([a-z_-]+):(.+)/;
/** Models whose weights aren't published, perhaps under a router's prefix. */
const CLOSED =
  /^(?:[\w-]+\/)?((?:ft:)?(?:gpt-(?!oss)|chatgpt-|codex-|o\d|claude-|gemini-|grok-|text-embedding-).*)/i;
/** Open models are often named after the closed one that they imitate. */
const OPEN = /llama|qwen|gemma|distill|gguf|\b\d+b\b|:latest$/i;
/** Names that only their makers' own services use. */
const API_ALIAS = /^(deepseek-(chat|reasoner)|\w+[sx]tral-[\w-]*(latest|\d{4})|command-[\w-]+-\d{4})$/;
/** Proxies listen on these as often as local models do. */
const COMMON_PORTS = new Set(["8000", "8080"]);

/** Some prices change with the time of day. */
const listings = new LRUCache<string, Promise<Listing | undefined>>({ max: 1000, ttl: 60_000 });

const closedName = (name: string): string | undefined =>
  OPEN.test(name) ? undefined : CLOSED.exec(name)?.[1];

function tierOf(serviceTier: string | undefined): string | undefined {
  const tier = serviceTier?.toLowerCase();
  if (!tier || tier === "auto") return undefined;
  return /^(standard|on_demand)/.test(tier) ? STANDARD : tier;
}

function ratesOf(found: PriceCalculation | null): Rates | undefined {
  const prices = found?.model_price ?? {};
  const { input_mtok: input, output_mtok: output = found?.model.id.includes("embed") ? 0 : undefined } =
    prices;
  if (input === undefined || output === undefined) return undefined;
  return { input, cachedInput: prices.cache_read_mtok, cacheWrite: prices.cache_write_mtok, output };
}

async function lookUp(name: string, address: Where | undefined): Promise<Listing | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const providerId = address && (dialectOf(address).priceProvider ?? address.provider);
  const asked: [string | undefined, PriceOptions | undefined][] = [
    [name, providerId ? { providerId } : undefined],
    [name, address?.baseUrl ? { providerApiUrl: address.baseUrl } : undefined],
    [closedName(name) ?? (!address && API_ALIAS.test(name) ? name : undefined), {}],
  ];
  for (const [id, options] of asked) {
    // The table would price a model behind LiteLLM by its name alone.
    if (!id || !options || options.providerId === "litellm") continue;
    const found = calcPrice({}, id, options);
    const standard = ratesOf(found);
    if (!found || !standard) continue;
    const byServiceTier = new Map([[STANDARD, standard]]);
    for (const tier of OTHER_TIERS) {
      const priceContext: PriceContext = tier === "batch" ? { processing: tier } : { service_tier: tier };
      // Asked for a tier that it lacks, the table gives the standard rates.
      const rates = ratesOf(calcPrice({}, id, { ...options, priceContext }));
      if (rates && !isDeepStrictEqual(rates, standard)) byServiceTier.set(tier, rates);
    }
    // Groq's flex tier raises the limits, at the same price.
    if (found.provider.id === "groq") byServiceTier.set("flex", standard);
    return { byServiceTier, contextTokens: found.model.context_window };
  }
  return undefined;
}

/** `local` for a model on the user's own server. The table is loaded on first use. */
async function listingOf(name: string, address: Where | undefined): Promise<Listing | "local" | undefined> {
  const [, prefix, rest] = (!address && !closedName(name) && LANGCHAIN_NAME.exec(name)) || [];
  if (prefix && rest) return listingOf(rest, { baseUrl: "", provider: providerOf(prefix) });
  const dialect = address && dialectOf(address);
  if (dialect?.hosting === "local") {
    const mayBeProxy = !address?.provider && COMMON_PORTS.has(dialect.port ?? "") && closedName(name);
    return mayBeProxy ? undefined : "local";
  }
  const key = JSON.stringify([name, address?.baseUrl, address?.provider]);
  return getOrInsert(listings, key, () => lookUp(name, address));
}

/** The config's price, or else the table's. Without an address, `name` may be LangChain's `provider:name`. */
export async function priceOf(
  { name, price, serviceTier }: { name: string; price?: Rates; serviceTier?: string },
  address?: Where,
): Promise<Price | undefined> {
  const tier = tierOf(serviceTier);
  if (price && (tier ?? STANDARD) === STANDARD) return price;
  const listing = await listingOf(name, address);
  if (listing === "local") return price ?? FREE;
  // The config's price is for the tier that it asks for, and a provider may serve a request on another.
  const byServiceTier = new Map(listing?.byServiceTier);
  if (price && tier) byServiceTier.set(tier, price);
  const rates = byServiceTier.get(tier ?? STANDARD);
  return rates && { ...rates, byServiceTier, isListed: !price };
}

/** Unknown for a local model, whose server sets its own. */
export async function contextTokensOf(name: string, address?: Where): Promise<number | undefined> {
  const listing = await listingOf(name, address);
  return listing === "local" ? undefined : listing?.contextTokens;
}

export function costUsd({ input, cachedInput, cacheWrite = 0, output }: Tokens, price: Price): number {
  const usd = (tokens: number, rate: Rate = price.input): number =>
    tokens *
    (typeof rate === "number"
      ? rate
      : (rate.tiers.findLast((tier) => input > tier.start)?.price ?? rate.base));
  const cache = usd(cachedInput, price.cachedInput) + usd(cacheWrite, price.cacheWrite);
  return (usd(input - cachedInput - cacheWrite) + cache + usd(output, price.output)) / 1e6;
}

export function estimateTokens(inputChars: number, outputChars: number): Tokens {
  return {
    input: Math.ceil(inputChars / CHARS_PER_TOKEN),
    cachedInput: 0,
    output: Math.ceil(outputChars / CHARS_PER_TOKEN),
  };
}

/** `serviceTier` and `isLocal` are what the reply says. A local model is free unless the config prices it. */
export function usageOfReply(
  tokens: Tokens,
  expected: Price | undefined,
  { estimated, serviceTier, isLocal }: { estimated: boolean; serviceTier?: string; isLocal?: boolean },
): Usage {
  const price = isLocal && (!expected || expected.isListed) ? FREE : expected;
  const tier = tierOf(serviceTier);
  const rates = tier && price?.byServiceTier ? price.byServiceTier.get(tier) : price;
  const usdOf = (counted: Tokens): number => (rates ? costUsd(counted, rates) : 0);
  const paidUsd = usdOf(tokens);
  return {
    inputTokens: tokens.input,
    cachedInputTokens: tokens.cachedInput,
    outputTokens: tokens.output,
    costUsd: paidUsd,
    cacheSavedUsd: usdOf({ input: tokens.input, cachedInput: 0, output: tokens.output }) - paidUsd,
    replies: 1,
    unpricedReplies: rates ? 0 : 1,
    estimatedReplies: estimated ? 1 : 0,
  };
}
