import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import type { Bench } from "./case.ts";
import type { RunningCommand } from "./measure.ts";
import type { Project } from "./project.ts";

export const TOKEN = "benchmark";

export interface Serve extends RunningCommand {
  signInUrl: string;
  url: string;
  /** The reply's text, for a request of any kind. Throws unless it succeeds. */
  send(path: string, request?: RequestInit): Promise<string>;
  /** A GET or, with a body, a POST. Throws unless it succeeds. */
  call<Reply>(path: string, body?: object): Promise<Reply>;
}

async function freePort(): Promise<number> {
  await using server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

/** Starts `taskyard serve`, and waits until it has joined the fleet. */
export async function startServe(bench: Bench, project: Project, flags: string[] = []): Promise<Serve> {
  const port = await freePort();
  const command = project.start(["serve", "--port", String(port), ...flags], {
    env: { TASKYARD_TOKEN: TOKEN },
  });
  const url = `http://127.0.0.1:${port}`;
  const signInUrl = `${url}/#token=${TOKEN}`;
  const pool = new Pool(url, { headersTimeout: 0 });
  bench.defer(() => pool.destroy());

  async function call<Reply>(path: string, body?: object): Promise<Reply> {
    const reply = await pool.request({
      path,
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (reply.statusCode >= 400) throw new Error(`${path}: ${await reply.body.text()}`);
    return (await reply.body.json()) as Reply;
  }

  async function send(path: string, request?: RequestInit): Promise<string> {
    const reply = await fetch(url + path, { ...request, headers: { authorization: `Bearer ${TOKEN}` } });
    if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
    return reply.text();
  }

  for (;;) {
    const fleet = await call<{ servers: { pid: number }[] }>("/api/fleet").catch(() => undefined);
    if (fleet?.servers.some(({ pid }) => pid === command.pid))
      return { ...command, url, signInUrl, send, call };
    if (await Promise.race([sleep(50), command.finished])) throw new Error("taskyard serve ended.");
  }
}
