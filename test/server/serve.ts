import { expect, onTestFinished } from "vitest";
import { startServer } from "../../src/server/server.ts";
import type { Project } from "../support/project.ts";

export const TOKEN = "test-token-0123456789";

function clientOf(url: string, token = TOKEN) {
  /** A plain object is sent as JSON, and anything else as it is. */
  async function api(method: string, path: string, body?: any, headers = {}) {
    const isForm = body instanceof FormData;
    const response = await fetch(url + path, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(body !== undefined && !isForm && { "content-type": "application/json" }),
        ...headers,
      },
      ...(body !== undefined && { body: isForm || typeof body === "string" ? body : JSON.stringify(body) }),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    const text = bytes.toString();
    return {
      status: response.status,
      headers: response.headers,
      bytes,
      body: isJson ? JSON.parse(text) : text,
    };
  }
  const get = async (path: string) => (await api("GET", path)).body;
  const untilStatus = (id: string, status: string) =>
    expect.poll(async () => (await get(`/api/runs/${id}`)).status, { timeout: 60_000 }).toBe(status);
  return { url, token, api, get, untilStatus };
}

/** Starts a real `taskyard serve` process. */
export async function startServe(project: Project, ...args: string[]) {
  const process = project.start(["serve", "--port", "0", ...args], { env: { TASKYARD_TOKEN: TOKEN } });
  await process.said("Serving at");
  return { ...process, ...clientOf(/Serving at (http:[\d/.:]+)/.exec(process.output.stderr)![1]) };
}

/** The same server in this process, which is much quicker to start. */
export async function serveHere(project: Project, options = {}, yardOptions = {}) {
  const yard = await project.open(yardOptions);
  const server = await startServer(yard, { port: 0, token: TOKEN, ...options });
  onTestFinished(() => server.close());
  return { yard, close: () => server.close(), ...clientOf(server.url) };
}

export function form(run: object, name: string, content: string | Uint8Array<ArrayBuffer>) {
  const data = new FormData();
  data.set("run", JSON.stringify(run));
  data.set("file", new Blob([content]), name);
  return data;
}
