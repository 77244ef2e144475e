// The results of requests that got no answer.
import type { Result } from "./client.ts";
import type { Failure } from "./failure.ts";

/** It was never sent, since one of the model's settings is wrong. */
export function misconfigured(setting: string, detail: string): Result {
  return { delivery: "unreachable", failure: { scope: "config", setting, detail } };
}

/** It was never sent, since the model would miss a part of it. */
export function unsendable(detail: string): Result {
  return {
    delivery: "unreachable",
    failure: { scope: "task", code: "provider_error", retry: false, detail },
  };
}

export function undelivered(delivery: Result["delivery"], detail: string): Result & { failure: Failure } {
  const code = delivery === "timeout" ? "timeout" : "provider_error";
  return { delivery, failure: { scope: "unknown", code, retry: true, detail } };
}
