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

/** It names each field, since every request adds twice, and a loop over keys is many times slower. */
export function addUsage(total: Usage, more: Usage): void {
  total.inputTokens += more.inputTokens;
  total.cachedInputTokens += more.cachedInputTokens;
  total.outputTokens += more.outputTokens;
  total.costUsd += more.costUsd;
  total.cacheSavedUsd += more.cacheSavedUsd;
  total.replies += more.replies;
  total.unpricedReplies += more.unpricedReplies;
  total.estimatedReplies += more.estimatedReplies;
}

/** Without the noise that sums of fractions pick up. */
export const roundUsd = (usd: number): number => Math.round(usd * 1e10) / 1e10 || 0;

/** A cost that isn't wholly known is `null`, never 0. */
export function knownCostUsd(usage: Usage): number | null {
  return usage.unpricedReplies > 0 ? null : roundUsd(usage.costUsd);
}
