import type { TaskErrorCode } from "../tasks/outcome.ts";

/** Whose trouble a failed request is. `setting` is the model's setting to look at. */
export type Trouble = { detail: string } & (
  | { whose: "fleet" }
  | { whose: "account" }
  | { whose: "config"; setting: string }
  | { whose: "task"; code: TaskErrorCode; retry: boolean }
  /** The task's if other requests succeed. If not, the config's where a setting is named, or else an outage. */
  | { whose: "unclear"; code: TaskErrorCode; retry: boolean; setting?: string }
);

export interface ProviderError {
  status: number;
  message: string;
  /** The error's `code`, `type` and the like, joined by spaces. */
  labels: string;
  param?: string;
  /** The `x-should-retry` header. */
  shouldRetry?: boolean;
}

const NO_CREDIT =
  /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_(hard_limit|not_active|error)|credit balance is too low|spend(ing)? limit|API usage limits/i;
const OVER_BUDGET = /budget|key limit exceeded|credit limit/i;
const TOO_LONG =
  /context_length_exceeded|exceed_context_size_error|maximum context length|context (window|size)|prompt is too long/i;
const FILTERED = /content_filter|content_policy_violation/i;
const BAD_KEY = /invalid_api_key|API key not valid|authentication_error/i;
const BAD_MODEL = /model_not_found|not a valid model|invalid model/i;
const UNSUPPORTED =
  /unsupported|not support|unknown.parameter|unrecognized|not (permitted|allowed)|unavailable|deprecated|too large|_(above_max|below_min)_value|invalid.value|requires --/i;
const SETTING_OF_PARAMETER: [RegExp, string][] = [
  [/v1\/responses|Responses API/i, "api"],
  [/temperature/, "temperature"],
  [/max_(completion_|output_)?tokens/, "maxOutputTokens"],
  [/reasoning[_.]effort|reasoning'/, "reasoningEffort"],
  [/response_format|json_schema|text\.format|tool_choice/, "structuredOutput"],
  [/\btools?\b/, "name"],
];

/** The setting behind a parameter that would be rejected on every request. */
function rejectedSetting(text: string, param = ""): string | undefined {
  if (BAD_KEY.test(text)) return "apiKey";
  if (BAD_MODEL.test(text)) return "name";
  // A schema, or the content of a message, is one task's own.
  if (/invalid.(json.)?schema/i.test(text) || /^(messages|input)/.test(param)) return undefined;
  if (!UNSUPPORTED.test(text)) return undefined;
  return SETTING_OF_PARAMETER.find(([parameter]) => parameter.test(`${param} ${text}`))?.[1];
}

export function classifyError({ status, message, labels, param, shouldRetry }: ProviderError): Trouble {
  const detail = `HTTP ${status}: ${message}`;
  const text = `${labels} ${message}`;
  const fail = (code: TaskErrorCode): Trouble => ({ whose: "task", code, retry: false, detail });
  const config = (setting: string): Trouble => ({ whose: "config", setting, detail });

  if (status === 402) return { whose: /in.flight/i.test(text) ? "fleet" : "account", detail };
  if (status < 500 && NO_CREDIT.test(text)) return { whose: "account", detail };
  if (status === 403 && OVER_BUDGET.test(text)) return { whose: "account", detail };
  if (status === 429 && /request too large/i.test(text)) return fail("context_length");
  if (status === 429 || (status === 200 && /rate_limit/.test(labels))) return { whose: "fleet", detail };
  if (status === 401) return config("apiKey");
  if (status === 405 || status === 407 || (status >= 300 && status < 400)) return config("baseUrl");
  if (status === 413 || TOO_LONG.test(text)) return fail("context_length");
  if (FILTERED.test(labels)) return fail("refused");
  if (status === 403) return { whose: "unclear", code: "refused", retry: false, setting: "apiKey", detail };
  if (status === 404) {
    const setting = rejectedSetting(text, param) ?? (/model|deployment/i.test(text) ? "name" : "baseUrl");
    return { whose: "unclear", code: "provider_error", retry: true, setting, detail };
  }
  const passing = status < 300 || status === 408 || status === 409 || status >= 500;
  if (passing || shouldRetry) {
    return { whose: "unclear", code: "provider_error", retry: shouldRetry ?? true, detail };
  }
  const setting = rejectedSetting(text, param);
  return setting ? config(setting) : fail("provider_error");
}
