import type { TaskErrorCode } from "../tasks/outcome.ts";

/** Why a request got no reply. Its `scope` says whose problem that is, and so what to do about it. */
export type Failure = {
  /** The provider's words, which may still hold a key. */
  detail: string;
  /** How long the provider asks us to wait, in a header or in the body. */
  retryAfterMs?: number;
} &
  /**
   * `concurrency`: the server has no room for so many at once, however slowly they come.
   * `capacity`: the provider has none to spare for now, whatever our pace, as on its flex tier.
   */
  (
    | { scope: "quota"; limit: "requests" | "tokens" | "concurrency" | "capacity" }
    | { scope: "billing" }
    /** `setting` is the model's setting to look at. */
    | { scope: "config"; setting: string }
    | { scope: "task"; code: TaskErrorCode; retry: boolean }
    /** The task's if other requests succeed. If not, the config's where a setting is named, or else an outage. */
    | { scope: "unknown"; code: TaskErrorCode; retry: boolean; setting?: string }
  );

/** What a task that ends with this failure fails with. */
export function errorCodeOf(failure: Failure): TaskErrorCode {
  return "code" in failure ? failure.code : "provider_error";
}
