/**
 * Cosine over embeddings. Each vector also has a code: a bit for each dimension, set where it lies
 * above the mean. Comparing codes is many times quicker, and gives the candidates.
 */
import { UsageError } from "../errors.ts";
import { Best, type Skip } from "./best.ts";
import { forEachPaced } from "./pace.ts";

/** With few dimensions, a code says too little, and comparing vectors costs no more. */
const FEWEST_CODED_DIMENSIONS = 64;

type Vectors = readonly (Float32Array | undefined)[];

export class DenseIndex {
  readonly vectors: Vectors;
  readonly #dimensions: number;
  readonly #lengths: Float64Array;
  readonly #mean: Float64Array;
  readonly #words: number;
  readonly #codes: Int32Array;

  private constructor(vectors: Vectors) {
    this.vectors = vectors;
    this.#dimensions = vectors.find((vector) => vector !== undefined)?.length ?? 0;
    this.#lengths = new Float64Array(vectors.length);
    this.#mean = new Float64Array(this.#dimensions);
    this.#words = Math.ceil(this.#dimensions / 32);
    this.#codes = new Int32Array(vectors.length * this.#words);
  }

  static async build(vectors: Vectors, signal?: AbortSignal): Promise<DenseIndex> {
    const index = new DenseIndex(vectors);
    const share = 1 / vectors.filter((vector) => vector !== undefined).length;
    await forEachPaced(vectors.length, (item) => index.#measure(item, share), signal);
    await forEachPaced(vectors.length, (item) => index.#storeCode(item), signal);
    return index;
  }

  /** The items that are likeliest to be near, among those below `end`. */
  candidates(query: Float32Array, count: number, end: number, skip?: Skip): number[] {
    const length = this.#dimensions > 0 ? this.#lengthOf(query) : 0;
    if (length === 0) return [];
    const best = new Best(count, -Infinity, skip);
    if (this.#dimensions >= FEWEST_CODED_DIMENSIONS) this.#offerByCode(this.#code(query, length), end, best);
    else for (let item = 0; item < end; item++) best.offer(item, this.#cosine(query, length, item));
    return best.indexes();
  }

  cosines(query: Float32Array, items: readonly number[]): number[] {
    const length = Math.sqrt(dot(query, query));
    return items.map((item) => this.#cosine(query, length, item));
  }

  #cosine(query: Float32Array, length: number, item: number): number {
    const lengths = length * this.#lengths[item]!;
    return lengths === 0 ? 0 : dot(query, this.vectors[item]!) / lengths;
  }

  #offerByCode(code: Int32Array, end: number, best: Best): void {
    const codes = this.#codes;
    const words = this.#words;
    const lengths = this.#lengths;
    for (let item = 0, at = 0; item < end; item++) {
      let differing = 0;
      for (let word = 0; word < words; word++) differing += bitCount(code[word]! ^ codes[at++]!);
      const same = words * 32 - differing;
      if (same >= best.floor && lengths[item]! > 0) best.offer(item, same);
    }
  }

  #measure(item: number, share: number): void {
    const vector = this.vectors[item];
    const length = (this.#lengths[item] = vector ? this.#lengthOf(vector) : 0);
    if (length === 0) return;
    for (let at = 0; at < this.#dimensions; at++) this.#mean[at]! += (vector![at]! / length) * share;
  }

  #storeCode(item: number): void {
    const length = this.#lengths[item]!;
    if (length > 0) this.#codes.set(this.#code(this.vectors[item]!, length), item * this.#words);
  }

  #code(vector: Float32Array, length: number): Int32Array {
    const code = new Int32Array(this.#words);
    for (let at = 0; at < vector.length; at++) {
      code[at >>> 5]! |= Number(vector[at]! > this.#mean[at]! * length) << (at & 31);
    }
    return code;
  }

  #lengthOf(vector: Float32Array): number {
    if (vector.length !== this.#dimensions) {
      throw new UsageError(
        `An embedding has ${vector.length} dimensions, and others have ${this.#dimensions}. They must all come from one model.`,
      );
    }
    const length = Math.sqrt(dot(vector, vector));
    if (!Number.isFinite(length)) throw new UsageError("An embedding holds a value that isn't a number.");
    return length;
  }
}

export function dot(a: Float32Array, b: Float32Array): number {
  // Two sums, so that no addition waits for the one before it.
  let even = 0;
  let odd = 0;
  let at = 0;
  for (; at + 1 < a.length; at += 2) {
    even += a[at]! * b[at]!;
    odd += a[at + 1]! * b[at + 1]!;
  }
  return even + odd + (at < a.length ? a[at]! * b[at]! : 0);
}

function bitCount(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}
