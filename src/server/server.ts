import { setMaxListeners } from "node:events";
import type { AddressInfo } from "node:net";
import type { FastifyReply } from "fastify";
import { type Logger, type RunService, type Taskyard, UsageError } from "../index.ts";
import { messageOf } from "../shared/errors.ts";
import { reviewTokenFor, tokenFor } from "./access.ts";
import { buildApp } from "./app.ts";
import { keptToken } from "./kept-token.ts";

const DEFAULT_PORT = 7420;
/** How long downloads and uploads may go on once the server is stopping. */
const CLOSING_MS = 5000;

export interface ServerOptions {
  /** 0 takes a free one. */
  port?: number;
  /** Default: loopback. */
  host?: string;
  /** Default: `TASKYARD_TOKEN` or, on loopback, one that is made once and kept in `.taskyard`. */
  token?: string;
  /** A second token, which can only read runs and correct rows. Default: `TASKYARD_REVIEW_TOKEN`, or none. */
  reviewToken?: string;
  /** Makes every submitted run simulated, and leaves real runs to other servers. */
  simulate?: boolean;
  logger?: Logger;
}

export interface RunningServer {
  url: string;
  token: string;
  /** Opens the page, signed in. The token is in the fragment, which browsers don't send. */
  signInUrl: string;
  /** Stops listening and taking runs. Closing the yard then hands over the runs that it has. */
  close(): Promise<void>;
}

function signalFor(stopping: AbortSignal, reply: FastifyReply, timeoutMs?: number): AbortSignal {
  const ended = new AbortController();
  const end = (): void => {
    clearTimeout(timer);
    stopping.removeEventListener("abort", end);
    ended.abort(null);
  };
  const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs);
  stopping.addEventListener("abort", end);
  reply.raw.once("close", end);
  if (stopping.aborted || reply.raw.destroyed) end();
  return ended.signal;
}

/** Serves the API, the page and the metrics, and drives submitted and orphaned runs. */
export async function startServer(yard: Taskyard, options: ServerOptions = {}): Promise<RunningServer> {
  const { port = DEFAULT_PORT, host = "127.0.0.1", simulate = false, logger } = options;
  const variable = (name: string): string | undefined => yard.project.inEnvironment(() => process.env[name]);
  const given = options.token ?? variable("TASKYARD_TOKEN");
  const offered = tokenFor(host, given);
  const token = given ? offered : await keptToken(yard.project.config.directory, offered, logger);
  const reviewToken = reviewTokenFor(host, options.reviewToken ?? variable("TASKYARD_REVIEW_TOKEN"), token);
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);

  // Runs are taken only once the port is, so that a server that can't start disturbs none.
  const serving = Promise.withResolvers<RunService>();
  const app = await buildApp(
    {
      yard,
      token,
      reviewToken,
      simulate,
      service: serving.promise,
      signalFor: (reply, timeoutMs) => signalFor(stopping.signal, reply, timeoutMs),
    },
    logger,
  );
  // A connection that is kept alive after its last reply would hold up the end.
  app.addHook("onSend", async (_, reply) => {
    if (stopping.signal.aborted) reply.header("connection", "close");
  });
  await app.listen({ port, host }).catch((error: unknown) => {
    throw new UsageError(`Can't listen: ${messageOf(error)}. Choose another --port or --host.`);
  });
  const service = await yard.serve({ simulate }).catch((error: unknown) => {
    app.server.close().closeAllConnections();
    throw error;
  });
  serving.resolve(service);

  const url = `http://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
  async function close(): Promise<void> {
    stopping.abort();
    const cutOff = setTimeout(() => app.server.closeAllConnections(), CLOSING_MS);
    await Promise.all([service.stop(), app.close()]).finally(() => clearTimeout(cutOff));
  }
  return { url, token, signInUrl: `${url}/#token=${encodeURIComponent(token)}`, close };
}
