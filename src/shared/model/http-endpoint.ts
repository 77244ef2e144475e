import type { Adapter } from "./adapter.ts";
import { anthropic } from "./anthropic.ts";
import type { Address, Result, SendOptions } from "./client.ts";
import type { Dialect } from "./dialects.ts";
import type { HttpResult, Transport } from "./transport.ts";
import { misconfigured, undelivered } from "./undelivered.ts";

export interface HttpEndpoint {
  /** What every request comes to, if the address or the key can't be right. */
  problem: Result | undefined;
  headersWith(more: Record<string, string>): Record<string, string>;
  post(body: string, options: SendOptions): Promise<HttpResult>;
}

/** One API's path at one address. */
export function httpEndpoint(
  address: Address,
  adapter: Pick<Adapter, "path" | "headers">,
  dialect: Dialect,
  transport: Transport,
): HttpEndpoint {
  const url = urlOf(address.baseUrl, adapter, dialect);
  const apiKey = address.apiKey?.trim();
  const usual = headersOf(apiKey, adapter, dialect, address.headers);
  const headersWith: HttpEndpoint["headersWith"] = (more) =>
    Object.keys(more).length > 0
      ? headersOf(apiKey, adapter, dialect, { ...address.headers, ...more })
      : usual;
  return {
    problem: problemWith(url, apiKey),
    headersWith,
    post: (body, { headers, timeoutMs, signal }) =>
      transport.post({ url: url!, headers: headersWith(headers), body, timeoutMs }, signal),
  };
}

function problemWith(url: URL | undefined, apiKey = ""): Result | undefined {
  if (!url) return misconfigured("baseUrl", "its address is no http or https URL");
  if (/[^ -~]/.test(apiKey)) return misconfigured("apiKey", "its key has a character that no key has");
  return undefined;
}

export function urlOf(
  baseUrl: string,
  adapter: Pick<Adapter, "path">,
  { hosts, basePath, defaultBaseUrl = "" }: Dialect,
): URL | undefined {
  const url = URL.parse(baseUrl);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  let base = url.pathname.replace(/\/+$/, "");
  if (!base && hosts?.test(url.hostname)) base = basePath ?? URL.parse(defaultBaseUrl)?.pathname ?? "";
  // Anthropic's SDKs take the address without the version, so that is how services publish it.
  if (adapter === anthropic && !base.endsWith("/v1")) base += "/v1";
  url.pathname = base + adapter.path;
  return url;
}

/** Header names ignore case, so a later one replaces an earlier one however it is spelt. */
export function headersOf(
  apiKey: string | undefined,
  adapter: Pick<Adapter, "path" | "headers">,
  { keyHeader }: Dialect,
  given: Record<string, string>,
): Record<string, string> {
  const own = Object.fromEntries(Object.entries(given).map(([name, value]) => [name.toLowerCase(), value]));
  const headers: Record<string, string> = { "content-type": "application/json", ...adapter.headers };
  // A key in the user's own headers takes the place of both of ours.
  if (apiKey && !own.authorization && !(keyHeader && own[keyHeader])) {
    headers.authorization = `Bearer ${apiKey}`;
    // A JSON Web Token, such as Microsoft Entra's, is taken only as a bearer token.
    if (keyHeader && !apiKey.startsWith("eyJ")) headers[keyHeader] = apiKey;
  }
  return { ...headers, ...own };
}

export function unanswered({ kind, detail }: Exclude<HttpResult, { kind: "answered" }>): Result {
  if (kind === "bad_proxy") return misconfigured("baseUrl", detail);
  if (kind !== "too_large") return undelivered(kind, detail);
  return { delivery: "reset", failure: { scope: "task", code: "provider_error", retry: false, detail } };
}
