import type { ConfiguredModel, Endpoint } from "../config/roles.ts";
import { SIMULATOR } from "../config/simulated.ts";
import { getOrInsert } from "../get-or-insert.ts";
import type { Address, ModelClient } from "../model/client.ts";
import { chargedTokens, dialectOf } from "../model/dialects.ts";
import { embeddingsClient } from "../model/embeddings.ts";
import { httpClient } from "../model/http-client.ts";
import { Transport } from "../model/transport.ts";
import type { Outage } from "../store/fleet/members.ts";
import { quotaIdOf } from "../store/fleet/quotas.ts";
import type { Store } from "../store/store.ts";
import type { AttemptOutcome } from "../tasks/outcome.ts";
import { CachePlanner } from "./cache-planner.ts";
import { ConcurrencyLimit } from "./concurrency-limit.ts";
import { secretsOf } from "./explain.ts";
import { Health } from "./health.ts";
import { type Price, priceOf } from "./prices.ts";
import { type Quota, RateLimiter } from "./rate-limiter.ts";
import { epochMs } from "./waits.ts";

/** What the quota of a LangChain model is listed under. */
const LANGCHAIN_ENDPOINT = "$langchain";
/** Only a task sends a probe, so with no work left nothing is known of an outage any more. */
const UNPROBED_MS = 60_000;

/** A model that brings its own client, as a LangChain chat model does. */
export interface WrappedModel {
  kind: "wrapped";
  name: string;
  client: ModelClient;
  address: Pick<Address, "baseUrl" | "provider">;
  secrets: string[];
  contextTokens?: number;
}

export type Model = ConfiguredModel | WrappedModel;

/** What this process knows of one model at one endpoint. Runs and roles share it. */
export interface Deployment {
  health: Health;
  rateLimiter?: RateLimiter;
  concurrency?: ConcurrencyLimit;
  cache?: CachePlanner;
  /** The latest time that its key, account or address was refused. */
  rejection?: { at: number; outcome: AttemptOutcome; headers: Record<string, string> };
  /** The lowest output limit that the model has refused, or 0 if it takes none. */
  refusedLimit?: number;
  /** The provider takes the output limit from its token quota, used or not. */
  chargesLimit?: boolean;
  /** Requests that are in flight, or about to be. */
  load: number;
}

/** One way to send a request: a deployment, with the settings that a run has pinned. */
export interface Route {
  name: string;
  client: ModelClient;
  deployment: Deployment;
  endpoint?: Endpoint;
  address: WrappedModel["address"];
  secrets: string[];
  price: Promise<Price | undefined>;
  hasFallback?: boolean;
  /** A fallback, or another endpoint. */
  hasAlternative?: boolean;
  /** On the flex tier even a tiny request may wait for minutes. */
  isFlex?: boolean;
}

/** Makes each model's routes once. */
export class Routes {
  readonly #endpoints: ReadonlyMap<string, Endpoint[]>;
  readonly #store: Store | undefined;
  readonly #routes = new WeakMap<Model, Route[]>();
  readonly #deployments = new Map<string, Deployment>();
  readonly #limiters = new Map<string, RateLimiter>();
  readonly #healths = new Map<string, { model: string; health: Health }>();
  readonly #transport = new Transport();

  constructor(endpoints: ReadonlyMap<string, Endpoint[]>, store?: Store) {
    this.#endpoints = endpoints;
    this.#store = store;
  }

  /** One for each of the model's endpoints that this process's config has. */
  of(model: Model): Route[] {
    return getOrInsert(this.#routes, model, () =>
      model.kind === "wrapped"
        ? [this.#wrapped(model)]
        : (this.#endpoints.get(model.endpoint) ?? []).map((endpoint) => this.#http(model, endpoint)),
    );
  }

  /** The models that are down, among those that were in use lately. */
  outages(): Outage[] {
    return [...this.#healths.values()].flatMap(({ model, health: { outage } }) =>
      outage && performance.now() < outage.probeAt + UNPROBED_MS
        ? [{ model, since: epochMs(outage.since), message: outage.message, answeredBy: outage.answeredBy }]
        : [],
    );
  }

  close(): Promise<void> {
    for (const limiter of this.#limiters.values()) limiter.close();
    return this.#transport.close();
  }

  #wrapped({ name, client, address, secrets }: WrappedModel): Route {
    const deployment = this.#deployment(name, { ...address, id: LANGCHAIN_ENDPOINT });
    return { name, client, deployment, address, secrets, price: priceOf({ name }, address) };
  }

  #http(model: ConfiguredModel, endpoint: Endpoint): Route {
    const key = `${endpoint.id} ${model.api} ${model.name}`;
    return {
      name: model.name,
      client: (model.embeds ? embeddingsClient : httpClient)(model, endpoint, this.#transport),
      deployment: getOrInsert(this.#deployments, key, () => this.#deployment(model.name, endpoint)),
      endpoint,
      address: endpoint,
      secrets: secretsOf(endpoint),
      isFlex: model.serviceTier === "flex",
      hasFallback: model.fallback !== undefined,
      hasAlternative: model.fallback !== undefined || this.#endpoints.get(model.endpoint)!.length > 1,
      price: priceOf(
        model,
        endpoint.key === SIMULATOR ? endpoint.standsFor?.get(model.simulates!) : endpoint,
      ),
    };
  }

  #deployment(name: string, endpoint: Omit<Endpoint, "key" | "headers">): Deployment {
    const health = new Health();
    if (endpoint.id === SIMULATOR) return { health, load: 0 };
    this.#healths.set(quotaIdOf({ endpoint: endpoint.id, name }), { model: name, health });
    const dialect = dialectOf(endpoint);
    const rateLimiter = this.#limiter({
      endpoint: endpoint.id,
      name,
      configured: { requests: endpoint.requestsPerMinute, tokens: endpoint.tokensPerMinute },
      charge: (tokens, maxOutputTokens) => chargedTokens(dialect, tokens, maxOutputTokens),
    });
    // A hosted service refuses what it can't take, and queues nothing.
    const concurrency =
      dialect.hosting === "hosted" ? undefined : new ConcurrencyLimit(dialect.hosting === "local");
    const chargesLimit = chargedTokens(dialect, { input: 0, cachedInput: 0, output: 0 }, 1) > 0;
    return { health, rateLimiter, concurrency, cache: new CachePlanner(), chargesLimit, load: 0 };
  }

  #limiter(quota: Quota): RateLimiter | undefined {
    const store = this.#store;
    return store && getOrInsert(this.#limiters, quotaIdOf(quota), () => new RateLimiter(store, quota));
  }
}
