import type { Endpoint, GatewayModel } from "../config/roles.ts";
import type { Api } from "./api.ts";
import { ModelHealth } from "./model-health.ts";
import { type ModelPause, settingPause } from "./wording.ts";

/** One model at one endpoint, over one API. */
export interface Route {
  endpoint: Endpoint;
  url: URL;
  headers: Record<string, string>;
  health: ModelHealth;
  /** The latest word that the key or the account is unusable, which spares the requests then waiting to be sent. */
  keyPause?: ModelPause;
}

/** Header names ignore case, so a later one replaces an earlier one however it is spelt. */
export function withHeaders(
  base: Record<string, string>,
  more: Record<string, string>,
): Record<string, string> {
  const entries = Object.entries(more);
  if (entries.length === 0) return base;
  return { ...base, ...Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), value])) };
}

export function routeTo(endpoint: Endpoint | undefined, model: GatewayModel, api: Api): Route {
  const unusable = (detail: string, setting: string): Error => settingPause(model, detail, setting, endpoint);
  if (!endpoint) throw unusable("this worker's config has no endpoint for it", "baseUrl");
  const url = URL.parse(endpoint.baseUrl);
  if (!url || !/^https?:$/.test(url.protocol))
    throw unusable("its address is no http or https URL", "baseUrl");
  url.pathname = url.pathname.replace(/\/*$/, api.path);

  const apiKey = endpoint.apiKey?.trim();
  if (apiKey && /[^ -~]/.test(apiKey)) throw unusable("its key has a character that no key has", "apiKey");
  const headers = {
    "content-type": "application/json",
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  return { endpoint, url, headers: withHeaders(headers, endpoint.headers), health: new ModelHealth() };
}
