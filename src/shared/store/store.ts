import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Tally } from "./tally.ts";
import { type Connection, declaredKeys, duplicate, isReachable } from "../redis/clients.ts";
import { connect, type Notify, retryWhileRefused, type RedisAddress } from "../redis/connection.ts";
import { type LuaScript, luaSource } from "../redis/lua-script.ts";
import { Queues } from "./fleet/queues.ts";

export type Argument = string | number;
type ScriptCommand = (keyCount: number, keysAndArguments: Argument[]) => Promise<unknown>;

const MAX_IDLE_READERS = 32;
const PROBE_MS = 250;
const REPEAT_NOTICE_MS = 30_000;
const GENERATION_MS = 7 * 24 * 3_600_000;

/** One namespace of one Redis. Every key and script is in this folder. */
export class Store {
  readonly redis: Connection;
  readonly namespace: string;
  readonly queues: Queues = new Queues(this);
  /** What this process has done in the namespace, for Prometheus. */
  readonly tally = new Tally();
  /** Tells the user of trouble with Redis, without repeating itself. */
  readonly notify: Notify;
  readonly #isEmbedded: boolean;
  readonly #readers = new Set<Connection>();
  readonly #idleReaders: Connection[] = [];
  readonly #closing = new AbortController();

  static async open(address: RedisAddress, namespace: string, notify: Notify): Promise<Store> {
    return new Store(await connect(address, notify), namespace, notify, "socketPath" in address);
  }

  private constructor(redis: Connection, namespace: string, notify: Notify, isEmbedded: boolean) {
    this.#isEmbedded = isEmbedded;
    this.redis = redis.setMaxListeners(0);
    this.namespace = namespace;
    this.notify = withoutRepeats(notify);
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  get reachable(): boolean {
    return isReachable(this.redis);
  }

  /** Resolves once Redis has taken no write for `periodMs`, be it down, frozen or full. Never, if the store closes first. */
  async untilAway(periodMs: number): Promise<void> {
    for (let silentMs = 0; silentMs < periodMs; silentMs += PROBE_MS) {
      if (this.closed.aborted) await new Promise(() => {});
      this.redis.set(this.key("probe"), "", "PX", 1).then(
        () => (silentMs = 0),
        () => {},
      );
      await sleep(PROBE_MS, undefined, { ref: false });
    }
  }

  key(name: string): string {
    return `${this.namespace}:${name}`;
  }

  write<T>(write: () => Promise<T>): Promise<T> {
    return retryWhileRefused(write, this.notify);
  }

  /** A script's keys must share a hash tag. */
  script<Reply>({ name, url, prelude = "" }: LuaScript, keys: string[], values: Argument[]): Promise<Reply> {
    const command = `taskyard:${name}`;
    const commands = this.redis as unknown as Record<string, ScriptCommand>;
    if (!(command in commands)) this.redis.defineCommand(command, { lua: prelude + luaSource(url) });
    const declared = declaredKeys(this.redis, keys);
    return this.write(() => commands[command]!(declared.length, [...declared, ...values]) as Promise<Reply>);
  }

  /** Changes whenever something is deleted, so that a process knows to drop what it has learnt from stored runs. */
  async generation(): Promise<string> {
    const key = this.key("generation");
    const current = await this.redis.get(key);
    if (current) return current;
    await this.write(() => this.redis.set(key, randomUUID(), "PX", GENERATION_MS, "NX"));
    return this.generation();
  }

  async endGeneration(): Promise<void> {
    await this.redis.unlink(this.key("generation"));
  }

  /**
   * Takes what was deleted out of every process's use, and out of the embedded Redis's files. Any other Redis's files
   * are left to its operator.
   */
  async eraseDeleted(): Promise<void> {
    await this.endGeneration();
    if (!this.#isEmbedded) return;
    const { rewriteAppendOnlyFile } = await import("../redis/embedded/rewrite.ts");
    await rewriteAppendOnlyFile(this.redis);
  }

  /** A connection of the caller's own, for reads that block. */
  takeReader(): Connection {
    const reader = this.#idleReaders.pop() ?? duplicate(this.redis, "reading");
    this.#readers.add(reader);
    return reader;
  }

  returnReader(reader: Connection, { blocked }: { blocked: boolean }): void {
    if (!blocked && this.#idleReaders.length < MAX_IDLE_READERS) {
      this.#idleReaders.push(reader);
    } else {
      this.#readers.delete(reader);
      reader.disconnect();
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.queues.close();
    for (const connection of [...this.#readers, this.redis]) connection.disconnect();
  }
}

function withoutRepeats(notify: Notify): Notify {
  let last = { message: "", at: 0 };
  return (message) => {
    if (message === last.message && performance.now() - last.at < REPEAT_NOTICE_MS) return;
    last = { message, at: performance.now() };
    notify(message);
  };
}
