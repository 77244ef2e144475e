import { UsageError } from "../errors.ts";
import { Best, type Hit, type Skip } from "./best.ts";
import { DenseIndex } from "./dense-index.ts";
import { embeddedText, type Embedder, embedTexts } from "./embedder.ts";
import { Grouping } from "./grouping.ts";
import { type Effort, LexicalIndex, type Weights } from "./lexical-index.ts";
import { MAX_HITS, MAX_ITEMS } from "./limits.ts";
import { forEachPaced, pacer } from "./pace.ts";
import { TermLists } from "./term-lists.ts";

export type { Hit };

/** Scoring more candidates exactly finds more, for its time, than reading more postings does. */
const NEAREST_EFFORT = { postings: 50_000, spare: 250 };
const ROUGH_POSTINGS = 3000;
/** Grouping searches once for every item, and wants only close ones, which share rare words. */
const GROUP_EFFORT = { postings: 12_000, candidates: 16 };
/** Codes rank more roughly than postings do, so they give this many times the candidates. */
const DENSE_FACTOR = 4;
/** Scores are rounded, so that the same text scores exactly 1 and equal scores tie. */
const SCORE_STEPS = 1e6;
const LEAST_SCORE = 1 / SCORE_STEPS;

export interface Query {
  readonly text: string;
  /** The text's embedding, for an index that has embeddings. */
  readonly vector?: Float32Array | undefined;
}

export interface BuildOptions {
  embedder?: Embedder | undefined;
  /** In place of an embedder: each text's embedding, or undefined for a blank text. */
  vectors?: readonly (Float32Array | undefined)[] | undefined;
  signal?: AbortSignal | undefined;
}

interface Probe {
  weights: Weights;
  vector: Float32Array | undefined;
}

/** Finds the texts most like a given one, by their words and, if they have them, their embeddings. */
export class SearchIndex {
  readonly size: number;
  readonly #lists: TermLists;
  readonly #lexical: LexicalIndex;
  readonly #dense: DenseIndex | undefined;

  private constructor(lists: TermLists, lexical: LexicalIndex, dense: DenseIndex | undefined) {
    this.size = lists.size;
    this.#lists = lists;
    this.#lexical = lexical;
    this.#dense = dense;
  }

  /** Lets the event loop turn as it goes, and keeps none of the texts. */
  static async build(
    texts: Iterable<string> | AsyncIterable<string>,
    { embedder, vectors, signal }: BuildOptions = {},
  ): Promise<SearchIndex> {
    const lists = new TermLists();
    const toEmbed: string[] = [];
    const pace = pacer(signal);
    for await (const text of texts) {
      checkIndexSize(lists.size + 1);
      lists.add(text);
      if (embedder && !vectors) toEmbed.push(embeddedText(text));
      await pace();
    }
    const embeddings = vectors ?? (embedder && (await embedTexts(embedder, toEmbed, signal)));
    const dense = embeddings && (await DenseIndex.build(embeddings, signal));
    return new SearchIndex(lists, await LexicalIndex.build(lists, signal), dense);
  }

  /**
   * The best first, with scores above 0 and up to 1. Of equal scores, the lower index is first.
   * A number means that item, which is left out, as are those that `skip` picks.
   */
  nearest(query: Query | number, count: number, skip?: Skip): Hit[] {
    if (count > MAX_HITS) throw new UsageError(`A search gives at most ${MAX_HITS} hits, not ${count}.`);
    if (count < 1) return [];
    const effort = { ...NEAREST_EFFORT, candidates: 64 + 2 * count, end: this.size };
    const leftOut = (item: number): boolean => item === query || (skip?.(item) ?? false);
    return this.#search(this.#probeOf(query), count, LEAST_SCORE, effort, leftOut);
  }

  /** Each item's nearest others, found more roughly and quickly than by `nearest`. */
  async neighbours(count: number, signal?: AbortSignal): Promise<Hit[][]> {
    const all: Hit[][] = [];
    const effort = { postings: ROUGH_POSTINGS, candidates: 2 * count, end: this.size };
    const search = (item: number): void =>
      void all.push(this.#search(this.#probeOf(item), count, LEAST_SCORE, effort, (other) => other === item));
    await forEachPaced(this.size, search, signal);
    return all;
  }

  /**
   * Groups of two or more items, the largest first. Each member scores at least `minScore` with its group's leader,
   * or with a member that does.
   */
  async groups(minScore: number, signal?: AbortSignal): Promise<number[][]> {
    const grouping = new Grouping();
    const floor = Math.max(minScore, LEAST_SCORE);
    const firstWithDigest = new Map<number, number>();
    const add = (item: number): void => {
      const probe = this.#probeOf(item);
      const digest = this.#lists.digest(item);
      const first = firstWithDigest.get(digest);
      if (first === undefined) firstWithDigest.set(digest, item);
      // A search might miss a copy that is made of common words alone.
      const copy = first === undefined ? [] : this.#rank(probe, [first], 1, 1);
      if (copy.length > 0) return grouping.add(copy, grouping.leaderOf(first!));
      const near = this.#search(probe, MAX_HITS, floor, { ...GROUP_EFFORT, end: item });
      const leaders = [...new Set(near.map(({ index }) => grouping.leaderOf(index)))];
      const nearLeaders = new Set(this.#rank(probe, leaders, MAX_HITS, floor).map(({ index }) => index));
      // The nearest item's group comes before the nearest leader's, so that duplicates stay together.
      grouping.add(
        near,
        leaders.find((leader) => nearLeaders.has(leader)),
      );
    };
    await forEachPaced(this.size, add, signal);
    return grouping.groups();
  }

  #probeOf(query: Query | number): Probe {
    return typeof query === "number"
      ? { weights: this.#lexical.weightsOfItem(query), vector: this.#dense?.vectors[query] }
      : { weights: this.#lexical.weightsOfText(query.text), vector: this.#dense && query.vector };
  }

  #search(probe: Probe, count: number, minScore: number, effort: Effort, skip?: Skip): Hit[] {
    const { weights, vector } = probe;
    const byWords = this.#lexical.candidates(weights, effort, vector ? 0 : minScore - LEAST_SCORE, skip);
    if (!vector) return this.#rank(probe, byWords, count, minScore);
    const byMeaning = this.#dense!.candidates(vector, effort.candidates * DENSE_FACTOR, effort.end, skip);
    return this.#rank(probe, [...new Set([...byWords, ...byMeaning])], count, minScore);
  }

  #rank({ weights, vector }: Probe, items: number[], count: number, minScore: number): Hit[] {
    if (items.length === 0) return [];
    const byWords = this.#lexical.cosines(weights, items);
    const byMeaning = vector && this.#dense!.cosines(vector, items);
    const best = new Best(count, minScore);
    items.forEach((item, at) => best.offer(item, scoreOf(byWords[at]!, byMeaning?.[at] ?? 0)));
    return best.hits();
  }
}

export function checkIndexSize(size: number): void {
  if (size > MAX_ITEMS) throw new UsageError(`An index holds at most ${MAX_ITEMS} texts. Use fewer.`);
}

/** Shared words close part of the gap that the embeddings leave, so a paraphrase still scores high. */
function scoreOf(lexical: number, dense: number): number {
  const meaning = Math.max(dense, 0);
  return Math.min(Math.round((meaning + (1 - meaning) * lexical) * SCORE_STEPS) / SCORE_STEPS, 1);
}
