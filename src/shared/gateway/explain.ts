import { clip } from "../clip.ts";
import { type Endpoint, ENV_ENDPOINT } from "../config/roles.ts";
import { errorCodeOf, type Failure } from "../model/failure.ts";
import { type AttemptOutcome, configPause, type PauseOutcome, type TaskFailure } from "../tasks/outcome.ts";
import type { Sending } from "./exchange.ts";
import type { Route } from "./routes.ts";

const DETAIL_CHARS = 600;
/** Anything shorter is no secret, and hiding it would garble the message. */
const MIN_SECRET_CHARS = 4;
/** Providers echo a key with its middle starred out, which still shows both ends. */
const STARRED_KEY = /[\w-]{1,40}\*{4,}[\w-]{0,40}/g;
const ENV_NAMES: Record<string, string> = { apiKey: "OPENAI_API_KEY", baseUrl: "OPENAI_BASE_URL" };

export function secretsOf({ baseUrl, apiKey = "", headers }: Endpoint): string[] {
  const { password = "", searchParams } = URL.parse(baseUrl) ?? {};
  return [apiKey.trim(), password, ...(searchParams?.values() ?? []), ...Object.values(headers)];
}

/** A header's credential is hidden also without its scheme, such as `Bearer`. */
export function hideSecrets(text: string, secrets: string[]): string {
  return secrets
    .flatMap((secret) => [secret, secret.replace(/^\w+ /, "")])
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
}

/** A provider's words, fit to show: one short line with no secret in it. */
export function safeDetail(detail: string, secrets: string[]): string {
  return clip(hideSecrets(detail, secrets), DETAIL_CHARS)
    .replaceAll(STARRED_KEY, "[hidden]")
    .replaceAll(/[\s\p{Cc}]+/gu, " ");
}

function secretsIn(route: Route, { headers }: Sending): string[] {
  return [...route.secrets, ...Object.values(headers)];
}

export function detailOf(failure: Failure, route: Route, sending: Sending): string {
  return safeDetail(failure.detail, secretsIn(route, sending));
}

/** A failed request as its task would fail with it. `text` is what the model wrote, if anything. */
export function taskFailureOf(
  { failure, text }: { failure: Failure; text?: string },
  route: Route,
  sending: Sending,
): TaskFailure {
  return {
    code: errorCodeOf(failure),
    message: noAnswerMessage(route.name, detailOf(failure, route, sending)),
    lastReply: text && hideSecrets(text, secretsIn(route, sending)),
  };
}

/** A model's setting, as the user would look for it. A LangChain model has no endpoint. */
export function settingName(setting: string, endpoint: Endpoint | undefined): string {
  if (!endpoint) return "its key, name and settings";
  const { key, inherited, ownSettings } = endpoint;
  const place = `models.${ownSettings?.includes(setting) ? endpoint.id : key}.${setting}`;
  if (!setting)
    return key === ENV_ENDPOINT ? "the account and the model's settings" : `the account, and models.${key}`;
  if (setting === "apiKey" && endpoint.apiKey === undefined)
    return inherited?.apiKey || key === ENV_ENDPOINT
      ? `${ENV_NAMES.apiKey}, which is not set: put it in the environment or in this folder's .env`
      : `${place}, which is not set: ${ENV_NAMES.apiKey} is kept for the service at ${ENV_NAMES.baseUrl}`;
  if (inherited?.[setting]) return `${ENV_NAMES[setting]}, which stands in for ${place}`;
  if (key !== ENV_ENDPOINT) return place;
  return ENV_NAMES[setting] ?? `the model's \`${setting}\` in the config (set it under \`models\`)`;
}

export function settingPause(
  model: string,
  detail: string,
  setting: string,
  endpoint?: Endpoint,
): AttemptOutcome {
  const message = `Model "${model}" can't be used (${detail}). Check ${settingName(setting, endpoint)}.`;
  return configPause(message, setting);
}

export function billingPause(model: string, detail: string, endpoint?: Endpoint): PauseOutcome {
  const key = endpoint ? settingName("apiKey", endpoint) : "its key";
  const message = `Model "${model}" is out of credit or past a spending limit (${detail}). Add credit or raise the limit for the account behind ${key}.`;
  return { type: "pause", pause: { reason: "billing", message }, setting: "apiKey" };
}

export function costCapPause(maxCostUsd: number): PauseOutcome {
  const message = `The run reached its cost cap of $${maxCostUsd}. Resume it with a higher cap.`;
  return { type: "pause", pause: { reason: "budget", cap: "maxCostUsd", message } };
}

export function unpricedMessage(model: string): string {
  return `A cost cap can't be held, because the price of model "${model}" isn't known. Give the model a \`price\` under \`models\` in the config and start a new run, or leave out the cap.`;
}

export function noAnswerMessage(model: string, detail: string): string {
  return `Model "${model}" gave no answer: ${detail}`;
}

export function outageMessage(model: string, detail: string): string {
  return `Model "${model}" is not answering (${detail}). Work goes on by itself when it is back.`;
}
