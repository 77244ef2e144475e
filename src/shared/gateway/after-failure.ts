import type { Failure } from "../model/failure.ts";
import { type AttemptOutcome, REQUEUE } from "../tasks/outcome.ts";
import type { Exchange } from "./exchange.ts";
import { detailOf, outageMessage, taskFailureOf } from "./explain.ts";
import type { ModelCall } from "./gateway.ts";
import { probe } from "./probe.ts";
import type { Route } from "./routes.ts";
import { advisedWaitMs, backoffMs, LONG_WAIT_MS, NOTABLE_WAIT_MS, wait } from "./waits.ts";

/** A request that meets more outages than this may be their cause, and starts to spend attempts. */
const FREE_OUTAGES = 8;

/** Waits as the failure asks, finds out whose it is, and spends an attempt if it is the task's own. */
export async function afterFailure(
  failure: Extract<Failure, { scope: "quota" | "task" | "unknown" }>,
  { result, sentAt, wasQueued }: Exchange,
  route: Route,
  call: ModelCall,
  tries: number,
  startedAt: number,
): Promise<AttemptOutcome | undefined> {
  const { caller, retries } = call;
  const { health, rateLimiter } = route.deployment;
  const failedAt = performance.now();
  const detail = detailOf(failure, route, call);
  const advisedMs = advisedWaitMs(failure);
  const delayMs = advisedMs + backoffMs(advisedMs ? 1 : tries);
  if (wasQueued) return undefined;
  // The limiter now holds back every request for that long.
  if (failure.scope === "quota" && failure.limit !== "capacity" && rateLimiter && advisedMs > LONG_WAIT_MS)
    return undefined;

  const mayBeOutage = failure.scope !== "task" && !call.failsFast;
  if (mayBeOutage && delayMs > LONG_WAIT_MS && health.upAt < startedAt && !health.outage)
    health.markDown(outageMessage(route.name, detail), delayMs);
  if (failure.scope === "task" ? failure.retry : !health.outage) {
    // Waiting first lets other requests show whether the model works, which saves a probe.
    caller.waiting(
      delayMs > NOTABLE_WAIT_MS ? `Waiting to try model "${route.name}" again (${detail}).` : undefined,
    );
    await wait(delayMs, caller.signal);
  }
  if (failure.scope === "quota") return undefined;

  const neverSpoke = result.delivery === "timeout" && !health.hasAnswered && !route.hasAlternative;
  if (mayBeOutage && !neverSpoke) {
    const ask = (): Promise<AttemptOutcome | undefined> => probe(route, call, caller, failure);
    const outcome = health.outage ? undefined : await health.check(failedAt, caller.signal, ask);
    if (outcome) return outcome;
    if ((health.outage || health.downAt >= sentAt) && ++retries.state.outages <= FREE_OUTAGES)
      return undefined;
  }
  if (caller.signal.aborted) return REQUEUE;
  const text = result.failure && result.text;
  return retries.spend(taskFailureOf({ failure, text }, route, call), failure.retry);
}
