import { Redis } from "ioredis";
import type { Bench, Case } from "../harness/case.ts";
import { checkRequests, checkResults } from "../harness/check.ts";
import { MB } from "../harness/figures.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { replyFor } from "../harness/roles.ts";
import { REPLY_ROLE, REPLY_SCRIPT } from "../harness/three-workers.ts";
import { tickets, writeTickets } from "../harness/tickets.ts";

const SAMPLE_MS = 200;

/** Returns the function that stops watching, and gives the most that the embedded Redis has held. */
function watchRedisMemory(socketPath: string): () => number {
  const redis = new Redis({ path: socketPath, enableOfflineQueue: false, retryStrategy: () => SAMPLE_MS });
  redis.on("error", () => {});
  let mostBytes = 0;
  const note = (info: string) => {
    const bytes = (field: string) => Number(new RegExp(`^${field}:(\\d+)`, "m").exec(info)![1]);
    mostBytes = Math.max(mostBytes, bytes("used_memory") - bytes("used_memory_startup"));
  };
  const timer = setInterval(() => void redis.info("memory").then(note, () => {}), SAMPLE_MS);
  return () => {
    clearInterval(timer);
    redis.disconnect();
    return mostBytes;
  };
}

/** The row, the task's description and answer, and the row's value, each as JSON. */
function storedTextBytes(count: number): number {
  const bytesOf = (value: unknown) => Buffer.byteLength(JSON.stringify(value));
  return tickets(count).reduce(
    (total, { id, text }) =>
      total + bytesOf({ id, text }) + bytesOf(text) + 2 * bytesOf(replyFor(REPLY_ROLE, id)),
    0,
  );
}

async function measure(bench: Bench, count: number) {
  const provider = await startProvider(bench);
  const project = await createProject(bench, { provider });
  await writeTickets(project.path("tickets.csv"), count);
  const redisBytes = watchRedisMemory(project.path(".taskyard/redis.sock"));
  bench.defer(redisBytes);
  const { own, wallSeconds } = await project.runTaskyard({
    script: REPLY_SCRIPT,
    input: "tickets.csv",
    out: "out.jsonl",
  });
  await checkResults(project.path("out.jsonl"), tickets(count), ({ id }) => replyFor(REPLY_ROLE, id));
  checkRequests(await provider.takeRecord(), { [REPLY_ROLE]: count });
  return {
    count,
    megabytes: own.peakBytes / MB,
    microsPerRow: (wallSeconds * 1e6) / count,
    redisBytes: redisBytes(),
  };
}

export default {
  title: "one task for each row through mapRows, file to file, at two sizes",
  async run(bench) {
    const small = await measure(bench, bench.scaled(100_000));
    const large = await measure(bench, bench.scaled(1_000_000));
    const growth = { unit: "times", target: { atMost: 1.2 } };
    return [
      ...[small, large].flatMap(({ count, megabytes, microsPerRow }) => [
        {
          name: `${count} rows: peak memory without Redis`,
          value: megabytes,
          unit: "MB",
          target: { atMost: 600 },
        },
        { name: `${count} rows: time for each`, value: microsPerRow, unit: "µs" },
      ]),
      { name: "Memory, large against small", value: large.megabytes / small.megabytes, ...growth },
      {
        name: "Time for each row, large against small",
        value: large.microsPerRow / small.microsPerRow,
        ...growth,
      },
      { name: "Redis memory of the large run", value: large.redisBytes / MB, unit: "MB" },
      {
        name: "Of that, beyond the stored text, for each task",
        value: (large.redisBytes - storedTextBytes(large.count)) / large.count,
        unit: "bytes",
        target: { atMost: 200 },
      },
    ];
  },
} satisfies Case;
