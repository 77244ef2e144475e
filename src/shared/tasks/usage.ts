export interface Usage {
  /** Includes the cached tokens. */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** The cost of the replies whose price is known. */
  costUsd: number;
  /** What those would have cost more with no prompt cache. Below 0 where writes cost more than reads saved. */
  cacheSavedUsd: number;
  /** Replies that were paid for. */
  replies: number;
  unpricedReplies: number;
  /** Replies that came without usage, whose tokens are estimates. */
  estimatedReplies: number;
}

/** One request that was sent to a model. */
export interface RequestReport {
  model: string;
  outcome: "ok" | "rate_limited" | "error";
  usage?: Usage;
}

export function noUsage(): Usage {
  return {
    inputTokens: 0,
    cachedInputTokens: 0,
    outputTokens: 0,
    costUsd: 0,
    cacheSavedUsd: 0,
    replies: 0,
    unpricedReplies: 0,
    estimatedReplies: 0,
  };
}

const USAGE_FIELDS = Object.keys(noUsage()) as (keyof Usage)[];

export function addUsage(total: Usage, more: Usage): void {
  for (const field of USAGE_FIELDS) total[field] += more[field];
}

/** Without the noise that sums of fractions pick up. */
export const roundUsd = (usd: number): number => Math.round(usd * 1e10) / 1e10 || 0;

/** A cost that isn't wholly known is `null`, never 0. */
export function knownCostUsd(usage: Usage): number | null {
  return usage.unpricedReplies > 0 ? null : roundUsd(usage.costUsd);
}
