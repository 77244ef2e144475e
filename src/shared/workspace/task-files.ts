import { AsyncLocalStorage } from "node:async_hooks";
import { type JsonText, wellFormedJson } from "../json.ts";
import { mutex } from "../mutex.ts";
import {
  addToDraft,
  type DraftOwner,
  EVERY_FILE,
  listWritten,
  readDraft,
  readWritten,
  versionOf,
} from "../store/runs/files/written-files.ts";
import type { TaskOutcome } from "../tasks/outcome.ts";
import type { Change } from "./change.ts";
import { Draft, type DraftNote } from "./draft.ts";
import { FileView, type ViewParts } from "./file-view.ts";
import { checkWriteSize } from "./size-limits.ts";

const current = new AsyncLocalStorage<TaskFiles>();

/**
 * The files as one attempt at a task sees them. Its writes go into a draft, which is noted in Redis only so that
 * another worker can go on with it. What the run gets is this attempt's own copy, in the write that closes the task.
 */
export class TaskFiles extends FileView {
  readonly #owner: DraftOwner;
  readonly #draft = new Draft();
  #noteCount = 0;
  /** A step's tool calls run at the same time, and two may change one file. */
  readonly #mutex = mutex();

  static async open(parts: ViewParts, owner: DraftOwner): Promise<TaskFiles> {
    const files = new TaskFiles(parts, owner);
    const notes = parts.files ? await readDraft(parts.run, owner.seq) : [];
    for (const note of notes) if (note) files.#draft.add(JSON.parse(note) as DraftNote);
    files.#noteCount = notes.length;
    return files;
  }

  static current(): TaskFiles {
    const files = current.getStore();
    if (!files) throw new Error("A task's file tools can only be called inside TaskFiles.during.");
    return files;
  }

  private constructor(parts: ViewParts, owner: DraftOwner) {
    super(parts);
    this.#owner = owner;
  }

  during<T>(work: () => T): T {
    return current.run(this, work);
  }

  change(change: Change, call: string): Promise<string> {
    return this.#mutex(async () => this.#draft.results.get(call) ?? this.#change(change, call));
  }

  /** Closes the task through `close`, which Redis refuses while a file that it wrote has changed under it. */
  async closeWith(
    outcome: TaskOutcome,
    close: (outcome: TaskOutcome, footprint?: JsonText) => Promise<boolean>,
  ): Promise<boolean> {
    for (;;) {
      const footprint = outcome.ok ? this.#draft.footprint() : undefined;
      if (await close(outcome, footprint && wellFormedJson(footprint))) return true;
      let overtaken = false;
      for (const path of Object.keys(footprint?.wrote ?? {})) {
        const theirs = await readWritten(this.run, path);
        if (versionOf(theirs) === this.#draft.saw.get(path)) continue;
        overtaken = true;
        if (!this.#draft.rebase(path, theirs)) return close(conflictOver(path));
      }
      if (!overtaken) return false;
    }
  }

  protected async written(path: string): Promise<string | undefined> {
    const own = this.#draft.files.get(path);
    if (own) return own.content;
    const content = await readWritten(this.run, path);
    await this.#see(path, versionOf(content));
    return content;
  }

  protected async writtenSizes(): Promise<Map<string, number>> {
    const { version, sizes } = await listWritten(this.run);
    await this.#see(EVERY_FILE, version);
    for (const [path, { content }] of this.#draft.files) sizes.set(path, Buffer.byteLength(content));
    return sizes;
  }

  async #change(change: Change, call: string): Promise<string> {
    const { path } = change;
    const { files, saw } = this.#draft;
    const edit = "content" in change ? undefined : change;
    if (!edit && !files.has(path)) {
      const version = versionOf(await readWritten(this.run, path));
      if (version !== (saw.get(path) ?? ""))
        throw new Error(
          `${path} has been written by someone else. Read it first, so that their work is kept.`,
        );
      await this.#see(path, version);
      this.checkPlaceAmong(path, (each) =>
        each.endsWith("/") ? files.keys().some((own) => own.startsWith(each)) : files.has(each),
      );
    }
    const changed = await this.changed(change, edit && (await this.written(path)));
    const bytes = Buffer.byteLength(changed.content);
    checkWriteSize(bytes, bytes + this.#draft.bytesWithout(path));
    await this.#note({ path, call, edit, ...changed });
    return changed.result;
  }

  async #see(path: string, version: string): Promise<void> {
    const { saw, files } = this.#draft;
    if (saw.get(path) !== version && !files.has(path)) await this.#note({ path, saw: version });
  }

  #note(note: DraftNote): Promise<void> {
    this.#draft.add(note);
    return addToDraft(this.run, this.#owner, this.#noteCount++, JSON.stringify(note));
  }
}

function conflictOver(path: string): TaskOutcome {
  const message = `${path} was changed by someone else while this task was changing it, and the two can't be merged. None of the task's writes were kept. Run such tasks one after another, or give each its own file.`;
  return { ok: false, code: "agent_error", message };
}
