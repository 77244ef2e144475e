import { randomUUID } from "node:crypto";
import { wellFormedJson } from "../../shared/json.ts";
import { luaScript } from "../../shared/redis/lua-script.ts";
import { repeat } from "../../shared/repeat.ts";
import { LEASE_MS } from "../../shared/store/runs/lease.ts";
import { ifRedisAnswers } from "../../shared/telemetry/health.ts";
import type { WorkflowKeys } from "./keys.ts";
import { encodeFields, type StateChanges } from "./state.ts";

const LEASE_SCRIPT = luaScript(import.meta, "lease");
const RENEW_MS = 1000;

/** The sole right to poll for a workflow, or to run and deliver its tickets. It renews itself. */
export class WorkflowLease {
  readonly owner = randomUUID();
  readonly #keys: WorkflowKeys;
  readonly #name: "poll" | "work";
  readonly #ended = new AbortController();
  #stopRenewing = (): void => {};
  #expiry?: NodeJS.Timeout;

  /** `undefined` if another process has it. */
  static async take(
    keys: WorkflowKeys,
    name: "poll" | "work",
    changes: StateChanges = {},
  ): Promise<WorkflowLease | undefined> {
    const lease = new WorkflowLease(keys, name);
    if (!(await lease.#send(changes, LEASE_MS, true))) return undefined;
    lease.#stopRenewing = repeat(
      RENEW_MS,
      () => lease.write({}),
      () => lease.abandon(),
    );
    return lease;
  }

  private constructor(keys: WorkflowKeys, name: "poll" | "work") {
    this.#keys = keys;
    this.#name = name;
  }

  /** Aborts once another process could have the lease, also while Redis is away. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  /** Changes the workflow's state. Throws if the lease is lost. */
  async write(changes: StateChanges): Promise<void> {
    if (this.signal.aborted || !(await this.#send(changes, LEASE_MS))) this.abandon();
    this.signal.throwIfAborted();
  }

  async release(): Promise<void> {
    if (this.signal.aborted) return;
    this.abandon();
    await ifRedisAnswers(this.#keys.store, RENEW_MS, () => this.#send({}, 0));
  }

  /** Lets it lapse. */
  abandon(): void {
    this.#stopRenewing();
    clearTimeout(this.#expiry);
    this.#ended.abort(new Error(`This process no longer holds the workflow "${this.#keys.name}".`));
  }

  async #send(changes: StateChanges, lifeMs: number, take = false): Promise<boolean> {
    const sentAtMs = performance.now();
    const request = { lease: this.#name, owner: this.owner, fields: encodeFields(changes), lifeMs, take };
    const isHeld = (await this.#keys.script(LEASE_SCRIPT, [wellFormedJson(request)])) === 1;
    if (isHeld && !this.signal.aborted) {
      clearTimeout(this.#expiry);
      this.#expiry = setTimeout(() => this.abandon(), Math.max(0, sentAtMs + lifeMs - performance.now()));
    }
    return isHeld;
  }
}
