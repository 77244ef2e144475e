import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Case } from "../harness/case.ts";
import { MB } from "../harness/figures.ts";
import { createProject } from "../harness/project.ts";
import { startProvider } from "../harness/provider/start.ts";
import { HANDLERS, replyFor } from "../harness/roles.ts";
import { startServe } from "../harness/serve.ts";
import { tickets } from "../harness/tickets.ts";
import { TASKS_PER_TICKET, TRIAGE_SCRIPT } from "../harness/triage.ts";

const CLIENTS = 32;

function residentMb(pid: number): number {
  return (Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) * 1024) / MB;
}

export default {
  title: "one-ticket runs posted to serve, each waiting for its result; two tasks a run, instant provider",
  async run(bench) {
    const provider = await startProvider(bench);
    const serve = await startServe(bench, await createProject(bench, { provider }));
    const script = readFileSync(TRIAGE_SCRIPT, "utf8");
    const waiting = tickets(Infinity);
    let posted = 0;

    /** Each run's time in milliseconds, shortest first. */
    async function post(count: number, clients: number): Promise<number[]> {
      const times: number[] = [];
      const last = posted + count;
      async function client(): Promise<void> {
        while (posted < last) {
          posted++;
          const { id, text, category } = waiting.next().value!;
          const startedAtMs = performance.now();
          const body = { id, script, rows: [{ id, text }] };
          const { results } = await serve.call<{ results: { result: unknown }[] }>("/api/runs?wait=60", body);
          times.push(performance.now() - startedAtMs);
          const handler = HANDLERS[category as keyof typeof HANDLERS];
          assert.deepEqual(results[0]!.result, { category, reply: replyFor(handler, id) });
        }
      }
      await Promise.all(Array.from({ length: clients }, client));
      return times.toSorted((a, b) => a - b);
    }

    await post(bench.scaled(1000), CLIENTS);
    const warmMb = residentMb(serve.pid);
    const alone = await post(bench.scaled(200), 1);
    const count = bench.scaled(3000);
    const startedAtMs = performance.now();
    await post(count, CLIENTS);
    const seconds = (performance.now() - startedAtMs) / 1000;
    assert.equal((await provider.takeRecord()).requests, posted * TASKS_PER_TICKET);

    const share = (part: number) => alone[Math.floor(alone.length * part)]!;
    return [
      { name: "Runs, all checked", value: posted },
      { name: "One at a time: median", value: share(0.5), unit: "ms", target: { atMost: 50 } },
      { name: "One at a time: 95th percentile", value: share(0.95), unit: "ms" },
      {
        name: `${CLIENTS} at a time: speed`,
        value: count / seconds,
        unit: "runs/s",
        target: { atLeast: 100 },
      },
      { name: "The serve process after the first quarter", value: warmMb, unit: "MB" },
      { name: "The serve process at the end", value: residentMb(serve.pid), unit: "MB" },
    ];
  },
} satisfies Case;
