import type { Endpoint } from "../config/roles.ts";
import type { Reply, Tokens } from "../model/message.ts";
import type { Redaction } from "../redaction/rules.ts";
import type { Outage } from "../store/fleet/members.ts";
import type { Permits } from "../store/fleet/role-rate.ts";
import type { Store } from "../store/store.ts";
import { type AttemptOutcome, configPause, isOutcome, REQUEUE } from "../tasks/outcome.ts";
import { afterFailure } from "./after-failure.ts";
import { bestRoute, candidates, isRejected, isUp, takePermits, noteAnswerer } from "./balance.ts";
import type { Caller } from "./caller.ts";
import { exchange, type Sending } from "./exchange.ts";
import { contextTokensOf } from "./prices.ts";
import { ENDPOINT_SETTINGS, probe, reject } from "./probe.ts";
import type { Retries } from "./retries.ts";
import { type Model, type Route, Routes } from "./routes.ts";
import { wait } from "./waits.ts";

export interface ModelCall extends Sending {
  model: Model;
  caller: Caller;
  retries: Retries;
  /** Never optional, so that no new caller can forget it. */
  redaction: Redaction | undefined;
  /** Middleware has another model to try, so an outage fails the call rather than being waited out. */
  failsFast?: boolean;
  /** In a batch run. Resolves to `undefined` if the request is to go live. */
  batch?: (route: Route, call: ModelCall) => Promise<Answered | AttemptOutcome | undefined>;
}

export interface Answered extends Reply {
  tokens: Tokens | undefined;
}

const OUTAGE_POLL_MS = 50;

/** Carries the requests of every model: it alone chooses an endpoint, admits, retries and counts usage. */
export class Gateway {
  readonly #routes: Routes;
  readonly #store: Store | undefined;

  /** With a `store`, it shares each model's quota with the fleet. */
  constructor({ endpoints, store }: { endpoints: ReadonlyMap<string, Endpoint[]>; store?: Store }) {
    this.#routes = new Routes(endpoints, store);
    this.#store = store;
  }

  /** Resolves to the model's reply, or to the outcome that ends the attempt. */
  send(call: ModelCall): Promise<Answered | AttemptOutcome> {
    return call.redaction ? this.#sendRedacted(call, call.redaction) : this.#send(call);
  }

  async #sendRedacted(call: ModelCall, redaction: Redaction): Promise<Answered | AttemptOutcome> {
    const { redact } = await import("../redaction/redact.ts");
    const redacted = redact(call.request, redaction);
    if (isOutcome(redacted)) return redacted;
    const end = await this.#send({ ...call, request: redacted.request });
    return isOutcome(end) ? end : redacted.restore(end);
  }

  async #send(call: ModelCall): Promise<Answered | AttemptOutcome> {
    const first = call.batch && call.model.kind === "gateway" && this.#routes.of(call.model)[0];
    const batched = first && (await call.batch!(first, call));
    if (batched) return batched;
    const startedAt = performance.now();
    for (let tries = 1; !call.caller.signal.aborted; tries++) {
      const routes = candidates(this.#routes, call.model);
      const end = await this.#try(routes, call, tries, startedAt);
      if (end && !(isOutcome(end) && this.#hasOtherEndpoint(call.model, routes, end))) return end;
    }
    return REQUEUE;
  }

  /** How many of `wanted` jobs a queue of this model's should take, with `active` in hand. */
  takePermits(model: Model, wanted: number, active: number, timeoutMs: number): Permits {
    return takePermits(candidates(this.#routes, model), wanted, active, timeoutMs);
  }

  returnPermits(model: Model, count: number): void {
    for (const { deployment } of candidates(this.#routes, model)) deployment.rateLimiter?.takePermits(-count);
  }

  /** The size of the model's context, if it is known. */
  async contextTokensOf(model: Model): Promise<number | undefined> {
    if (model.kind === "wrapped") return model.contextTokens;
    return contextTokensOf(model.name, this.#routes.of(model)[0]?.endpoint);
  }

  outages(): Outage[] {
    return this.#routes.outages();
  }

  close(): Promise<void> {
    return this.#routes.close();
  }

  /** Resolves to `undefined` if it is worth another try. */
  async #try(
    routes: Route[],
    call: ModelCall,
    tries: number,
    startedAt: number,
  ): Promise<Answered | AttemptOutcome | undefined> {
    const { caller, model } = call;
    if (routes.length === 0)
      return configPause(
        `Model "${model.name}" can't be used: this config has no endpoint for it.`,
        "baseUrl",
      );
    const due = routes.find(({ deployment }) => deployment.health.isProbeDue);
    if (due) {
      const sending = this.#sendingTo(due, call);
      return due.deployment.health.check(performance.now(), caller.signal, () => probe(due, sending, caller));
    }
    const route = bestRoute(routes);
    if (!route) {
      noteAnswerer(routes, undefined);
      return this.#awaitRecovery(routes[0]!, call);
    }

    const isFallback = model.kind === "gateway" && route.endpoint!.key !== model.endpoint;
    if (isFallback)
      this.#store?.notify(
        `Model "${model.name}" is down, so its fallback "${route.name}" answers until it is back.`,
      );
    const sending = this.#sendingTo(route, call);
    const sent = await exchange(route, sending, caller);
    if (!sent || isOutcome(sent)) return sent;
    const { reply, failure, tokens } = sent.result;
    if (reply) {
      noteAnswerer(routes, route.name);
      if (isFallback) caller.usedFallback?.();
      return { tokens, ...reply };
    }
    if (failure.scope === "billing" || failure.scope === "config") return reject(failure, route, sending);
    return afterFailure(failure, sent, route, { ...call, ...sending }, tries, startedAt);
  }

  async #awaitRecovery(
    { deployment }: Route,
    { model, caller }: ModelCall,
  ): Promise<AttemptOutcome | undefined> {
    caller.waiting(deployment.health.outage!.message);
    if (caller.canRequeue) return REQUEUE;
    const isWorthTrying = (route: Route): boolean => isUp(route) || route.deployment.health.isProbeDue;
    while (!caller.signal.aborted && !candidates(this.#routes, model).some(isWorthTrying))
      await wait(OUTAGE_POLL_MS, caller.signal);
    return undefined;
  }

  /** A role's headers may hold a key, so a fallback at another service doesn't get them. */
  #sendingTo({ endpoint }: Route, call: ModelCall): Sending {
    const { model } = call;
    if (model.kind === "wrapped" || endpoint!.key === model.endpoint) return call;
    const { origin } = new URL(endpoint!.baseUrl);
    const isSameService = this.#routes
      .of(model)
      .some((own) => new URL(own.endpoint!.baseUrl).origin === origin);
    return isSameService ? call : { ...call, headers: {} };
  }

  /** An endpoint that refuses its key or account pauses the run only if it is the last. */
  #hasOtherEndpoint(model: Model, tried: Route[], outcome: AttemptOutcome): boolean {
    if (outcome.type !== "pause" || !ENDPOINT_SETTINGS.has(outcome.setting ?? "")) return false;
    if (!tried.some(isRejected) || candidates(this.#routes, model).some(isRejected)) return false;
    this.#store?.notify(`${outcome.pause.message} Work goes on without that endpoint.`);
    return true;
  }
}
