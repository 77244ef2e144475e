export interface Hit {
  readonly index: number;
  readonly score: number;
}

export type Skip = (index: number) => boolean;

/** Keeps the best of the hits that it is offered. Of equal scores, the lower index wins. */
export class Best {
  /** A lower score can't get in, which a hot loop checks before it offers one. */
  floor: number;
  readonly #count: number;
  readonly #skip: Skip | undefined;
  // Once they are full, a heap with the worst first. A search makes thousands of offers, so it holds no objects.
  readonly #indexes: number[] = [];
  readonly #scores: number[] = [];

  constructor(count: number, floor: number, skip?: Skip) {
    this.#count = count;
    this.floor = floor;
    this.#skip = skip;
  }

  offer(index: number, score: number): void {
    const indexes = this.#indexes;
    const scores = this.#scores;
    const isFull = indexes.length === this.#count;
    if (isFull ? !isWorse(indexes[0]!, scores[0]!, index, score) : score < this.floor) return;
    if (this.#skip?.(index)) return;
    if (isFull) this.#sink(0, index, score);
    else {
      indexes.push(index);
      if (scores.push(score) < this.#count) return;
      for (let at = this.#count >> 1; at >= 0; at--) this.#sink(at, indexes[at]!, scores[at]!);
    }
    this.floor = scores[0]!;
  }

  /** In no order. */
  indexes(): number[] {
    return this.#indexes;
  }

  /** The best first. */
  hits(): Hit[] {
    return this.#indexes
      .map((index, at) => ({ index, score: this.#scores[at]! }))
      .sort((a, b) => b.score - a.score || a.index - b.index);
  }

  /** Puts a hit at `from`, or as far below it as it belongs. */
  #sink(from: number, index: number, score: number): void {
    const indexes = this.#indexes;
    const scores = this.#scores;
    let at = from;
    for (let child = 2 * at + 1; child < scores.length; at = child, child = 2 * at + 1) {
      const next = child + 1;
      if (next < scores.length && isWorse(indexes[next]!, scores[next]!, indexes[child]!, scores[child]!))
        child = next;
      if (!isWorse(indexes[child]!, scores[child]!, index, score)) break;
      indexes[at] = indexes[child]!;
      scores[at] = scores[child]!;
    }
    indexes[at] = index;
    scores[at] = score;
  }
}

function isWorse(index: number, score: number, otherIndex: number, otherScore: number): boolean {
  return score < otherScore || (score === otherScore && index > otherIndex);
}
