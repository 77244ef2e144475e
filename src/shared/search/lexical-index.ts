/**
 * TF-IDF with cosine, in typed arrays. A search reads the postings of the query's rarest terms first,
 * up to a budget, so a long text costs little more than a short one. That gives candidates, whose
 * exact scores come from their own term lists.
 */
import { Best, type Skip } from "./best.ts";
import { features } from "./features.ts";
import { forEachPaced } from "./pace.ts";
import { type TermLists, VALUE_BITS, VALUE_MASK, VALUE_UNIT } from "./term-lists.ts";

/** A posting is an item's number above 12 bits that hold the term's weight in that item. */
const WEIGHT_BITS = 12;
const WEIGHT_MASK = 2 ** WEIGHT_BITS - 1;

/** Of length 1, counting the terms that no item has, which aren't listed. */
export type Weights = { term: number; weight: number }[];

export interface Effort {
  /** How many postings may be read. */
  postings: number;
  candidates: number;
  /** How many more candidates to take if some postings were left unread, so that the sums are rough. */
  spare?: number;
  /** Only the items below this are searched. */
  end: number;
}

export class LexicalIndex {
  readonly #lists: TermLists;
  readonly #idf: Float64Array;
  readonly #lengths: Float64Array;
  readonly #postingStarts: Uint32Array;
  readonly #postings: Uint32Array;
  // Scratch space, which each search leaves at zero.
  readonly #sums: Int32Array;
  readonly #touched: Uint32Array;
  readonly #queryWeights: Float64Array;

  private constructor(lists: TermLists) {
    const { itemCounts, size } = lists;
    this.#lists = lists;
    this.#idf = new Float64Array(itemCounts.length);
    this.#postingStarts = new Uint32Array(itemCounts.length + 1);
    itemCounts.forEach((count, term) => {
      this.#idf[term] = idf(count, size);
      this.#postingStarts[term + 1] = this.#postingStarts[term]! + count;
    });
    this.#lengths = new Float64Array(size);
    this.#postings = new Uint32Array(lists.starts[size]!);
    this.#sums = new Int32Array(size);
    this.#touched = new Uint32Array(size + 1);
    this.#queryWeights = new Float64Array(itemCounts.length);
  }

  static async build(lists: TermLists, signal?: AbortSignal): Promise<LexicalIndex> {
    const index = new LexicalIndex(lists);
    const next = index.#postingStarts.slice();
    await forEachPaced(lists.size, (item) => index.#post(item, next), signal);
    return index;
  }

  weightsOfText(text: string): Weights {
    const { ids, values } = features(text);
    const weights: Weights = [];
    let squares = 0;
    ids.forEach((id, at) => {
      const term = this.#lists.termOfFeature[id]! - 1;
      const weight = Math.round(values[at]! * VALUE_UNIT) * (this.#idf[term] ?? idf(0, this.#lists.size));
      squares += weight * weight;
      if (term >= 0) weights.push({ term, weight });
    });
    for (const each of weights) each.weight /= Math.sqrt(squares);
    return weights;
  }

  weightsOfItem(item: number): Weights {
    const { starts, entries } = this.#lists;
    const weights: Weights = [];
    for (let at = starts[item]!; at < starts[item + 1]!; at++) {
      const entry = entries[at]!;
      weights.push({ term: entry >>> VALUE_BITS, weight: this.#weightOf(entry) / this.#lengths[item]! });
    }
    return weights;
  }

  /** The items that are likeliest to be near, leaving out those that can't reach `minScore`. */
  candidates(query: Weights, effort: Effort, minScore: number, skip?: Skip): number[] {
    const { itemCounts } = this.#lists;
    const rarestFirst = query.toSorted((a, b) => itemCounts[a.term]! - itemCounts[b.term]!);
    let [budget, touched, unread] = [effort.postings, 0, 0];
    const share = effort.end / this.#lists.size;
    for (const { term, weight } of rarestFirst) {
      const count = itemCounts[term]!;
      // Part of a term's postings would favour early items, so it is read only for want of any other.
      const read = count * share <= budget ? count : touched <= 1 ? Math.floor(budget) : 0;
      if (read < count) unread += weight * weight;
      touched = this.#accumulate(term, read, effort.end, Math.ceil(weight * WEIGHT_MASK), touched);
      budget = Math.max(budget - read * share, 0);
    }
    // The unread terms add at most their own length to a score, and weights were rounded up.
    const floor = (minScore - Math.sqrt(unread)) * WEIGHT_MASK ** 2;
    const best = new Best(effort.candidates + (unread > 0 ? (effort.spare ?? 0) : 0), floor, skip);
    const [sums, items] = [this.#sums, this.#touched];
    for (let at = 0; at < touched; at++) {
      const item = items[at]!;
      if (sums[item]! >= best.floor) best.offer(item, sums[item]!);
      sums[item] = 0;
    }
    return best.indexes();
  }

  cosines(query: Weights, items: readonly number[]): number[] {
    const { starts, entries } = this.#lists;
    const weights = this.#queryWeights;
    for (const { term, weight } of query) weights[term] = weight * this.#idf[term]!;
    const cosines = items.map((item) => {
      let sum = 0;
      for (let at = starts[item]!, end = starts[item + 1]!; at < end; at++) {
        sum += weights[entries[at]! >>> VALUE_BITS]! * (entries[at]! & VALUE_MASK);
      }
      return sum === 0 ? 0 : sum / this.#lengths[item]!;
    });
    for (const { term } of query) weights[term] = 0;
    return cosines;
  }

  /** Adds the term's first `count` postings to the sums, and returns how many items now have a sum. */
  #accumulate(term: number, count: number, endItem: number, weight: number, touched: number): number {
    const postings = this.#postings;
    const sums = this.#sums;
    const items = this.#touched;
    for (let at = this.#postingStarts[term]!, end = at + count; at < end; at++) {
      const posting = postings[at]!;
      const item = posting >>> WEIGHT_BITS;
      if (item >= endItem) break;
      const sum = sums[item]!;
      // Counts an item whose sum was 0, without a branch that the processor would often mispredict.
      items[touched] = item;
      touched += (sum - 1) >>> 31;
      sums[item] = sum + Math.imul(weight, posting & WEIGHT_MASK);
    }
    return touched;
  }

  #post(item: number, next: Uint32Array): void {
    const { starts, entries } = this.#lists;
    const [start, end] = [starts[item]!, starts[item + 1]!];
    let squares = 0;
    for (let at = start; at < end; at++) squares += this.#weightOf(entries[at]!) ** 2;
    const length = (this.#lengths[item] = Math.sqrt(squares));
    for (let at = start; at < end; at++) {
      const weight = Math.min(Math.ceil((this.#weightOf(entries[at]!) / length) * WEIGHT_MASK), WEIGHT_MASK);
      this.#postings[next[entries[at]! >>> VALUE_BITS]!++] = (item << WEIGHT_BITS) | weight;
    }
  }

  #weightOf(entry: number): number {
    return (entry & VALUE_MASK) * this.#idf[entry >>> VALUE_BITS]!;
  }
}

function idf(itemsWithTerm: number, items: number): number {
  return 1 + Math.log((items + 1) / (itemsWithTerm + 1));
}
