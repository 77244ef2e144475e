import type { ModelPrice } from "@pydantic/genai-prices";
import type { GatewayModel } from "../config/roles.ts";
import type { Usage } from "../tasks/usage.ts";
import type { Tokens } from "./api.ts";

/** USD for a million tokens. A tier's price applies to the whole of a request whose input is past its start. */
type Rate = NonNullable<ModelPrice[string]>;

export interface Price {
  input: Rate;
  cachedInput?: Rate;
  output: Rate;
}

const CHARS_PER_TOKEN = 4;
const LANGCHAIN_PREFIX = /^(anthropic|azure_openai|cohere|deepseek|google[a-z-]*|mistralai|perplexity|xai):/;
const listed = new Map<string, Promise<Price | undefined>>();

async function lookUp(name: string, providerApiUrl?: string): Promise<Price | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const found =
    calcPrice({}, name, { providerApiUrl }) ??
    calcPrice({}, name) ??
    calcPrice({}, name.replace(LANGCHAIN_PREFIX, ""));
  const { input_mtok: input, cache_read_mtok: cachedInput, output_mtok: output } = found?.model_price ?? {};
  return input === undefined || output === undefined ? undefined : { input, cachedInput, output };
}

/** The config's price or else the price table's, which is loaded on first use and asked once for each model. */
export async function priceOf(
  model: Pick<GatewayModel, "name" | "price">,
  baseUrl?: string,
): Promise<Price | undefined> {
  if (model.price) return model.price;
  const key = `${baseUrl} ${model.name}`;
  if (!listed.has(key))
    listed.set(
      key,
      lookUp(model.name, baseUrl).catch(() => undefined),
    );
  return listed.get(key);
}

export function costUsd({ input, cachedInput, output }: Tokens, price: Price): number {
  const usd = (tokens: number, rate: Rate): number =>
    tokens *
    (typeof rate === "number"
      ? rate
      : (rate.tiers.findLast((tier) => input > tier.start)?.price ?? rate.base));
  const cached = usd(cachedInput, price.cachedInput ?? price.input);
  return (usd(input - cachedInput, price.input) + cached + usd(output, price.output)) / 1e6;
}

export function estimateTokens(inputChars: number, outputChars: number): Tokens {
  return {
    input: Math.ceil(inputChars / CHARS_PER_TOKEN),
    cachedInput: 0,
    output: Math.ceil(outputChars / CHARS_PER_TOKEN),
  };
}

export function usageOfReply(tokens: Tokens, price: Price | undefined, estimated: boolean): Usage {
  return {
    inputTokens: tokens.input,
    cachedInputTokens: tokens.cachedInput,
    outputTokens: tokens.output,
    costUsd: price ? costUsd(tokens, price) : 0,
    replies: 1,
    unpricedReplies: price ? 0 : 1,
    estimatedReplies: estimated ? 1 : 0,
  };
}
