import { mix } from "../../quality/mix.ts";

const MAX_HASHES = 2048;
const HASH_RANGE = 2 ** 53;

/** Two 32-bit lanes, mixed at the end, so that values that differ in one digit spread evenly. */
function hashOf(text: string): number {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    high = Math.imul(high ^ unit, 0x01000193);
    low = Math.imul(low ^ unit, 0x5bd1e995) ^ (low >>> 15);
  }
  return (mix(high ^ mix(low)) >>> 11) * 2 ** 32 + mix(low + high);
}

/** Counts distinct texts in bounded memory. Past `MAX_HASHES` it keeps a share of the hashes, and is off by a few percent. */
export class DistinctCount {
  readonly #hashes = new Set<number>();
  #share = 1;

  get exact(): boolean {
    return this.#share === 1;
  }

  get count(): number {
    return this.#hashes.size / this.#share;
  }

  add(text: string): void {
    const hash = hashOf(text);
    if (hash < HASH_RANGE * this.#share) this.#hashes.add(hash);
    if (this.#hashes.size <= MAX_HASHES) return;
    this.#share /= 2;
    for (const kept of this.#hashes) if (kept >= HASH_RANGE * this.#share) this.#hashes.delete(kept);
  }
}
