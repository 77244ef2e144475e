import type { Entry } from "../../shared/agent/history.ts";
import type { TaskStore } from "./job.ts";
import type { LoopNotes } from "./loop.ts";

/** A checkpoint rewrites its latest messages only until they are this long. */
const PART_CHARS = 4000;

/**
 * Stores a loop at a cost in proportion to its steps. Messages never change, so the earlier ones go into parts that
 * are written once, and the checkpoint itself has only the rest.
 */
export class LoopCheckpoint {
  readonly notes: LoopNotes;
  readonly #store: TaskStore | undefined;
  #countInParts: number;

  /** `stored` is what the store's checkpoint holds, without its parts. It becomes the notes. */
  constructor(store: TaskStore | undefined, stored: LoopNotes = { loop: { messages: [] } }) {
    const earlier = store?.checkpointParts?.flatMap((part) => JSON.parse(part) as Entry[]) ?? [];
    stored.loop.messages = earlier.concat(stored.loop.messages);
    this.notes = stored;
    this.#store = store;
    this.#countInParts = earlier.length;
  }

  save(): Promise<void> {
    const { loop } = this.notes;
    const latest = loop.messages.slice(this.#countInParts);
    const part = JSON.stringify(latest);
    const isFull = part.length > PART_CHARS;
    if (isFull) this.#countInParts = loop.messages.length;
    const notes = { ...this.notes, loop: { ...loop, messages: isFull ? [] : latest } };
    return this.#store!.saveCheckpoint(JSON.stringify({ notes }), isFull ? part : undefined);
  }
}
