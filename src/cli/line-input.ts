import { createInterface, type Interface } from "node:readline";

export interface LineEvents {
  onLine: (line: string) => void;
  onKey: () => void;
  /** The user has ended the input, as with Ctrl-D. */
  onEnd: () => void;
}

/** A line that is being typed at the terminal. It draws nothing, so that a live display can show it. */
export class LineInput {
  readonly #lines: Interface;
  readonly #events: LineEvents;

  constructor(events: LineEvents) {
    this.#events = events;
    this.#lines = createInterface({ input: process.stdin, terminal: true, historySize: 0 })
      .on("line", events.onLine)
      .on("close", events.onEnd)
      // In raw mode the terminal sends no signal of its own.
      .on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    process.stdin.on("keypress", events.onKey);
  }

  /** With a mark for the cursor. */
  get shown(): string {
    const { line, cursor } = this.#lines;
    return `${line.slice(0, cursor)}▏${line.slice(cursor)}`;
  }

  replace(text: string): void {
    this.#lines.write(null, { ctrl: true, name: "e" });
    this.#lines.write(null, { ctrl: true, name: "u" });
    this.#lines.write(text);
  }

  close(): void {
    process.stdin.off("keypress", this.#events.onKey);
    this.#lines.off("close", this.#events.onEnd).close();
  }
}
