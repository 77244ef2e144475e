// All that the rest of the code knows of traces. OpenTelemetry is loaded only when an exporter is set.
import type { Address, Result } from "../model/client.ts";
import type { Request } from "../model/message.ts";
import type { TaskOutcome } from "../tasks/outcome.ts";
import type { Usage } from "../tasks/usage.ts";

/** What a checkpoint keeps for the next attempt: when the task's first job was added, and when it was saved. */
export type TraceTimes = [firstQueuedAt: number, savedAt: number];

export interface TracedTask {
  runId: string;
  /** Tells the run from a deleted one with the same id. */
  runUid: string;
  seq: number;
  /** From 0. */
  row: number | undefined;
  role: string;
  simulated: boolean;
  isRedacted: boolean;
  /** When this attempt's job was added. Times are milliseconds since 1970, except where they say otherwise. */
  queuedAt: number;
  /** From a checkpoint. */
  earlier: TraceTimes | undefined;
}

export interface TracedRequest {
  model: string;
  address?: Pick<Address, "baseUrl" | "provider">;
  /** Only as the gateway sent it, which is after `redact`. */
  request?: Request;
  result: Result;
  usage: Usage | undefined;
  /** By `performance.now()`. A reply from a batch has none. */
  sentAt?: number;
}

/** One attempt's part of a task's trace. Each call records something that has just ended. */
export interface TaskTrace {
  times(): TraceTimes;
  request(request: TracedRequest): void;
  /** `startedAt` is by `performance.now()`. */
  toolCall(call: { name: string; id?: string; startedAt: number; failed: boolean }): void;
  /** Only for the one outcome that closed the task. */
  close(outcome: TaskOutcome): void;
}

export interface Tracing {
  begin(task: TracedTask): TaskTrace;
  /** Sends the spans that are left. Never rejects. */
  close(): Promise<void>;
}

/** `undefined` unless the standard variables ask for traces. No fault in tracing may stop a run, so each is a notice. */
export async function openTracing(notify: (message: string) => void): Promise<Tracing | undefined> {
  const { env } = process;
  const hasEndpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const exporter = env.OTEL_TRACES_EXPORTER?.trim().toLowerCase() || (hasEndpoint ? "otlp" : "none");
  if (exporter === "none" || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return undefined;
  return (await import("./start.ts")).startTracing(exporter.split(/\s*,\s*/), notify);
}
