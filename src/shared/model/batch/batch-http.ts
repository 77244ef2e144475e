import { parseJson } from "../../json.ts";
import { parseExactly } from "../adapter.ts";
import { type Dispatcher, type FormData, request } from "undici";
import { messageOf } from "../../errors.ts";
import { failureOfError } from "../errors.ts";
import type { Failure } from "../failure.ts";
import type { Transport } from "../transport.ts";

/** For silence: a large upload or download may take longer as a whole. */
const TIMEOUTS = { headersTimeout: 600_000, bodyTimeout: 300_000 };

/** A call to a batch API that failed. `status` is 0 if no answer came, so that it may have had its effect. */
export class BatchApiError extends Error {
  readonly status: number;
  readonly failure: Failure;
  readonly isQueueFull: boolean;

  constructor(status: number, text: string) {
    const failure: Failure = status
      ? failureOfError({ status, text, body: parseJson(text) })
      : { scope: "unknown", code: "provider_error", retry: true, detail: text };
    super(failure.detail);
    this.status = status;
    this.failure = failure;
    this.isQueueFull = failure.scope === "quota" || status === 413 || text.includes("token_limit_exceeded");
  }

  /** Waiting may cure it. */
  get isTransient(): boolean {
    const { failure } = this;
    return failure.scope === "quota" || this.status === 0 || this.status === 408 || this.status >= 500;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof BatchApiError && statuses.includes(error.status);

interface Call {
  method?: "POST" | "DELETE";
  query?: Record<string, string | undefined>;
  /** JSON, or a form. */
  body?: string | Buffer | FormData;
  signal?: AbortSignal;
}

/** Calls under one base address. It follows no redirect, so the key goes nowhere else. */
export class BatchHttp {
  readonly #base: URL;
  readonly #headers: Record<string, string>;
  readonly #transport: Transport;
  readonly signal: AbortSignal;

  constructor(base: URL, headers: Record<string, string>, transport: Transport, signal: AbortSignal) {
    this.#base = base;
    this.#headers = headers;
    this.#transport = transport;
    this.signal = signal;
  }

  async json<Reply>(path: string, call: Call = {}): Promise<Reply> {
    const body = await this.#send(path, call);
    return parsed(await body.text().catch(undelivered));
  }

  /** What is gone already counts as deleted. */
  async delete(path: string): Promise<void> {
    try {
      await (await this.#send(path, { method: "DELETE" })).dump();
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  /** Each item of a list, across its pages. `cursor` is the parameter that names the last one seen. */
  async *list<Item extends { id: string }>(path: string, cursor: string, query = {}): AsyncIterable<Item> {
    for (let after: string | undefined; ;) {
      const page = await this.json<{ data?: Item[]; has_more?: boolean }>(path, {
        query: { ...query, limit: "100", [cursor]: after },
      });
      if (!Array.isArray(page.data)) throw new BatchApiError(0, `${path} is no list`);
      yield* page.data;
      after = page.data.at(-1)?.id;
      if (!page.has_more || after === undefined) return;
    }
  }

  async isList(path: string): Promise<boolean> {
    try {
      const body = await this.#send(path, { query: { limit: "1" } });
      return Array.isArray((parseJson(await body.text()) as { data?: unknown } | undefined)?.data);
    } catch (error) {
      if (hasStatus(error, 400, 404, 405, 501)) return false;
      throw error;
    }
  }

  /** Node's readline would also break a line at U+2028, which JSON may hold as it is. */
  async *jsonLines<Line>(path: string): AsyncIterable<Line> {
    const body = (await this.#send(path, {})).setEncoding("utf8");
    let rest = "";
    try {
      for await (const chunk of body) {
        const lines = (rest + (chunk as string)).split("\n");
        rest = lines.pop()!;
        for (const line of lines) if (line.trim()) yield parsed<Line>(line);
      }
    } catch (error) {
      undelivered(error);
    }
    if (rest.trim()) yield parsed<Line>(rest);
  }

  async #send(path: string, call: Call): Promise<Dispatcher.ResponseData["body"]> {
    const { method = "GET", query = {}, body, signal = this.signal } = call;
    const url = new URL(this.#base);
    url.pathname = url.pathname.replace(/\/$/, "") + path;
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const { "content-type": _, ...untyped } = this.#headers;
    const headers = typeof body === "string" || Buffer.isBuffer(body) ? this.#headers : untyped;
    const dispatcher = this.#transport.dispatcherFor(url);
    if (!dispatcher) throw new BatchApiError(407, "HTTPS_PROXY or HTTP_PROXY is no proxy's address");
    const reply = await request(url, { method, headers, body, signal, dispatcher, ...TIMEOUTS }).catch(
      undelivered,
    );
    if (reply.statusCode < 300) return reply.body;
    throw new BatchApiError(reply.statusCode, await reply.body.text().catch(undelivered));
  }
}

function undelivered(error: unknown): never {
  throw new BatchApiError(0, messageOf(error) || String((error as NodeJS.ErrnoException).code));
}

function parsed<T>(text: string): T {
  const value = parseExactly(text);
  if (value instanceof Object) return value as T;
  throw new BatchApiError(0, "a reply that is not JSON");
}
