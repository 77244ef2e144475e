import { luaScript, type LuaScript } from "../../redis/lua-script.ts";
import { digest } from "../../tasks/fingerprint.ts";
import type { RunKeys } from "../runs/run-keys.ts";
import type { Staging } from "../runs/staging.ts";
import { keyPages } from "../scan.ts";
import type { Argument, Store } from "../store.ts";

const CLAIM_SCRIPT = luaScript(import.meta, "claim-vectors");
const SETTLE_SCRIPT = luaScript(import.meta, "settle-vectors");

export const CLAIM_MS = 10_000;
/** A shared vector that nothing has used for a whole period is dropped. */
const PERIOD_MS = 30 * 24 * 3_600_000;
const COPIED_AT_ONCE = 256;

/** `run` for a run's own text, which goes with the run. `shared` for examples and knowledge, which later runs use too. */
export type VectorOwner = "run" | "shared";

/** A vector; `claimed` if the caller is to make it; `busy` while another process does. */
export type Found = Float32Array | "claimed" | "busy";

const fieldOf = (modelId: string, text: string): string => digest([modelId, text]);

/** One model's vectors, by the digest of their text. */
export class VectorStore {
  readonly #run: RunKeys;
  readonly #modelId: string;
  readonly #owner: VectorOwner;

  constructor(run: RunKeys, modelId: string, owner: VectorOwner) {
    this.#run = run;
    this.#modelId = modelId;
    this.#owner = owner;
  }

  /** Claims nothing. */
  async read(texts: readonly string[]): Promise<(Float32Array | undefined)[]> {
    if (texts.length === 0) return [];
    const values = await this.#run.redis.hmget(this.#home().keys[0]!, ...texts.map(this.#fieldOf));
    return values.map((value) => (value && !value.startsWith("!") ? decodeVector(value) : undefined));
  }

  /** A claim lapses after `CLAIM_MS`, unless it is made again. */
  async claim(texts: readonly string[], claimant: string): Promise<Found[]> {
    const values = await this.#script(CLAIM_SCRIPT, [claimant, CLAIM_MS, ...texts.map(this.#fieldOf)]);
    return values.map((value) => (value === "" ? "claimed" : value === "!" ? "busy" : decodeVector(value)));
  }

  /** Returns the vectors as every process will read them. */
  async save(texts: readonly string[], vectors: Float32Array[]): Promise<Float32Array[]> {
    const pairs = texts.flatMap((text, index) => [this.#fieldOf(text), encodeVector(vectors[index]!)]);
    return (await this.#script(SETTLE_SCRIPT, ["-", ...pairs])).map(decodeVector);
  }

  async release(texts: readonly string[], claimant: string): Promise<void> {
    await this.#script(SETTLE_SCRIPT, [claimant, ...texts.flatMap((text) => [this.#fieldOf(text), ""])]);
  }

  readonly #fieldOf = (text: string): string => fieldOf(this.#modelId, text);

  #script(script: LuaScript, values: Argument[]): Promise<string[]> {
    const { keys, expiresAt } = this.#home();
    return this.#run.store.script(script, keys, [expiresAt, ...values]);
  }

  #home(): { keys: string[]; expiresAt: Argument } {
    const run = this.#run;
    if (this.#owner === "run") return { keys: [run.key("vectors"), run.key("state")], expiresAt: "" };
    const period = Math.floor(Date.now() / PERIOD_MS);
    const keys = [period, period - 1].map((each) => run.store.key(`vectors:{${this.#modelId}}:${each}`));
    return { keys, expiresAt: (period + 2) * PERIOD_MS };
  }
}

/** Gives a new run the vectors of one that it reuses or retries. */
export function stageVectorsOf(staging: Staging, source: RunKeys): Promise<void> {
  return staging.copyHash("vectors", source, COPIED_AT_ONCE);
}

/** Deletes these texts' shared vectors, of every model. */
export async function dropSharedVectors(store: Store, texts: string[]): Promise<void> {
  if (texts.length === 0) return;
  for await (const keys of keyPages(store.redis, store.key("vectors:{*"))) {
    for (const key of keys) {
      const modelId = key.slice(store.key("vectors:{").length, key.lastIndexOf("}"));
      await Promise.all(texts.map((text) => store.redis.hdel(key, fieldOf(modelId, text))));
    }
  }
}

/** A byte for each dimension. Only the direction matters, and rounding barely turns it. */
export function encodeVector(vector: Float32Array): string {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const bytes = new Int8Array(vector.map((value) => Math.round((value * 127) / largest)));
  return Buffer.from(bytes.buffer).toString("base64");
}

export function decodeVector(text: string): Float32Array {
  const { buffer, byteOffset, length } = Buffer.from(text, "base64");
  return new Float32Array(new Int8Array(buffer, byteOffset, length));
}
