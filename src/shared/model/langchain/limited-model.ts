import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { getOrInsert } from "../../get-or-insert.ts";
import { leastLimitFor } from "../request-body.ts";

/** A model and its call options, with the output limit that they come to. */
export interface Limited {
  model: BaseChatModel;
  options?: object;
  maxOutputTokens?: number;
  leastOutputLimit: number;
}

interface Settings {
  maxTokens?: number;
  thinking?: unknown;
  /** ChatOpenAI has a model for each API, and builds itself anew from `fields` when it is given tools. */
  completions?: Settings;
  responses?: Settings;
  fields?: object;
}

const LIMIT_OPTIONS = ["maxOutputTokens", "maxTokens", "max_completion_tokens", "max_tokens"];
/** These take no limit with a call, and read their `maxTokens` for each. */
const READS_MAX_TOKENS = /^((azure_)?openai|anthropic)$/;

const copies = new WeakMap<object, Map<number, Settings>>();

/** Copies are kept, since each may make an HTTP client of its own. */
function copyWith(model: Settings, maxTokens: number): Settings {
  const byLimit = getOrInsert(copies, model, () => new Map());
  return getOrInsert(byLimit, maxTokens, () => {
    const { completions, responses, fields } = model;
    const changes = {
      maxTokens,
      ...(completions && { completions: copyWith(completions, maxTokens) }),
      ...(responses && { responses: copyWith(responses, maxTokens) }),
    };
    const rebuilt = fields && { fields: { ...fields, ...changes, maxCompletionTokens: undefined } };
    return Object.assign(Object.create(model) as Settings, changes, rebuilt);
  });
}

/** Leaves the user's own model as it is. */
export function withOutputLimit(model: BaseChatModel, limit: number | undefined): Limited {
  const { maxTokens, thinking } = model as Settings;
  const own = maxTokens ?? model.getLsParams({}).ls_max_tokens ?? 0;
  const option = LIMIT_OPTIONS.find((key) => model.callKeys.includes(key));
  const leastOutputLimit =
    option || READS_MAX_TOKENS.test(model._llmType()) ? leastLimitFor(thinking) : Infinity;
  if (limit === undefined || limit < leastOutputLimit)
    return { model, maxOutputTokens: own > 0 ? own : undefined, leastOutputLimit };
  const limited = option
    ? { model, options: { [option]: limit } }
    : { model: copyWith(model as Settings, limit) as BaseChatModel };
  return { ...limited, maxOutputTokens: limit, leastOutputLimit };
}
