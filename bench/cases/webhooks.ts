import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { Pool } from "undici";
import type { Bench, Case } from "../harness/case.ts";
import { createRedisProject } from "../harness/redis-project.ts";
import { HANDLERS, replyFor } from "../harness/roles.ts";
import { startServe } from "../harness/serve.ts";
import { tickets } from "../harness/tickets.ts";
import { TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

const PER_SECOND = 500;
const SECRET = "benchmark";
/** Longer than tickets gather for a run, so that each is alone. */
const LONE_GAP_MS = 150;

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;

/** A help desk that takes results over HTTP. `written(id)` resolves to a ticket's. */
async function startDesk(bench: Bench) {
  const awaited = new Map<string, (result: unknown) => void>();
  const desk = {
    url: "",
    writes: 0,
    written: (id: string) => new Promise((resolve) => awaited.set(id, resolve)),
  };
  const server = createServer((request, response) => {
    void json(request).then((result) => {
      desk.writes++;
      awaited.get(request.url!.slice(1))!(result);
      response.end();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  bench.defer(() => server.close().closeAllConnections());
  return Object.assign(desk, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

const configText = (
  deskUrl: string,
) => `import { request } from ${JSON.stringify(import.meta.resolve("undici"))};
import config from "./taskyard.config.mjs";
const triage = {
  script: ${JSON.stringify(TRIAGE_SCRIPT)}, key: "id", columns: ["text"], deliveryConcurrency: 128,
  webhook: { scheme: "github", secret: "${SECRET}", rows: ({ issue }) => [issue] },
  deliver: async ({ key, result }) => (await request("${deskUrl}/" + key, { method: "PUT", body: JSON.stringify(result) })).body.dump(),
};
export default { ...config, workflows: { triage } };`;

export default {
  title: "signed webhooks to serve, each ticket written back over HTTP; two tasks a ticket, instant provider",
  async run(bench) {
    const [{ project, provider, env }, desk] = await Promise.all([
      createRedisProject(bench),
      startDesk(bench),
    ]);
    writeFileSync(project.path("workflow.config.mjs"), configText(desk.url));
    const serve = await startServe(bench, project, ["--config", "workflow.config.mjs"]);
    const pool = new Pool(serve.url, { connections: 256 });
    const redis = new Redis(env.TASKYARD_REDIS_URL);
    bench.defer(() => (redis.disconnect(), pool.destroy()));
    const waiting = tickets(Infinity);
    let posted = 0;

    /** Times count from `dueMs`, so a sender that falls behind hides no delay. */
    async function post(dueMs = performance.now()): Promise<{ answeredMs: number; writtenMs: number }> {
      const { id, text, category } = waiting.next().value!;
      const written = desk.written(id);
      const body = JSON.stringify({ action: "opened", issue: { id, text } });
      const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
      const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
      posted++;
      const reply = await pool.request({ path: "/hooks/triage", method: "POST", headers, body });
      await reply.body.dump();
      const answeredMs = performance.now() - dueMs;
      assert.equal(reply.statusCode, 202);
      assert.deepEqual(await written, {
        category,
        reply: replyFor(HANDLERS[category as keyof typeof HANDLERS], id),
      });
      return { answeredMs, writtenMs: performance.now() - dueMs };
    }

    async function stream(count: number): Promise<Awaited<ReturnType<typeof post>>[]> {
      const startMs = performance.now();
      const posts = [];
      for (let index = 0; index < count; index++) {
        const dueMs = startMs + (index * 1000) / PER_SECOND;
        const earlyMs = dueMs - performance.now();
        if (earlyMs > 0) await sleep(earlyMs);
        posts.push(post(Math.min(dueMs, performance.now())));
      }
      return Promise.all(posts);
    }

    async function bytesOf(pattern: string): Promise<number> {
      const keys = await redis.keys(`taskyard:${pattern}`);
      const sizes = await Promise.all(keys.map((key) => redis.memory("USAGE", key, "SAMPLES", 0)));
      return sizes.reduce((sum: number, size) => sum + (size ?? 0), 0);
    }
    const cpuSeconds = () => {
      const fields = readFileSync(`/proc/${serve.pid}/stat`, "utf8").split(") ")[1]!.split(" ");
      return (Number(fields[11]) + Number(fields[12])) / 100;
    };

    await stream(2 * PER_SECOND);
    const warmBytes = await bytesOf("run:*");
    const lone: number[] = [];
    while (lone.length < bench.scaled(100)) {
      await sleep(LONE_GAP_MS);
      lone.push((await post()).writtenMs);
    }
    const [loneBytes, cpuBefore] = [await bytesOf("run:*"), cpuSeconds()];
    const times = await stream(bench.scaled(60 * PER_SECOND));
    const cpuMs = ((cpuSeconds() - cpuBefore) * 1000) / times.length;
    assert.equal((await provider.takeRecord()).requests, posted * TASKS_PER_TICKET);
    assert.equal(desk.writes, posted);

    const p99 = (field: "answeredMs" | "writtenMs") =>
      quantile(
        times.map((time) => time[field]),
        0.99,
      );
    const busy = `At ${PER_SECOND} a second`;
    return [
      { name: "Tickets, each paid for and written back once", value: posted },
      { name: "A lone ticket, to its write-back: median", value: quantile(lone, 0.5), unit: "ms" },
      {
        name: "A lone ticket: 95th percentile",
        value: quantile(lone, 0.95),
        unit: "ms",
        target: { atMost: 250 },
      },
      {
        name: `${busy}, acknowledged: 99th percentile`,
        value: p99("answeredMs"),
        unit: "ms",
        target: { atMost: 100 },
      },
      { name: `${busy}, written back: 99th percentile`, value: p99("writtenMs"), unit: "ms" },
      { name: `${busy}: the serve process's CPU time a ticket`, value: cpuMs, unit: "ms" },
      { name: "Redis, for good, a ticket", value: (await bytesOf("workflow:*")) / posted, unit: "B" },
      {
        name: "Redis, until retention, a lone ticket's run",
        value: (loneBytes - warmBytes) / lone.length,
        unit: "B",
      },
      {
        name: "Redis, until retention, a ticket in a shared run",
        value: ((await bytesOf("run:*")) - loneBytes) / times.length,
        unit: "B",
      },
    ];
  },
} satisfies Case;
