import { LRUCache } from "lru-cache";
import type { References } from "../shared/agent/agent.ts";
import { Batcher } from "../shared/batcher.ts";
import type { CorpusRef, PinnedExamples } from "../shared/config/references.ts";
import { type EmbedderParts, embedderOf } from "../shared/embeddings/embedder.ts";
import { EmbeddingError } from "../shared/embeddings/source.ts";
import { UsageError } from "../shared/errors.ts";
import { getOrInsert } from "../shared/get-or-insert.ts";
import type { JsonObject } from "../shared/json.ts";
import { LIMITS } from "../shared/limits.ts";
import { type Example, loadCorpus, type Passage } from "../shared/references/corpus.ts";
import { ExampleChooser, searchTextOf } from "../shared/references/examples.ts";
import { passageSearchText, searchKnowledge } from "../shared/references/knowledge.ts";
import { embedTexts } from "../shared/search/embedder.ts";
import { type Query, SearchIndex } from "../shared/search/search-index.ts";
import { addNotice } from "../shared/store/runs/notices.ts";
import { readInput } from "../shared/store/runs/script/rows.ts";
import type { TaskRequest } from "../shared/store/runs/tasks/open-tasks.ts";
import { type AttemptOutcome, configPause, isOutcome } from "../shared/tasks/outcome.ts";
import { PAGE_CHARS } from "../shared/workspace/pack.ts";
import type { RunClient } from "./run-client.ts";
import type { TaskAttempt } from "./task-attempt.ts";
import type { Throttle, WorkerParts } from "./throttle.ts";

/** Each check reads every example, and a script may give each task a schema of its own. */
const SCHEMAS_CHECKED = 5;

/** Turns the error of work that needs embeddings into what ends the attempt. */
type OrOutcome = <T>(work: Promise<T>) => Promise<T | AttemptOutcome>;

const byClient = new WeakMap<RunClient, RunReferences>();
// Keyed by digest, so runs with the same files share an index.
const indexes = new LRUCache<string, SearchIndex>({
  max: 50,
  maxSize: (2 * LIMITS.corpusChars) / PAGE_CHARS,
});

/** The examples and the knowledge for one attempt, or what ends it. */
export function referencesOf(
  attempt: TaskAttempt,
  request: TaskRequest,
  { gateway, directory }: WorkerParts,
  throttle: Throttle,
): Promise<References | AttemptOutcome> {
  const { client } = attempt;
  const { run, spec } = client;
  const parts = { run, spec, gateway, directory, canRequeue: true };

  async function orOutcome<T>(work: Promise<T>, hasEmbedded = true): Promise<T | AttemptOutcome> {
    try {
      const result = await work;
      if (hasEmbedded) throttle.noteEmbeddings(true);
      return result;
    } catch (error) {
      if (error instanceof UsageError) return configPause(error.message);
      if (!(error instanceof EmbeddingError)) throw error;
      if (error.outcome.type === "requeue" && attempt.isWanted) throttle.noteEmbeddings(false);
      return error.outcome;
    }
  }
  const opening = getOrInsert(byClient, client, () => new RunReferences(parts)).open(
    attempt,
    request,
    orOutcome,
  );
  return attempt.waitFor(orOutcome(opening, attempt.pinned.examples !== undefined));
}

function isRefusal(error: unknown): error is EmbeddingError {
  return error instanceof EmbeddingError && error.outcome.type === "closed";
}

/** What this worker's tasks of one run share. An index is built for one run at a time, since that run pays for it. */
class RunReferences {
  readonly #parts: EmbedderParts;
  readonly #building = new Map<string, Promise<SearchIndex>>();
  readonly #choosers = new Map<PinnedExamples, { chooser: ExampleChooser; checked: Set<string> }>();
  readonly #embed: ((text: string) => Promise<Float32Array | undefined>) | undefined;

  constructor(parts: EmbedderParts) {
    this.#parts = parts;
    const embedder = embedderOf(parts);
    if (!embedder) return;
    const batcher = new Batcher((texts: string[]) => embedTexts(embedder, texts));
    // A text that the model refuses fails its own task, and not the rest of its batch.
    this.#embed = (text) =>
      batcher.add(text).catch(async (error: unknown) => {
        if (!isRefusal(error)) throw error;
        return (await embedTexts(embedder, [text]))[0];
      });
  }

  async open(attempt: TaskAttempt, request: TaskRequest, orOutcome: OrOutcome): Promise<References> {
    const { examples, knowledge } = attempt.pinned;
    return {
      examples: examples && (await this.#examples(attempt, examples, request)),
      search: knowledge && (await this.#search(attempt, knowledge, orOutcome)),
    };
  }

  async #examples(attempt: TaskAttempt, pinned: PinnedExamples, request: TaskRequest): Promise<string> {
    const { run } = this.#parts;
    const [examples, [row]] = await Promise.all([
      loadCorpus<Example>(run, pinned),
      request.row === undefined ? [] : readInput(run, request.row, 1),
    ]);
    const index = await this.#index(attempt, pinned, examples, searchTextOf);
    const { chooser, checked } = getOrInsert(this.#choosers, pinned, () => ({
      chooser: new ExampleChooser(pinned, examples, index),
      checked: new Set<string>(),
    }));

    const schema = request.schema ?? attempt.pinned.responseSchema;
    if (schema !== undefined && checked.size < SCHEMAS_CHECKED && !checked.has(schema)) {
      checked.add(schema);
      const problem = chooser.problemWith(schema);
      if (problem) await addNotice(run, `For the role "${attempt.pinned.name}", ${problem}`);
    }
    const task = {
      description: request.description,
      schema,
      row: row ? (JSON.parse(row) as JsonObject) : undefined,
    };
    const { rows, text } = chooser.choose(task, await this.#query(chooser.queryOf(task)));
    attempt.exampleRows = rows;
    return text;
  }

  async #search(attempt: TaskAttempt, ref: CorpusRef, orOutcome: OrOutcome): Promise<References["search"]> {
    const passages = await loadCorpus<Passage>(this.#parts.run, ref);
    const index = await this.#index(attempt, ref, passages, passageSearchText);
    return async (words) => {
      const query = await orOutcome(this.#query(words));
      if (isOutcome(query)) return query;
      const { text, files } = searchKnowledge(passages, index, query);
      for (const file of files) attempt.sources.add(file);
      return text;
    };
  }

  async #query(text: string): Promise<Query> {
    return { text, vector: await this.#embed?.(text) };
  }

  async #index<Item>(
    attempt: TaskAttempt,
    ref: CorpusRef,
    items: Item[],
    textOf: (item: Item) => string,
  ): Promise<SearchIndex> {
    const key = `${ref.digest} ${this.#parts.spec.embeddings?.id}`;
    const build = async (): Promise<SearchIndex> => {
      const index = await this.#build(attempt, items.values().map(textOf), items.length);
      indexes.set(key, index, { size: ref.pages });
      return index;
    };
    return (
      indexes.get(key) ??
      getOrInsert(this.#building, key, () => build().finally(() => this.#building.delete(key)))
    );
  }

  async #build(attempt: TaskAttempt, texts: Iterable<string>, count: number): Promise<SearchIndex> {
    const role = attempt.pinned.name;
    const embedder = embedderOf(this.#parts, "shared");
    if (embedder)
      attempt.waiting(`Indexing ${count} texts for the role "${role}". Only new ones are embedded.`);
    try {
      return await SearchIndex.build(texts, { embedder });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      // Every task would fail alike, so the run pauses.
      throw new UsageError(
        `The examples or knowledge of the role "${role}" can't be embedded. ${error.message}`,
      );
    }
  }
}
