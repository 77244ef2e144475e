import type { NewEntry } from "../../shared/store/journal.ts";
import { pageRows, readInput } from "../../shared/store/rows.ts";
import type { RunKeys } from "../../shared/store/run-keys.ts";
import type { InputSpec } from "../../shared/store/run-spec.ts";
import type { TaskLedger } from "./task-ledger.ts";

/** What a row in progress is taken to cost the script's heap: its promises and closures, and copies of its text. */
const HEAP_BYTES_PER_ROW = 3072;
const HEAP_BYTES_PER_CHAR = 3;
const HEAP_BYTES_PER_ANSWER_CHAR = 2;

/** A role with this many tasks undispatched has work enough until the next rows arrive. */
const AMPLE_BACKLOG = 1000;

export interface RowRange {
  start: number;
  count: number;
}

function heapBytesOf(row: string): number {
  return HEAP_BYTES_PER_ROW + row.length * HEAP_BYTES_PER_CHAR;
}

/**
 * Releases the input to one `mapRows` or `readRows` call, a range at a time. A range is a journal entry, so replay
 * repeats these choices without making them again.
 */
export class RowFeed {
  readonly #seq: number;
  readonly #input: InputSpec;
  /** The heap that rows in progress may fill. */
  readonly #roomBytes: number;
  readonly #inProgress = new Map<number, number>();
  #inProgressBytes = 0;
  /** The roles that rows go to first. */
  readonly #firstRoles = new Set<string>();
  #delivered = 0;
  /** The script's tasks since this call began. */
  readonly #tasks = { asked: 0, answered: 0, answerChars: 0 };
  #state: "ready" | "releasing" | "drained" = "ready";

  constructor(seq: number, input: InputSpec, roomBytes: number) {
    this.#seq = seq;
    this.#input = input;
    this.#roomBytes = roomBytes;
  }

  /** Rows are on their way to the script. */
  get releasing(): boolean {
    return this.#state === "releasing";
  }

  /** The rows still to come, and the roles that they will go to first, as far as is known. */
  get unreleased(): { rows: number; roles: string[] } {
    return { rows: this.#input.rows - this.#delivered, roles: [...this.#firstRoles] };
  }

  /** False if these aren't the rows that come next. */
  noteDelivered(start: number, rows: string[], rolesAsked: Iterable<string>): boolean {
    if (start !== this.#delivered) return false;
    for (const row of rows) {
      const bytes = heapBytesOf(row);
      if (this.#roomBytes < Number.POSITIVE_INFINITY) this.#inProgress.set(this.#delivered, bytes);
      this.#inProgressBytes += bytes;
      this.#delivered++;
    }
    for (const role of rolesAsked) this.#firstRoles.add(role);
    this.#state = this.#delivered === this.#input.rows ? "drained" : "ready";
    return true;
  }

  noteAsked(): void {
    this.#tasks.asked++;
  }

  noteAnswered(chars: number): void {
    this.#tasks.answered++;
    this.#tasks.answerChars += chars;
  }

  noteFinished(index: number): void {
    this.#inProgressBytes -= this.#inProgress.get(index) ?? 0;
    this.#inProgress.delete(index);
  }

  /** The entry that releases the next rows, if the script has room for them and the fleet has need of them. */
  async release(run: RunKeys, tasks: TaskLedger): Promise<NewEntry | undefined> {
    if (this.#state !== "ready") return undefined;
    const answerBytes = this.#answerBytesPerRow;
    const heldBytes = this.#inProgressBytes + this.#inProgress.size * answerBytes;
    let freeBytes = this.#roomBytes - heldBytes - tasks.descriptionChars * HEAP_BYTES_PER_CHAR;
    const idle = this.#inProgress.size === 0;
    if (!idle && (freeBytes < this.#roomBytes / 16 || this.#hasAmpleBacklog(tasks))) return undefined;

    // The first rows are few, since nothing is known yet of how much each will make the script hold.
    const wanted = Math.min(pageRows(this.#input), Math.max(64, this.#delivered));
    const rows = await readInput(run, this.#delivered, wanted);
    const firstWithoutRoom = rows.findIndex((row) => (freeBytes -= heapBytesOf(row) + answerBytes) < 0);
    const count = firstWithoutRoom === -1 ? rows.length : Math.max(firstWithoutRoom, idle ? 1 : 0);
    if (count === 0 && !idle) return undefined;

    this.#state = "releasing";
    const range: RowRange = { start: this.#delivered, count };
    return { kind: "rows", seq: this.#seq, mark: "", payload: JSON.stringify(range) };
  }

  /** A row with several tasks may hold its answers while it waits for the last. One with a single task holds none. */
  get #answerBytesPerRow(): number {
    const { asked, answered, answerChars } = this.#tasks;
    if (answered === 0 || this.#delivered === 0 || asked <= this.#delivered) return 0;
    return (asked / this.#delivered) * (answerChars / answered) * HEAP_BYTES_PER_ANSWER_CHAR;
  }

  #hasAmpleBacklog(tasks: TaskLedger): boolean {
    return (
      this.#firstRoles.size > 0 &&
      this.#firstRoles.values().every((role) => tasks.backlogOf(role) >= AMPLE_BACKLOG)
    );
  }
}
