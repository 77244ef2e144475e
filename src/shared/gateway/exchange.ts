import { isDeepStrictEqual } from "node:util";
import type { Result } from "../model/client.ts";
import type { Request } from "../model/message.ts";
import { type AttemptOutcome, isOutcome, REQUEUE } from "../tasks/outcome.ts";
import type { RequestReport, Usage } from "../tasks/usage.ts";
import type { Caller } from "./caller.ts";
import type { Release } from "./concurrency-limit.ts";
import { OutputLimit } from "./output-limit.ts";
import { estimateTokens, type Price, usageOfReply } from "./prices.ts";
import type { CostReservation, PricedRequest } from "./task-budget.ts";
import type { Route } from "./routes.ts";

/** A proxy gave up waiting for the model, which may have gone on. */
const GATEWAY_TIMEOUTS = new Set([504, 524]);

export interface Sending {
  request: Request;
  /** On top of the endpoint's. */
  headers: Record<string, string>;
  timeoutMs: number;
}

export interface Exchange {
  result: Result;
  sentAt: number;
  /** It timed out in the server's own queue. */
  wasQueued: boolean;
  /** What the cost cap limited its reply to. */
  outputLimit?: number;
}

/**
 * Admits one request, sends it and counts its cost. Retries and probes come through here too. Resolves to `undefined`,
 * with nothing sent, if the route failed for others while this request waited.
 */
export async function exchange(
  route: Route,
  sending: Sending,
  caller: Caller,
): Promise<Exchange | AttemptOutcome | undefined> {
  const limit = new OutputLimit(route.deployment);
  for (;;) {
    const sent = await sendOnce(route, sending, caller, limit);
    if (!sent || isOutcome(sent) || !limit.wasInTheWay(sent.outputLimit, sent.result)) return sent;
  }
}

async function sendOnce(
  route: Route,
  { request, headers, timeoutMs }: Sending,
  caller: Caller,
  limit: OutputLimit,
): Promise<Exchange | AttemptOutcome | undefined> {
  const { deployment, name: model } = route;
  const { health, rejection } = deployment;
  const { outage } = health;
  const { signal } = caller;
  let prepared = route.client.prepare(request);
  const { inputChars } = prepared;
  let release: Release | undefined, caching, reservation, paid;
  deployment.load++;
  try {
    const price = await route.price;
    caching = prepared.cacheable && (await deployment.cache?.admit(prepared.cacheable, caller));
    const cacheMarks = caching?.marks;
    // Whatever is marked may have to be written.
    const dearest = caching?.isMarked && price?.cacheWrite ? { ...price, input: price.cacheWrite } : price;
    release = await deployment.concurrency?.acquire(timeoutMs, caller);
    // The quota comes last, so that nothing delays a request past the moment that was booked for it.
    const reserved = await caller.budget?.reserve(
      { model, price: dearest, ...limit.sizeOf(prepared) },
      caller,
    );
    if (reserved && isOutcome(reserved)) return reserved;
    reservation = reserved;
    const outputLimit = reservation?.outputLimit;
    if (outputLimit || cacheMarks)
      prepared = route.client.prepare({
        ...request,
        cacheMarks,
        maxOutputTokens: outputLimit ?? request.maxOutputTokens,
      });
    const ticket = signal.aborted ? undefined : deployment.rateLimiter?.admit(prepared, caller);
    if ((ticket?.turn && !(await ticket.turn)) || signal.aborted) return REQUEUE;
    // A role's headers may hold a key of its own.
    if (deployment.rejection !== rejection && isDeepStrictEqual(deployment.rejection!.headers, headers))
      return deployment.rejection!.outcome;
    if (health.outage && !outage) return undefined;
    if (!(await caller.maySend())) return REQUEUE;

    const sentAt = performance.now();
    const result = await prepared.send({ signal, timeoutMs, headers });
    paid = account(caller, { model, inputChars, price }, result, reservation);
    caller.trace?.request({ model, address: route.address, request, result, usage: paid, sentAt });
    ticket?.settle(result);
    caching?.settle(result, sentAt);
    caching = undefined;
    const wasQueued = release?.(result, performance.now() - sentAt) ?? false;
    release = undefined;
    if (result.delivery === "answered" || result.delivery === "page") health.hasAnswered = true;
    if (paid && result.failure?.scope !== "unknown") health.markUp(sentAt);
    return result.delivery === "aborted" ? REQUEUE : { result, sentAt, wasQueued, outputLimit };
  } finally {
    deployment.load--;
    caching?.settle();
    release?.(undefined, 0);
    reservation?.settle(paid);
  }
}

/**
 * Tells the caller what a request cost, and returns the usage of its reply, if one came. A request whose cost will
 * never be known keeps its reservation, as an estimate.
 */
export function account(
  caller: Caller,
  { model, inputChars, price }: PricedRequest,
  result: Result,
  reservation?: CostReservation,
): Usage | undefined {
  const report = reportOf(model, result, inputChars, price);
  const kept = reservation && hasUnknownCost(result) ? reservation.tokens : undefined;
  caller.afterRequest(kept ? { ...report, usage: usageOfReply(kept, price, { estimated: true }) } : report);
  return report.usage;
}

export function reportOf(
  model: string,
  result: Result,
  inputChars: number,
  price: Price | undefined,
): RequestReport {
  const { failure, serviceTier, isLocal } = result;
  const text = result.reply ? result.reply.message.text : result.text;
  const tokens = result.tokens ?? (text === undefined ? undefined : estimateTokens(inputChars, text.length));
  return {
    model,
    outcome: !failure ? "ok" : failure.scope === "quota" ? "rate_limited" : "error",
    usage: tokens && usageOfReply(tokens, price, { estimated: !result.tokens, serviceTier, isLocal }),
  };
}

function hasUnknownCost({ delivery, status = 0, tokens, failure }: Result): boolean {
  if (tokens || !failure) return false;
  if (delivery !== "answered")
    return delivery === "timeout" || delivery === "reset" || delivery === "aborted";
  const wasCut = failure.scope === "task" && failure.code === "truncated";
  return wasCut || GATEWAY_TIMEOUTS.has(status) || (status === 200 && failure.scope === "unknown");
}
