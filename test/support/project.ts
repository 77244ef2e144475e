import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { type Run, Taskyard } from "../../src/index.ts";
import { commandHere } from "./command.ts";
import { type ProviderHandler, startProvider } from "./provider.ts";
import { testClient } from "./redis-cluster.ts";
import { sharedRedisUrl } from "./redis.ts";

export const ROOT = join(import.meta.dirname, "..", "..");
export const API_KEY = "sk-test-0123456789abcdef";

/** What a child needs in order to start, and none of the developer's keys or settings. */
export function bareEnv() {
  const { PATH, HOME, NODE_PATH, NODE_COMPILE_CACHE, XDG_CACHE_HOME } = process.env;
  return { PATH, HOME, NODE_PATH, NODE_COMPILE_CACHE, XDG_CACHE_HOME };
}

/** Each role's prompt starts with its name, so that a scripted model can tell who is asked. */
export function role(name: string, more = {}) {
  return { name, description: `The ${name}.`, systemPrompt: `${name}.`, ...more };
}

export const roleOf = (request) => request.system.split(".")[0];

/** A promise that the test settles, to hold a reply back. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { opened: promise, open: () => resolve() };
}

export const never = () => new Promise<never>(() => {});

export interface ProjectOptions {
  /** The simulated model. Default: it answers "re: " and the description. */
  model?: ProviderHandler;
  /** Plain data, merged over a config with the model `main` and the role `echo`. */
  config?: any;
  /** Merged into `models.main`. */
  main?: object;
  /** Statements that end the config file. They can import, and change `config`. */
  code?: string;
  files?: Record<string, string | Uint8Array>;
  /** Default: the suite's Redis. `null`: the embedded one. */
  redisUrl?: string | null;
}

/** A user's folder with a config, a namespace and a simulated model of its own. All of it ends with the test. */
export async function createProject(options: ProjectOptions = {}) {
  const { model = ({ user }) => `re: ${user}`, redisUrl = sharedRedisUrl() } = options;
  const directory = await mkdtemp(join(tmpdir(), "taskyard-test-"));
  const provider = await startProvider(model);
  const main = {
    name: "test-model",
    baseUrl: provider.baseUrl,
    apiKey: API_KEY,
    price: { input: 1, output: 2 },
  };
  const config = {
    namespace: `test-${randomUUID()}`,
    model: "main",
    models: { main: { ...main, ...options.main } },
    subagents: [role("echo")],
    ...options.config,
  };
  const cleanups: (() => unknown)[] = [];
  onTestFinished(async () => {
    await provider.close();
    for (const cleanup of cleanups.toReversed()) await cleanup();
    await rm(directory, { recursive: true, force: true, maxRetries: 10 });
  });

  async function write(name: string, content: string | Uint8Array) {
    await mkdir(dirname(join(directory, name)), { recursive: true });
    await writeFile(join(directory, name), content);
  }
  const read = (name: string) => readFile(join(directory, name), "utf8");
  const writeConfig = (name: string, data: object, code = "") =>
    write(name, `const config = ${JSON.stringify(data)};\n${code}\nexport default config;\n`);

  /** Starts the real command. */
  function start(args: string[], { env = {}, cwd = directory } = {}) {
    const child = spawn(process.execPath, [join(ROOT, "bin", "taskyard.js"), ...args], {
      cwd,
      env: { ...bareEnv(), TASKYARD_REDIS_URL: redisUrl ?? undefined, ...env },
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
    const exited = once(child, "close").then(([code, signal]) => ({
      code,
      signal,
      ...output,
      json: () => JSON.parse(output.stdout),
    }));
    const kill = (signal: NodeJS.Signals = "SIGKILL") => (child.kill(signal), exited);
    cleanups.push(() => kill());
    const said = (text: string | RegExp) => expect.poll(() => output.stderr).toMatch(text);
    return { child, output, exited, kill, said };
  }

  await symlink(join(ROOT, "node_modules"), join(directory, "node_modules"));
  await writeConfig("taskyard.config.mjs", config, options.code);
  for (const [name, content] of Object.entries(options.files ?? {})) await write(name, content);

  return {
    directory,
    provider,
    config,
    write,
    writeConfig,
    read,
    readLines: async (name: string) =>
      (await read(name))
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    start,
    /** Runs the real command to its end. */
    cli: (...args: string[]) => start(args).exited,
    /** The same in this process, at a fraction of the cost. It loads a config file only once, and runs one command at a time. */
    command: (...args: string[]) =>
      commandHere(args, directory, { ...bareEnv(), TASKYARD_REDIS_URL: redisUrl ?? undefined }),
    /** Starts a real worker process, and waits until it has joined. */
    async worker(...args: string[]) {
      const worker = start(["worker", ...args]);
      await worker.said("is ready");
      return worker;
    },
    /** The library, in this process, on the same config. It is quicker than the command, and leaves out `code`. */
    async open(more = {}) {
      const notices: string[] = [];
      const yard = await Taskyard.open({
        config,
        directory,
        redisUrl,
        onNotice: (text) => notices.push(text),
        ...more,
      });
      // The model has gone by then, so a task in flight would wait out the whole grace period.
      cleanups.push(() => yard.close(0));
      return Object.assign(yard, { notices });
    },
    redis() {
      const redis = testClient(redisUrl!);
      cleanups.push(() => redis.disconnect());
      return redis;
    },
  };
}

export type Project = Awaited<ReturnType<typeof createProject>>;

/** Runs a script to its end through the library. */
export async function runScript(yard: Taskyard, script: string, options = {}) {
  const run = await yard.start({ script, ...options });
  return { run, ...(await run.wait()) };
}

/** The result of each of the run's rows. */
export const resultsOf = (run: Run) => Array.fromAsync(run.results(), (row: any) => row.result);

/** Adds the run's console output to `logs` as it comes, and resolves to them when the run stops. */
export async function logsOf(run: Run, logs: string[] = []) {
  for await (const { text } of run.events({ types: ["log"], intervalMs: 20 })) logs.push(text);
  return logs;
}

export function ticketsCsv(count: number) {
  return `id,text\n${Array.from({ length: count }, (_, index) => `${index},ticket ${index}\n`).join("")}`;
}

export const tickets = (count: number) =>
  Array.from({ length: count }, (_, id) => ({ id, text: `ticket ${id}` }));

export const ECHO_ROWS = `await mapRows((row) => task({ description: row.text, subagentType: "echo" }));`;
