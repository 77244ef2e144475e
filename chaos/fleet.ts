import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const TASKYARD = join(import.meta.dirname, "../bin/taskyard.js");
const RESTART_MS = 200;

export interface Member {
  process: ChildProcess;
  /** Its API key, by which the provider tells its requests from the others'. */
  key: string;
  /** A fault has hit it, and it hasn't recovered. */
  struck: boolean;
}

export interface Exit {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Real commands in one folder, restarted as a supervisor would. */
export class Fleet {
  readonly #folder: string;
  readonly #redisUrl: string;
  readonly #running = new Map<Member, { command: string; exit: Promise<Exit> }>();
  #started = 0;
  #closed = false;

  constructor(folder: string, redisUrl: string) {
    this.#folder = folder;
    this.#redisUrl = redisUrl;
  }

  /** Those that run this command and are not under a fault. */
  healthy(command: string): Member[] {
    return [...this.#running]
      .filter(([member, running]) => running.command === command && !member.struck)
      .map(([member]) => member);
  }

  keysOf(command: string): string[] {
    return [...this.#running].filter(([, running]) => running.command === command).map(([{ key }]) => key);
  }

  async run(args: string[]): Promise<Exit & { struck: boolean }> {
    const key = `simulated-${this.#started++}`;
    const env = { PATH: process.env.PATH, TASKYARD_REDIS_URL: this.#redisUrl, OPENAI_API_KEY: key };
    const child = spawn(process.execPath, [TASKYARD, ...args], { cwd: this.#folder, env });
    const member = { process: child, key, struck: false };
    const exit = Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]).then(
      ([stdout, stderr]) => ({ code: child.exitCode, stdout, stderr }),
    );
    this.#running.set(member, { command: args[0]!, exit });
    const ended = await exit;
    this.#running.delete(member);
    return { ...ended, struck: member.struck };
  }

  /** Starts the command again whenever a fault ends it. Resolves when it ends for a reason of its own. */
  async supervise(args: string[]): Promise<Exit> {
    for (;;) {
      const exit = await this.run(args);
      if (!exit.struck && !exit.stderr.includes("Can't use Redis")) return exit;
      await sleep(RESTART_MS);
      if (this.#closed) return exit;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed = true;
    for (const member of this.#running.keys()) member.process.kill("SIGKILL");
    await Promise.all(this.#running.values().map(({ exit }) => exit));
  }
}
