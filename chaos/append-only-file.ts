import { closeSync, openSync, readSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";

/** So that there is one file, and Redis has written to it before it answers. */
export const REDIS_SETTINGS = [
  ["--appendfsync", "no"],
  ["--auto-aof-rewrite-percentage", "0"],
  ["--rename-command", "BGREWRITEAOF", ""],
].flat();

const END_OF_TRANSACTION = "\r\nEXEC\r\n";

/** What Redis has stored, read from its file, which works while Redis is dead or frozen too. */
export class AppendOnlyFile {
  readonly #path: string;
  #text = "";

  constructor(redisFolder: string) {
    this.#path = join(redisFolder, "appendonlydir", "appendonly.aof.1.incr.aof");
  }

  get bytes(): number {
    return statSync(this.#path).size;
  }

  /** The numbers of the provider's requests whose answers are stored. */
  storedAnswers(): Set<number> {
    return new Set(
      this.#read()
        .matchAll(/\r\ndone \d+ \S+\n"answer (\d+) /g)
        .map(([, index]) => Number(index)),
    );
  }

  ownerPid(): number {
    const text = this.#read();
    return Number(/process (\d+)/.exec(text.slice(text.lastIndexOf("\r\nowner\r\n")))?.[1]);
  }

  /** Redis must be down. */
  cutTo(bytes: number): void {
    truncateSync(this.#path, bytes);
    this.#text = "";
  }

  /** Without a last transaction that is incomplete, since Redis drops it on loading. */
  #read(): string {
    const fresh = Buffer.alloc(Math.max(0, this.bytes - this.#text.length));
    const file = openSync(this.#path, "r");
    readSync(file, fresh, { position: this.#text.length });
    closeSync(file);
    const end = fresh.lastIndexOf(END_OF_TRANSACTION);
    if (end >= 0) this.#text += fresh.toString("latin1", 0, end + END_OF_TRANSACTION.length);
    return this.#text;
  }
}
