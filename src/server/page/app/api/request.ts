import type { ErrorRecord } from "../../../../index.ts";
import { savedToken, saveToken } from "./token.ts";

export class ApiError extends Error {
  /** 0 when the server didn't answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function runPath(id: string): string {
  return `runs/${encodeURIComponent(id)}`;
}

/** Paths are relative, so the page also works behind a proxy that adds a prefix. */
export async function request(path: string, init: RequestInit = {}, token = savedToken()): Promise<Response> {
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(`api/${path}`, { ...init, headers }).catch(() => {
    throw new ApiError(0, 'The server does not answer. Check that "taskyard serve" is running.');
  });
  if (response.ok) return response;
  if (response.status === 401 && token === savedToken()) saveToken(null);
  const body = (await response.json().catch(() => ({}))) as { error?: ErrorRecord };
  throw new ApiError(response.status, body.error?.message ?? `The server answered ${response.status}.`);
}

export async function get<Reply>(path: string, signal?: AbortSignal): Promise<Reply> {
  return (await request(path, { signal })).json() as Promise<Reply>;
}

export async function post<Reply = void>(path: string, body: object = {}): Promise<Reply> {
  const response = await request(path, {
    method: "POST",
    ...(body instanceof FormData
      ? { body }
      : { body: JSON.stringify(body), headers: { "content-type": "application/json" } }),
  });
  return (response.status === 204 ? undefined : await response.json()) as Reply;
}
