import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";
import { LIMITS } from "../limits.ts";
import { isLoopbackUrl } from "../loopback.ts";

export type ReplyHeaders = Record<string, string | string[] | undefined>;

export type HttpResult =
  | { kind: "answered"; status: number; headers: ReplyHeaders; text: string }
  | { kind: "timeout" | "unreachable" | "reset" | "too_large"; detail: string };

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string;
  timeoutMs: number;
}

/** Each request has one deadline of its own. HTTP/1.1, so that closing a connection ends just one request. */
const POOL = { headersTimeout: 0, bodyTimeout: 0, allowH2: false };

/** Pooled HTTP connections, as many as there are requests in flight. */
export class Transport {
  readonly #direct = new Agent(POOL);
  #proxied: Dispatcher | undefined;

  /** Rejects only with the signal's reason. A request that is given up closes its connection. */
  post({ url, headers, body, timeoutMs }: Post, signal: AbortSignal): Promise<HttpResult> {
    const dispatcher = isLoopbackUrl(url) ? this.#direct : (this.#proxied ??= new EnvHttpProxyAgent(POOL));
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const chunks: Buffer[] = [];
      let bytes = 0;
      let head = { status: 0, headers: {} as ReplyHeaders };
      let connection: Dispatcher.DispatchController | undefined;
      let over = false;

      const finish = (result?: HttpResult): void => {
        over = true;
        clearTimeout(deadline);
        signal.removeEventListener("abort", onAbort);
        if (result) resolve(result);
        else reject(signal.reason);
      };
      const giveUp = (result?: HttpResult): void => {
        finish(result);
        connection?.abort(new Error("given up"));
      };
      const onAbort = (): void => giveUp();
      const deadline = setTimeout(
        () => giveUp({ kind: "timeout", detail: `no reply in ${timeoutMs} ms` }),
        timeoutMs,
      );
      signal.addEventListener("abort", onAbort);

      dispatcher.dispatch(
        { origin: url.origin, path: url.pathname + url.search, method: "POST", headers, body },
        {
          onRequestStart(controller) {
            connection = controller;
            if (over) giveUp();
          },
          onResponseStart(_controller, status, replyHeaders) {
            head = { status, headers: replyHeaders };
          },
          onResponseData(_controller, chunk) {
            bytes += chunk.length;
            if (bytes <= LIMITS.replyBytes) chunks.push(chunk);
            else giveUp({ kind: "too_large", detail: `a reply of more than ${LIMITS.replyBytes} bytes` });
          },
          onResponseEnd: () => finish({ kind: "answered", ...head, text: Buffer.concat(chunks).toString() }),
          onResponseError(_controller, error: NodeJS.ErrnoException) {
            finish({
              kind: connection ? "reset" : "unreachable",
              detail: error.message || String(error.code),
            });
          },
        },
      );
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#direct.destroy(), this.#proxied?.destroy()]);
  }
}
