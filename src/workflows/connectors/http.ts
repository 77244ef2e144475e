import { request } from "undici";
import { clip } from "../../shared/clip.ts";
import { messageOf } from "../../shared/errors.ts";
import { retryAfterMs } from "../../shared/model/rate-limits.ts";
import { type ReplyHeaders, Transport } from "../../shared/model/transport.ts";
import { DeliveryRefusedError, RetryAfterError } from "../errors.ts";

const TIMEOUT_MS = 60_000;
const QUOTED_CHARS = 300;
/** For a rate limit that names no time. */
const DEFAULT_WAIT_MS = 60_000;
/** A later try can succeed, if need be once the credentials are corrected. */
const TRANSIENT = new Set([401, 403, 408]);

export interface Call {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  query?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
}

export interface Reply {
  /** For messages: who was asked what. */
  subject: string;
  status: number;
  headers: ReplyHeaders;
  text: string;
}

const transport = new Transport();

/** Sends one request. It follows no redirect, so credentials and writes go only where the user said. */
export async function send(
  vendor: string,
  address: string,
  headers: Record<string, string>,
  { method = "GET", query, body, signal }: Call,
): Promise<Reply> {
  const url = new URL(address);
  url.search = new URLSearchParams(query).toString();
  const subject = `${vendor}, ${method} ${url.pathname}`;
  const dispatcher = transport.dispatcherFor(url);
  if (!dispatcher) throw new Error(`${subject}: HTTPS_PROXY or HTTP_PROXY is no proxy's address.`);
  try {
    const reply = await request(url, {
      method,
      dispatcher,
      headers: { "user-agent": "taskyard", ...(body && { "content-type": "application/json" }), ...headers },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
    });
    return { subject, status: reply.statusCode, headers: reply.headers, text: await reply.body.text() };
  } catch (error) {
    throw new Error(`${subject}: no reply from ${url.host}. ${messageOf(error)}`, { cause: error });
  }
}

/** When a reply that reports a rate limit allows the next request. */
function limitedUntil({ status, headers, text }: Reply): Date | undefined {
  const isSpent = headers["x-ratelimit-remaining"] === "0";
  const afterMs = retryAfterMs(headers);
  // GitHub reports its limits with either status.
  if (status !== 429 && !(status === 403 && (isSpent || afterMs || /rate limit/i.test(text))))
    return undefined;
  const resetMs = isSpent ? Number(headers["x-ratelimit-reset"]) * 1000 - vendorTime(headers) : 0;
  return new Date(Date.now() + (afterMs ?? (resetMs > 0 ? resetMs : DEFAULT_WAIT_MS)));
}

/** The time by the vendor's clock, which may differ from ours. */
export function vendorTime(headers: ReplyHeaders): number {
  return Date.parse(String(headers.date)) || Date.now();
}

/** Throws the error that tells the outbox what to do, unless the request succeeded. */
export function assertOk(reply: Reply): void {
  const { subject, status, text } = reply;
  if (status < 300) return;
  const until = limitedUntil(reply);
  if (until) throw new RetryAfterError(`${subject}: the rate limit is reached.`, { until });
  const detail = status < 400 ? `It has moved to ${String(reply.headers.location)}.` : text.trim();
  const message = `${subject}: HTTP ${status}. ${clip(detail, QUOTED_CHARS)}`;
  if (status === 409) throw new RetryAfterError(message, { until: new Date(), scope: "ticket" });
  throw status >= 500 || TRANSIENT.has(status) ? new Error(message) : new DeliveryRefusedError(message);
}

export function jsonOf<T>(reply: Reply): T {
  assertOk(reply);
  try {
    return JSON.parse(reply.text) as T;
  } catch {
    throw new Error(`${reply.subject}: the reply is not JSON. Check the connector's baseUrl.`);
  }
}
