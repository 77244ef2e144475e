import { SandboxPool } from "../../src/orchestrator/sandbox/pool.ts";

export const START_MS = Date.UTC(2026, 0, 15, 12);

export const SETTINGS = {
  memoryLimitBytes: 64 * 1024 * 1024,
  executionTimeoutMs: 20_000,
  roles: ["classifier", "writer"],
  tools: ["look_up-order"],
  maxToolCalls: 2,
  columns: null,
};

const pool = new SandboxPool();

export const open = (settings = {}, options = {}) => pool.open({ ...SETTINGS, ...settings }, options);

export const script = (code, firstSeq = 0, seed = "seed") => ({
  type: "script",
  timeMs: START_MS,
  code,
  seed,
  firstSeq,
});

export const answer = (seq, value, timeMs = START_MS) => ({
  type: "resolve",
  timeMs,
  seq,
  value: JSON.stringify(value),
});

export const rows = (values, { seq = 0, start = 0, last = true } = {}) => ({
  type: "rows",
  timeMs: START_MS,
  seq,
  start,
  rows: values.map((value) => JSON.stringify(value)),
  last,
});

/** Every command of a script in a fresh sandbox. */
export async function run(code, deliveries = [], settings = {}) {
  const sandbox = open(settings);
  try {
    return await sandbox.deliver([script(code), ...deliveries]);
  } finally {
    sandbox.dispose();
  }
}

export function resultIn(commands) {
  const last = commands.at(-1);
  if (last?.type !== "returned") throw new Error(`The script didn't return: ${JSON.stringify(last)}`);
  return JSON.parse(last.value);
}

export const resultOf = async (...args) => resultIn(await run(...args));

export async function errorOf(...args) {
  const last = (await run(...args)).at(-1);
  if (last?.type !== "threw") throw new Error(`The script didn't throw: ${JSON.stringify(last)}`);
  return last.error;
}

export const TASK = 'task({ description: "x", subagentType: "writer" })';
