import { clip } from "../clip.ts";
import { type Endpoint, ENV_ENDPOINT, type GatewayModel } from "../config/roles.ts";
import type { Pause } from "../tasks/outcome.ts";
import { PauseError } from "./caller.ts";

const DETAIL_CHARS = 600;
/** Anything shorter is no secret, and hiding it would garble the message. */
const MIN_SECRET_CHARS = 4;
/** Providers echo a key with its middle starred out, which still shows both ends. */
const STARRED_KEY = /[\w-]{1,40}\*{4,}[\w-]{0,40}/g;
const ENV_NAMES: Record<string, string> = { apiKey: "OPENAI_API_KEY", baseUrl: "OPENAI_BASE_URL" };

/** A pause that holds for every caller of a model, unlike one that a single caller's gate throws. */
export class ModelPause extends PauseError {
  /** The key of the model's setting that is to blame. */
  readonly setting: string;

  constructor(pause: Pause, setting: string) {
    super(pause);
    this.setting = setting;
  }
}

export function secretsOf(endpoint: Endpoint, roleHeaders: Record<string, string>): string[] {
  const { password, searchParams } = new URL(endpoint.baseUrl);
  const values = [...Object.values(endpoint.headers), ...Object.values(roleHeaders)];
  const credentials = values.map((value) => value.replace(/^\w+ /, ""));
  return [endpoint.apiKey?.trim() ?? "", password, ...searchParams.values(), ...values, ...credentials];
}

export function redact(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret.length >= MIN_SECRET_CHARS)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text);
}

/** A provider's words, fit to show: one short line with no secret in it. */
export function safeDetail(detail: string, secrets: string[]): string {
  return clip(redact(detail, secrets), DETAIL_CHARS)
    .replaceAll(STARRED_KEY, "[hidden]")
    .replaceAll(/[\s\p{Cc}]+/gu, " ");
}

/** A model's setting, as the user would look for it. */
export function settingName({ endpoint: key }: GatewayModel, setting: string, endpoint?: Endpoint): string {
  const inherited = endpoint?.inherited?.[setting];
  if (setting === "apiKey" && endpoint && endpoint.apiKey === undefined)
    return inherited || key === ENV_ENDPOINT
      ? `${ENV_NAMES.apiKey}, which is not set: put it in the environment or in this folder's .env`
      : `models.${key}.apiKey, which is not set: ${ENV_NAMES.apiKey} is kept for the service at ${ENV_NAMES.baseUrl}`;
  if (inherited) return `${ENV_NAMES[setting]}, which stands in for models.${key}.${setting}`;
  if (key !== ENV_ENDPOINT) return `models.${key}.${setting}`;
  return ENV_NAMES[setting] ?? `the model's \`${setting}\` in the config (set it under \`models\`)`;
}

export function configPause(
  modelName: string,
  detail: string,
  check: string,
  setting = "apiKey",
): ModelPause {
  const message = `Model "${modelName}" can't be used (${detail}). Check ${check}.`;
  return new ModelPause({ reason: "config", message }, setting);
}

export function settingPause(
  model: GatewayModel,
  detail: string,
  setting: string,
  endpoint?: Endpoint,
): ModelPause {
  return configPause(model.name, detail, settingName(model, setting, endpoint), setting);
}

export function billingPause(modelName: string, detail: string, keySetting: string): ModelPause {
  const message = `Model "${modelName}" is out of credit or past a spending limit (${detail}). Add credit or raise the limit for the account behind ${keySetting}.`;
  return new ModelPause({ reason: "billing", message }, "apiKey");
}

export function costCapPause(maxCostUsd: number): Pause {
  return {
    reason: "budget",
    message: `The run reached its cost cap of $${maxCostUsd}. Raise it with --max-cost.`,
  };
}

export function unpricedMessage(modelName: string): string {
  return `A cost cap can't be held, because the price of model "${modelName}" isn't known. Give the model a \`price\` under \`models\` in the config and start a new run, or leave out the cap.`;
}
