import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Redis } from "ioredis";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { acquireEmbeddedRedis, findRedisServer } from "../../src/shared/redis/embedded/index.ts";
import { UsageError } from "../../src/shared/errors.ts";
import { scratchFolder } from "../support/folder.ts";
import { isRunning, lineReader } from "./processes.ts";

afterEach(() => vi.unstubAllEnvs());

async function acquire(directory, notify = (_message) => {}) {
  const redis = await acquireEmbeddedRedis({ directory, notify });
  onTestFinished(() => redis.release());
  return redis;
}

async function send({ socketPath }, command, ...args) {
  const client = new Redis({ path: socketPath, retryStrategy: null }).on("error", () => {});
  return client.call(command, ...args).finally(() => client.disconnect());
}

const serverPid = async (redis) => Number(/process_id:(\d+)/.exec(await send(redis, "INFO", "server"))[1]);

function parentOf(pid) {
  if (!existsSync("/proc/self")) return Number(execFileSync("ps", ["-o", "ppid=", "-p", String(pid)]));
  return Number(/PPid:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
}

async function startCommand(cwd) {
  const child = spawn(process.execPath, [join(import.meta.dirname, "holder.ts")], { cwd, detached: true });
  onTestFinished(() => void child.kill("SIGKILL"));
  const nextLine = lineReader(child);
  return { child, nextLine, socketPath: await nextLine() };
}

test("commands that start at once share one server, which is gone when the last lets go", async () => {
  const folder = scratchFolder();
  const holders = await Promise.all([1, 2, 3, 4].map(() => acquire(folder)));
  const [pid, ...others] = await Promise.all(holders.map(serverPid));
  expect(others).toEqual([pid, pid, pid]);

  const last = holders.pop();
  await Promise.all(holders.map((holder) => holder.release()));
  expect(await serverPid(last)).toBe(pid);
  await last.release();
  expect(isRunning(pid)).toBe(false);
});

test("no write is lost while commands come and go", async () => {
  const folder = scratchFolder();
  async function comeAndGo() {
    for (let round = 0; round < 4; round++) {
      const redis = await acquire(folder);
      await send(redis, "INCR", "visits");
      await redis.release();
    }
  }
  await Promise.all([comeAndGo(), comeAndGo(), comeAndGo()]);
  expect(await send(await acquire(folder), "GET", "visits")).toBe("12");
});

test("the server is private to its owner and ignored by git, also in a long path with spaces", async () => {
  const folder = join(scratchFolder(), "a long name ".repeat(12));
  await mkdir(folder);
  const redis = await acquire(folder);
  expect(await send(redis, "INFO", "server")).toMatch(/tcp_port:0\s/);
  expect((await stat(redis.socketPath)).mode & 0o777).toBe(0o600);
  expect((await stat(join(folder, ".taskyard"))).mode & 0o777).toBe(0o700);
  expect(await readFile(join(folder, ".taskyard/.gitignore"), "utf8")).toBe("*\n");
});

test.for([
  ["server", (pid) => pid],
  ["supervisor", parentOf],
])("a killed %s is replaced, and the data is kept", async ([, victim]) => {
  const messages = [];
  const redis = await acquire(scratchFolder(), (message) => messages.push(message));
  await send(redis, "SET", "answer", "42");
  const pid = await serverPid(redis);
  process.kill(victim(pid), "SIGKILL");

  await expect.poll(() => serverPid(redis)).not.toBe(pid);
  expect(isRunning(pid)).toBe(false);
  expect(await send(redis, "GET", "answer")).toBe("42");
  expect(messages).toContain("The embedded Redis stopped. Starting it again.");
});

test("the server outlasts Ctrl-C, but not the killing of its last command", async () => {
  const command = await startCommand(scratchFolder());
  const pid = await serverPid(command);
  const supervisor = parentOf(pid);
  process.kill(-command.child.pid, "SIGINT");
  expect(await command.nextLine()).toBe("interrupted");
  expect(await serverPid(command)).toBe(pid);

  command.child.kill("SIGKILL");
  await expect.poll(() => [pid, supervisor].filter(isRunning)).toEqual([]);
});

test("damaged data is reported in the server's words, and left as it is", async () => {
  const folder = scratchFolder();
  const file = join(folder, ".taskyard/appendonlydir/appendonly.aof.1.incr.aof");
  await (await acquire(folder)).release();
  await writeFile(file, "damaged\r\n");
  await expect(acquire(folder)).rejects.toThrow(/could not start in .*\.taskyard.*Bad file format/s);
  expect(await readFile(file, "utf8")).toBe("damaged\r\n");
});

test("with no Redis and no way to fetch one, the error says what to install", async () => {
  const empty = scratchFolder();
  vi.stubEnv("PATH", empty);
  vi.stubEnv("XDG_CACHE_HOME", empty);
  const error = await findRedisServer(() => {}).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toContain("apt install redis-server");
});
