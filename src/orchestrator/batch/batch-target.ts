import type { Config } from "../../shared/config/resolve.ts";
import type { ConfiguredModel, Endpoint } from "../../shared/config/roles.ts";
import { batchPriceOf } from "../../shared/gateway/batch-price.ts";
import { billingPause, safeDetail, secretsOf, settingName } from "../../shared/gateway/explain.ts";
import { type Price, priceOf } from "../../shared/gateway/prices.ts";
import { type BatchClient, batchClient } from "../../shared/model/batch/batch-client.ts";
import type { Api } from "../../shared/model/client.ts";
import { dialectOf } from "../../shared/model/dialects.ts";
import type { Failure } from "../../shared/model/failure.ts";
import { Transport } from "../../shared/model/transport.ts";
import type { RunSpec } from "../../shared/store/runs/run-spec.ts";
import type { Pause } from "../../shared/tasks/outcome.ts";
import { PauseError } from "../pause-error.ts";
import { QueueRoom } from "./queue-room.ts";

/** Where one role's requests on one API go, and what they cost there. */
export interface BatchTarget {
  model: string;
  client: BatchClient;
  price: Price | undefined;
  livePrice: Price | undefined;
  /** Shared by the roles that have this model. */
  room: QueueRoom;
  /** The provider's words, fit to show. */
  safe(detail: string): string;
  pauseFor(failure: Pick<Failure, "scope" | "detail">): PauseError;
}

/** A run's targets, each made once. A model's batches go to its first endpoint. */
export class BatchTargets {
  readonly #spec: RunSpec;
  readonly #config: Config;
  readonly #signal: AbortSignal;
  readonly #transport = new Transport();
  readonly #targets = new Map<string, Promise<BatchTarget>>();
  readonly #rooms = new Map<string, QueueRoom>();

  constructor(spec: RunSpec, config: Config, signal: AbortSignal) {
    this.#spec = spec;
    this.#config = config;
    this.#signal = signal;
  }

  of({ role, api }: { role: string; api: Api }): Promise<BatchTarget> {
    const key = `${role} ${api}`;
    if (!this.#targets.has(key)) this.#targets.set(key, this.#make(role, api));
    return this.#targets.get(key)!;
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #make(role: string, api: Api): Promise<BatchTarget> {
    const pinned = this.#spec.roles.find(({ name }) => name === role)!.model as ConfiguredModel;
    const first = this.#config.endpoints.get(pinned.endpoint)?.[0];
    if (!first) {
      const message = `Model "${pinned.name}" can't be used: this config has no endpoint for it.`;
      throw new PauseError({ reason: "config", message });
    }
    const endpoint = { ...first, headers: { ...first.headers, ...this.#config.roles.get(role)?.headers } };
    const safe = (detail: string): string => safeDetail(detail, secretsOf(endpoint));
    const roomKey = `${endpoint.id} ${pinned.name}`;
    if (!this.#rooms.has(roomKey)) this.#rooms.set(roomKey, new QueueRoom());
    return {
      model: pinned.name,
      client: batchClient(pinned, endpoint, api, { transport: this.#transport, signal: this.#signal }),
      price: await batchPriceOf(pinned, endpoint),
      livePrice: await priceOf(pinned, endpoint),
      room: this.#rooms.get(roomKey)!,
      safe,
      pauseFor: ({ scope, detail }) =>
        new PauseError(
          scope === "billing"
            ? billingPause(pinned.name, safe(detail), endpoint).pause
            : refusalPause(pinned.name, safe(detail), endpoint),
        ),
    };
  }
}

function refusalPause(model: string, detail: string, endpoint: Endpoint): Pause {
  const setting = dialectOf(endpoint).name === "azure" && !endpoint.batchDeployment ? "batchDeployment" : "";
  return {
    reason: "config",
    message: `A batch for model "${model}" did not go through (${detail}). Check ${settingName(setting, endpoint)}, and resume.`,
  };
}
