import { parseJson } from "../json.ts";
import type { TaskErrorCode } from "../tasks/outcome.ts";
import { type Dialect, ERROR_CODES, type ErrorMeaning } from "./dialects.ts";
import type { Failure } from "./failure.ts";
import { DAY_MS, durationMs, retryAfterMs } from "./rate-limits.ts";
import type { ReplyHeaders } from "./transport.ts";

/** An error as it came over HTTP, or as a provider's SDK threw it. `body` is `text` parsed, if it is JSON. */
export interface HttpError {
  status: number;
  headers?: ReplyHeaders;
  body?: unknown;
  text: string;
}

interface ProviderError {
  status: number;
  message: string;
  /** Its `code`, `type` and the like, in lower case. */
  labels: string[];
  param: string;
  /** The wait that its fields ask for. */
  delayMs?: number;
}

/** For providers that give no code, and proxies that keep only the message. */
const WORDING: [ErrorMeaning, RegExp][] = [
  // llama.cpp's slots share one context, which requests that each fit can overflow together.
  ["no_room", /Context size has been exceeded/],
  ["bad_output", /Failed to parse input at pos|error parsing tool call/],
  [
    "billing",
    /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_(hard_limit|not_active|error)|credit balance is too low|spend(ing)? (limit|cap)|API usage limits|budget has been exceeded|crossed budget|credits are depleted/i,
  ],
  [
    "too_long",
    /context_length_exceeded|maximum (context|prompt|model) length|context ?(window|size|limit)|the context length|(prompt|input) is too long|input token count.*exceeds|reduce the length of the messages/i,
  ],
  ["bad_key", /invalid_api_key|API key (not valid|expired)|authentication_error/i],
  ["bad_model", /model_not_found|not a valid model|invalid model|model not exist/i],
];
const OVER_BUDGET = /budget|key limit exceeded|credit limit/i;
const DAILY = /per.?day|daily|\b[RT]PD\b/i;
const STATED_DELAY = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?[a-z]+ ?)+)/i;
const UNSUPPORTED =
  /unsupported|not support|unknown.parameter|unrecognized|not (permitted|allowed)|unavailable|deprecated|too large|maximum allowed|may only be|_(above_max|below_min)_value|invalid.value|requires --/i;
const NO_SUCH_TIER = /service.tier(:| argument)|flex (tier |processing )?is not/i;
const SETTING_OF_PARAMETER: [RegExp, string][] = [
  [/v1\/responses|Responses API/i, "api"],
  [/temperature/, "temperature"],
  [/max_(completion_|output_)?tokens/, "maxOutputTokens"],
  [/reasoning[_.]effort|reasoning'|\bthinking\b(?! mode)|\beffort\b/, "reasoningEffort"],
  [/service_tier/, "serviceTier"],
  [/response.format|json_schema|(text|output_config)\.format|tool_choice/, "structuredOutput"],
  [/\btools?\b/, "name"],
];
const MAX_RETRY_AFTER_MS = 15 * 60_000;

const fieldsOf = (value: unknown): Record<string, unknown> =>
  value instanceof Object ? (value as Record<string, unknown>) : {};
const listOf = (value: unknown): Record<string, unknown>[] => [value].flat().map(fieldsOf);
const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

/** Reads the error out of the shapes that providers give it. One inside a 200 may carry its real status. */
function readError(status: number, body: unknown, text: string): ProviderError {
  const outer = listOf(body)[0] ?? {};
  const inner = outer.error ?? listOf(outer.choices)[0]?.error;
  const error = inner instanceof Object ? fieldsOf(inner) : outer;
  const code = error.type === "invalid_request_error" && !Number(error.code) ? 400 : Number(error.code);
  const { raw, provider_name: upstream, headers, reason } = fieldsOf(error.metadata);
  const details = listOf(error.details);
  const labels = [error.code, error.type, reason, fieldsOf(error.innererror).code].concat(
    details.flatMap((detail) => [
      detail.error_code,
      detail.reason,
      ...listOf(detail.violations).map((v) => v.quotaId),
    ]),
  );
  const retryDelay = details.map((detail) => detail.retryDelay).find(isText);
  const own: ProviderError = {
    status: status < 300 && code >= 400 && code < 600 ? code : status,
    message: [error.message, inner, error.detail, text.trim()].find(isText) ?? "an empty reply",
    labels: labels.filter(isText).map((label) => label.toLowerCase()),
    param: isText(error.param) ? error.param : "",
    delayMs: durationMs(retryDelay) || Number(fieldsOf(headers)["X-RateLimit-Reset"]) - Date.now(),
  };
  if (!raw) return own;
  // A router's own message says nothing, and the provider's whole error is in its metadata.
  const rawText = isText(raw) ? raw : JSON.stringify(raw);
  const cause = readError(own.status, parseJson(rawText), rawText);
  const message = `${isText(upstream) ? upstream : own.message}: ${cause.message}`;
  return { ...cause, message, labels: [...cause.labels, ...own.labels] };
}

/** Whose problem an error is. Codes that mean one thing are understood whatever the dialect. */
export function failureOfError(
  { status: httpStatus, headers = {}, body, text }: HttpError,
  dialect?: Dialect,
): Failure {
  const error = readError(httpStatus, body, text);
  const { status, labels } = error;
  const words = `${labels.join(" ")} ${error.message}`;
  const meaning =
    labels.map((label) => ERROR_CODES.get(label)).find(Boolean) ??
    WORDING.find(([, said]) => said.test(words))?.[0];
  const detail = `HTTP ${status}: ${error.message}`;
  const delays = [retryAfterMs(headers), error.delayMs, durationMs(STATED_DELAY.exec(error.message)?.[1])];
  const delayMs = delays.find((ms) => ms !== undefined && ms > 0);
  const wait = delayMs && { retryAfterMs: Math.min(delayMs, MAX_RETRY_AFTER_MS) };
  const task = (code: TaskErrorCode, retry = false): Failure => ({ scope: "task", code, retry, detail });
  const config = (setting: string): Failure => ({ scope: "config", setting, detail });
  const unknown = (retry: boolean, setting?: string, code: TaskErrorCode = "provider_error"): Failure => ({
    scope: "unknown",
    code,
    retry,
    setting,
    detail,
    ...wait,
  });

  if (meaning === "no_room") return { scope: "quota", limit: "concurrency", detail, retryAfterMs: delayMs };
  if (status === 402)
    return /in.flight/i.test(words) ? quota(words, detail, delayMs) : { scope: "billing", detail };
  if ((status < 500 && meaning === "billing") || (status === 403 && OVER_BUDGET.test(words)))
    return { scope: "billing", detail };
  // Mistral's way to say that the plan lacks the model.
  if (status === 429 && headers["x-ratelimit-limit-req-minute"] === "0") return { scope: "billing", detail };
  if (status === 429 && /request too large/i.test(words)) return task("context_length");
  if (status === 498 || meaning === "busy")
    return { scope: "quota", limit: "capacity", detail, retryAfterMs: delayMs };
  if (status === 429 || (status === 200 && /rate_limit/.test(labels.join())))
    return quota(words, detail, delayMs);
  if (status === 401) return config("apiKey");
  if (status === 405 || status === 407 || (status >= 300 && status < 400)) return config("baseUrl");
  if (meaning === "bad_output") return task("invalid_output", true);
  if (status === 413 || meaning === "too_long") {
    const advice = dialect?.contextSetting ? ` (the server's setting is ${dialect.contextSetting})` : "";
    return { ...task("context_length"), detail: detail + advice };
  }
  if (meaning === "filtered") return task("refused");
  if (status === 403) return unknown(false, "apiKey", "refused");
  const setting =
    meaning === "bad_key" ? "apiKey" : meaning === "bad_model" ? "name" : rejectedSetting(words, error.param);
  if (status === 404) return unknown(true, setting ?? (/model|deployment/i.test(words) ? "name" : "baseUrl"));
  if (/(image|audio) input is not supported/.test(words)) return task("provider_error");
  const advice = headers["x-should-retry"];
  if (status < 300 || status === 408 || status === 409 || status >= 500 || advice === "true")
    return unknown(advice === undefined || advice === "true");
  return setting ? config(setting) : unknown(false, "");
}

/** The setting behind a parameter that would be rejected on every request. */
function rejectedSetting(words: string, param: string): string | undefined {
  // A schema, or the content of a message, is one task's own.
  if (
    /invalid.(json.)?schema|format\.schema|\bmessages[.[]\d/i.test(words) ||
    /^(messages|input)/.test(param)
  )
    return undefined;
  if (param === "service_tier" || NO_SUCH_TIER.test(words)) return "serviceTier";
  if (!UNSUPPORTED.test(words)) return undefined;
  return SETTING_OF_PARAMETER.find(([parameter]) => parameter.test(`${param} ${words}`))?.[1];
}

function quota(words: string, detail: string, statedMs?: number): Failure {
  // Google states a delay of seconds even for a daily quota, which it renews at midnight in California.
  const waitMs = /\wperday/i.test(words) ? untilMidnightMs("America/Los_Angeles") : statedMs;
  const neverReturns = /\blimit: 0\b/.test(words) || (waitMs ? waitMs > 2 * DAY_MS : DAILY.test(words));
  if (neverReturns) return { scope: "billing", detail };
  // Slowing requests helps with either limit, so that is the guess.
  const isTokens =
    /\btokens?\b|tokensper|\b[IO]?TP[MD]\b/i.test(words) && !/\bRP[MD]\b|requests ?per/i.test(words);
  return { scope: "quota", limit: isTokens ? "tokens" : "requests", detail, retryAfterMs: waitMs };
}

function untilMidnightMs(timeZone: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = new Date()
    .toLocaleTimeString("en-GB", { timeZone })
    .split(":")
    .map(Number);
  return DAY_MS - ((hours * 60 + minutes) * 60 + seconds) * 1000;
}
