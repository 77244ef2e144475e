import type { Budget } from "../../config/schema.ts";
import { wellFormedJson } from "../../json.ts";
import type { Pause } from "../../tasks/outcome.ts";
import { pairsOf } from "../../redis/connection.ts";
import { CallLog } from "./calls/call-log.ts";
import { LEASE_MS } from "./lease.ts";
import { luaScript } from "../../redis/lua-script.ts";
import { meterSkipped } from "./usage/metering.ts";
import { decodeOpenTasks } from "./tasks/open-tasks.ts";
import { markFinished, removeFromIndex } from "./run-index.ts";
import { RUN_PARTS, type RunKeys } from "./run-keys.ts";
import type { PinnedRun, RunSpec } from "./run-spec.ts";
import type { RunStatus } from "./run-state.ts";

const CONTROL_SCRIPT = luaScript(import.meta, "control");

// What any process may do to a run, owner or not. Each returns the status that the run had before.

function order(run: RunKeys, request: object): Promise<[RunStatus | null, string[]]> {
  return run.script(CONTROL_SCRIPT, [wellFormedJson(request)]);
}

export async function pauseRun(run: RunKeys, pause: Pause): Promise<RunStatus | null> {
  return (await order(run, { action: "pause", pause }))[0];
}

/** An `owner` gets the lease in the same step, unless a live one has it, so that no server takes the run first. */
export async function resumeRun(run: RunKeys, budget: Budget, owner?: string): Promise<RunStatus | null> {
  return (
    await order(run, { action: "resume", budget: JSON.stringify(budget), owner, leaseMs: LEASE_MS })
  )[0];
}

export async function cancelRun(run: RunKeys, spec: RunSpec): Promise<RunStatus | null> {
  const [before, withdrawn] = await order(run, { action: "cancel" });
  await Promise.all([
    run.store.queues.remove(run.id, spec, decodeOpenTasks(pairsOf(withdrawn))),
    markFinished(run),
    meterSkipped(run, spec.simulated),
  ]);
  return before;
}

/** The run must have finished, or been cancelled. */
export async function deleteRun(run: RunKeys, spec: PinnedRun): Promise<void> {
  await run.store.queues.purge(run.id, spec);
  await new CallLog(run, spec).leave();
  await run.redis.unlink(...RUN_PARTS.map((part) => run.key(part)));
  if (!spec.simulated) await run.store.endGeneration();
  await removeFromIndex(run, spec.workflow);
}
