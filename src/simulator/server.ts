import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../shared/errors.ts";
import type { JsonObject } from "../shared/json.ts";
import { complete } from "./completion.ts";

const PATH = "/v1/chat/completions";
/** Room for every connection that a worker opens at once. */
const BACKLOG = 4096;

export interface Simulator {
  /** Ends in `/v1`. */
  baseUrl: string;
  close(): Promise<void>;
}

/** Serves Chat Completions on loopback. A reply takes between half and one and a half times `latencyMs`. */
export async function startSimulator({ latencyMs = 0 }: { latencyMs?: number } = {}): Promise<Simulator> {
  // Idle connections stay open, so that a client never sends on one that is closing.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    answer(request, response, latencyMs).catch((error: unknown) => refuse(response, 400, messageOf(error)));
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: BACKLOG }), "listening");
  const address = server.address();
  if (typeof address !== "object" || address === null) throw new Error("The simulator got no port.");
  return {
    baseUrl: `http://127.0.0.1:${address.port}/v1`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function answer(request: IncomingMessage, response: ServerResponse, latencyMs: number): Promise<void> {
  if (request.method !== "POST" || request.url !== PATH) {
    return refuse(response, 404, `The simulator serves only POST ${PATH}.`);
  }
  const reply = complete(await text(request));
  if (latencyMs > 0) await sleep(latencyMs * (0.5 + Math.random()), undefined, { ref: false });
  send(response, 200, reply);
}

function refuse(response: ServerResponse, status: number, message: string): void {
  send(response, status, { error: { message, type: "invalid_request_error" } });
}

function send(response: ServerResponse, status: number, body: JsonObject): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
