import { randomUUID } from "node:crypto";
import type { Budget } from "../../config/schema.ts";
import { UsageError } from "../../errors.ts";
import { wellFormedJson } from "../../json.ts";
import { fieldPages, keyPages } from "../scan.ts";
import type { Store } from "../store.ts";
import { LEASE_MS } from "./lease.ts";
import { luaScript } from "../../redis/lua-script.ts";
import { addToIndex } from "./run-index.ts";
import { RunKeys, type RunPart } from "./run-keys.ts";
import { FORMAT, type RunSpec } from "./run-spec.ts";

const ADD_ROWS_SCRIPT = luaScript(import.meta, "add-rows");
const CREATE_SCRIPT = luaScript(import.meta, "create");
const RENEW_SCRIPT = luaScript(import.meta, "renew-staged");

/** Staged parts vanish by themselves if their process dies before the run is created. */
const STAGING_SECONDS = 3600;
const RENEW_MS = 60_000;
const PAGE_ROWS = 250;

export class RunExistsError extends UsageError {
  constructor(id: string) {
    const problem = `There is a run "${id}" already.`;
    super(`${problem} Continue it with "taskyard resume ${id}", or choose another id.`, {
      fault: { field: "id", problem },
    });
  }
}

function partLost(): UsageError {
  return new UsageError(
    "Part of the run's input or files was gone from Redis before all was stored, as after an hour's sleep. Nothing was started; try again.",
  );
}

/** The rows of each run that is being created, or whose creator has died, a page at a time. */
export async function* stagedInputs(store: Store): AsyncIterable<[runId: string, rows: string[]]> {
  for await (const keys of keyPages(store.redis, `${new RunKeys(store, "*").key("input")}:*`)) {
    for (const key of keys) {
      const id = key.slice(key.lastIndexOf("{") + 1, key.lastIndexOf("}"));
      for (let start = 0, length = await store.redis.llen(key); start < length; start += PAGE_ROWS)
        yield [id, await store.redis.lrange(key, start, start + PAGE_ROWS - 1)];
    }
  }
}

/** Gathers a new run's large parts aside, so that the run appears whole or not at all. */
export class Staging {
  readonly run: RunKeys;
  /** A workflow has many small runs, which share one copy of each snapshot. */
  readonly sharesSnapshots: boolean;
  readonly uid = randomUUID();
  readonly #staged: Partial<Record<RunPart, string>> = {};
  #renewal: NodeJS.Timeout | undefined;

  constructor(run: RunKeys, { sharesSnapshots = false } = {}) {
    this.run = run;
    this.sharesSnapshots = sharesSnapshots;
  }

  /** Calls `write` with the key that will become the run's `part`. */
  async stage(part: RunPart, write: (key: string) => Promise<unknown>): Promise<void> {
    const { store, redis } = this.run;
    const isFirst = !this.#staged[part];
    const key = (this.#staged[part] ??= `${this.run.key(part)}:${this.uid}`);
    // A source can be silent for longer than a part lasts. The next write, or `create`, finds a renewal that failed.
    this.#renewal ??= setInterval(() => void this.#renew().catch(() => {}), RENEW_MS).unref();
    await store.write(() => write(key));
    if (!isFirst) return this.#renew();
    const exists = await store.write(() => redis.expire(key, STAGING_SECONDS));
    if (!exists) delete this.#staged[part];
  }

  /** Gives the new run all of another run's hash, `count` fields at a time. */
  async copyHash(part: RunPart, source: RunKeys, count: number): Promise<void> {
    for await (const page of fieldPages(source.redis, source.key(part), count))
      if (page.length > 0) await this.stage(part, (key) => this.run.redis.hset(key, ...page.flat()));
  }

  async #renew(): Promise<void> {
    const renewed = await Promise.all(
      Object.values(this.#staged).map((key) => this.run.store.script(RENEW_SCRIPT, [key], [STAGING_SECONDS])),
    );
    if (renewed.includes(0)) throw partLost();
  }

  addRows(start: number, rows: string[], part: "input" | "labels" | "sourceRows" = "input"): Promise<void> {
    return this.stage(part, (key) => this.run.store.script(ADD_ROWS_SCRIPT, [key], [start, ...rows]));
  }

  readRows(start: number, count: number): Promise<string[]> {
    return this.run.redis.lrange(this.#staged.input!, start, start + count - 1);
  }

  /** An `owner` holds the lease from the start, so that no other orchestrator takes the run first. */
  async create(spec: RunSpec, budget: Budget, owner?: string): Promise<void> {
    const fields = {
      format: FORMAT,
      uid: this.uid,
      status: "queued",
      spec: JSON.stringify({ ...spec, createdInFormat: FORMAT }),
      budget: JSON.stringify(budget),
      firstLiveSeq: 0,
      owner,
    };
    const request = wellFormedJson({ fields, staged: this.#staged, leaseMs: owner ? LEASE_MS : 0 });
    await this.#renew();
    await addToIndex(this.run, spec.workflow);
    const uid = await this.run.script<string | null>(CREATE_SCRIPT, [request]);
    clearInterval(this.#renewal);
    if (uid === null) throw partLost();
    if (uid !== this.uid) throw new RunExistsError(this.run.id);
  }

  /** For a run that will not be created. */
  async discard(): Promise<void> {
    clearInterval(this.#renewal);
    await Promise.all(Object.values(this.#staged).map((key) => this.run.redis.unlink(key)));
  }
}
