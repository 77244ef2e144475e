import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { isActive } from "../shared/store/runs/run-state.ts";
import type { Approval } from "./approvals.ts";
import type { DriverEvent, Driving } from "./host/driving.ts";
import type { RunReport } from "./report/run-report.ts";

export const POLL_MS = 200;

export type RunEvent =
  /** At each interval. */
  | { type: "progress"; report: RunReport }
  /** A line of the script's console, or a script of the main agent as it starts. A late reader still gets them all. */
  | DriverEvent
  /** Once for each tool call that is held. */
  | { type: "approval"; approval: Approval }
  /** The run has finished or paused. It is always last. */
  | { type: "end"; report: RunReport };

export interface EventOptions<Type extends RunEvent["type"] = RunEvent["type"]> {
  /** Default: all. */
  types?: readonly Type[];
  /** How often events are gathered. Default: 200. */
  intervalMs?: number;
  /** Ends the loop, and leaves the run alone. */
  signal?: AbortSignal;
}

const TYPES = ["progress", "log", "script", "approval", "end"] as const;

export const eventOptionsSchema = z.strictObject({
  types: z.array(z.enum(TYPES)).default([...TYPES]),
  intervalMs: z.int32().positive().default(POLL_MS),
  signal: z.instanceof(AbortSignal).optional(),
});

export interface Watched {
  driving?: Driving;
  closed: AbortSignal;
  report(): Promise<RunReport>;
  approvals(): Promise<Approval[]>;
  /** Rethrows the error, if this process stopped driving the run because of one. */
  checkStop(report: RunReport): Promise<void>;
}

/** Each reader starts from the first event, so one that joins late misses nothing. */
export async function* eventsOf(
  run: Watched,
  { types, intervalMs, signal }: z.output<typeof eventOptionsSchema>,
): AsyncIterable<RunEvent> {
  const { driving } = run;
  const wake = AbortSignal.any([run.closed, signal, driving?.ended].filter((each) => each !== undefined));
  let yielded = 0;
  let held = new Set<string>();

  async function newApprovals(): Promise<RunEvent[]> {
    const approvals = types.includes("approval") ? await run.approvals() : [];
    const unseen = approvals.filter(({ id }) => !held.has(id));
    held = new Set(approvals.map(({ id }) => id));
    return unseen.map((approval) => ({ type: "approval", approval }));
  }

  function* wanted(events: RunEvent[]): Iterable<RunEvent> {
    for (const event of events) if (types.includes(event.type) && !signal?.aborted) yield event;
  }

  while (!signal?.aborted) {
    const driven = driving?.ended.aborted;
    const fromDriver = driving?.events.slice(yielded) ?? [];
    yielded += fromDriver.length;
    yield* wanted(fromDriver);

    const report = await run.report();
    yield* wanted([{ type: "progress", report }, ...(await newApprovals())]);
    if (driven ?? !isActive(report.summary.status)) {
      await run.checkStop(report);
      return yield* wanted([{ type: "end", report }]);
    }
    await sleep(intervalMs, undefined, { signal: wake }).catch(() => {});
  }
}
