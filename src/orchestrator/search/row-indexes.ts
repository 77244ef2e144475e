import { UsageError } from "../../shared/errors.ts";
import type { JsonObject, JsonText } from "../../shared/json.ts";
import { type Embedder, embedTexts } from "../../shared/search/embedder.ts";
import { pacer } from "../../shared/search/pace.ts";
import { indexedText } from "../../shared/search/indexed-text.ts";
import { checkIndexSize, type Hit, SearchIndex } from "../../shared/search/search-index.ts";
import { encodeHits } from "../../shared/store/runs/script/hits.ts";
import type { NewEntry } from "../../shared/store/runs/script/journal.ts";
import { inputPages } from "../../shared/store/runs/script/rows.ts";
import type { PinnedRun } from "../../shared/store/runs/run-spec.ts";
import type { Ownership } from "../ownership.ts";
import { readRequest, type SearchRequest } from "./requests.ts";
import { runEmbedder, RunStoppedError } from "./run-embedder.ts";

const MAX_INDEXES = 8;
/** The rows of one batch's hits may take this share of the script's heap. */
const HEAP_SHARE = 1 / 32;
const CHARS_PER_HIT = 100;

type Answer = Pick<NewEntry, "kind" | "payload">;

interface Call extends Pick<NewEntry, "seq" | "mark"> {
  name: string;
  args: string;
}

/** A run's input, which has no label columns. */
interface IndexedInput {
  spec: Pick<PinnedRun, "input" | "uid"> & { interpreter: { memoryLimitBytes: number } };
  pages(): AsyncIterable<JsonText[]> | Iterable<JsonText[]>;
  embedder?: Embedder;
}

/** The indexes of a run's input, each built when a call first needs it. Replay needs none. */
export class RowIndexes {
  readonly #input: IndexedInput;
  readonly #built = new Map<string, SearchIndex>();

  static of(ownership: Ownership): RowIndexes {
    const { lease, spec } = ownership;
    return new RowIndexes({
      spec,
      pages: () => inputPages(lease.run, spec.input!),
      embedder: runEmbedder(ownership),
    });
  }

  constructor(input: IndexedInput) {
    this.#input = input;
  }

  /** Answers the first call, and those after it that can be answered together with it. */
  async answer(calls: Call[], stop: AbortSignal): Promise<{ entries: NewEntry[]; chars: number }> {
    let requests: SearchRequest[] = [];
    let answers: Answer[];
    try {
      requests = this.#batchOf(calls);
      answers = await this.#answerAll(requests, stop);
    } catch (error) {
      if (error instanceof RunStoppedError) return { entries: [], chars: 0 };
      if (!(error instanceof UsageError)) throw error;
      // One text that the model refuses mustn't fail the others.
      if (requests.length > 1) return this.answer(calls.slice(0, requests.length >> 1), stop);
      answers = [
        { kind: "searchFailed", payload: JSON.stringify({ name: "Error", message: error.message }) },
      ];
    }
    return {
      entries: answers.map((answer, at) => ({ ...answer, seq: calls[at]!.seq, mark: calls[at]!.mark })),
      chars: requests.reduce((sum, request) => sum + this.#charsOf(request), 0),
    };
  }

  #charsOf(request: SearchRequest): number {
    const { chars, rows } = this.#input.spec.input!;
    const count = "count" in request ? request.count : "indexes" in request ? request.indexes.length : 0;
    return Math.min(count, rows) * (CHARS_PER_HIT + chars / (rows || 1));
  }

  /** Ends before a faulty call, which is refused once it comes first. */
  #batchOf(calls: Call[]): SearchRequest[] {
    const { spec } = this.#input;
    const requests: SearchRequest[] = [];
    let room = spec.interpreter.memoryLimitBytes * HEAP_SHARE;
    for (const { name, args } of calls) {
      let request: SearchRequest;
      try {
        request = readRequest(name, args, spec);
      } catch (error) {
        if (requests.length === 0) throw error;
        break;
      }
      requests.push(request);
      if (request.name === "indexRows" || request.name === "groups") break;
      room -= this.#charsOf(request);
      if (room < 0) break;
    }
    return requests;
  }

  /** The texts among the queries are embedded together. */
  async #answerAll(requests: SearchRequest[], stop: AbortSignal): Promise<Answer[]> {
    const texts = requests.map((each) =>
      "query" in each && typeof each.query === "string" ? each.query : "",
    );
    const { embedder } = this.#input;
    const vectors = embedder && (await embedTexts(embedder, texts, stop));
    const pace = pacer(stop);
    const answers: Answer[] = [];
    for (const [at, request] of requests.entries()) {
      answers.push(await this.#answerOne(request, vectors?.[at], stop));
      await pace();
    }
    return answers;
  }

  async #answerOne(
    request: SearchRequest,
    vector: Float32Array | undefined,
    stop: AbortSignal,
  ): Promise<Answer> {
    if (request.name === "rows") return hits(request.indexes.map((index) => ({ index, score: 1 })));
    const { columns } = request;
    const index = await this.#indexOf(columns, stop);
    if (request.name === "indexRows") return done({ size: index.size, uid: this.#input.spec.uid, columns });
    if (request.name === "groups") return done(await index.groups(request.minScore, stop));
    const { query, count } = request;
    return hits(index.nearest(typeof query === "number" ? query : { text: query, vector }, count));
  }

  async #indexOf(columns: string[], signal: AbortSignal): Promise<SearchIndex> {
    const key = JSON.stringify(columns);
    const known = this.#built.get(key);
    if (known) return known;
    if (this.#built.size === MAX_INDEXES)
      throw new UsageError(`indexRows(): a run may index at most ${MAX_INDEXES} sets of columns.`);
    checkIndexSize(this.#input.spec.input!.rows);
    const index = await SearchIndex.build(this.#texts(columns), { embedder: this.#input.embedder, signal });
    this.#built.set(key, index);
    return index;
  }

  async *#texts(columns: string[]): AsyncIterable<string> {
    for await (const page of this.#input.pages())
      yield* page.map((row) => indexedText(JSON.parse(row) as JsonObject, columns));
  }
}

function hits(found: Hit[]): Answer {
  return { kind: "hits", payload: encodeHits(found) };
}

function done(value: unknown): Answer {
  return { kind: "searchDone", payload: JSON.stringify(value) };
}
