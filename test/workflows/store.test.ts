import * as fc from "fast-check";
import { expect, test } from "vitest";
import { claimDeliveries, settleDelivery } from "../../src/workflows/store/deliveries.ts";
import { WorkflowKeys } from "../../src/workflows/store/keys.ts";
import { WorkflowLease } from "../../src/workflows/store/lease.ts";
import {
  readOpenRuns,
  readRunTickets,
  storeCollected,
  takeTickets,
} from "../../src/workflows/store/open-runs.ts";
import { readWorkflowState } from "../../src/workflows/store/state.ts";
import { eraseTickets, retryTickets, storeArrivals } from "../../src/workflows/store/tickets.ts";
import { createProject } from "../support/project.ts";

const key = fc.constantFrom("a", "b", "c");
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constant("arrive"), key, fc.nat(2)) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("take"), fc.integer({ min: 1, max: 3 })) },
  {
    weight: 3,
    arbitrary: fc.tuple(
      fc.constant("collect"),
      fc.constantFrom("succeeded", "succeeded", "failed", "isolate"),
    ),
  },
  { weight: 3, arbitrary: fc.tuple(fc.constant("claim")) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("settle"), fc.constantFrom("delivered", "retry", "refused")) },
  fc.tuple(fc.constant("retry")),
  fc.tuple(fc.constant("erase"), fc.constant("c")),
);

/** As after a reconnection. */
const twice = async (send) => (await Promise.all([send(), send()]))[0];

test("in any order of events, each sent twice, every ticket ends with its latest result and nothing is left over", async () => {
  const { store } = (await (await createProject()).open()).project;
  let number = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
    const keys = new WorkflowKeys(store, `w${number++}`);
    const lease = (await WorkflowLease.take(keys, "work"))!;
    const [latest, written] = [{}, {}] as Record<string, string>[];
    const [rowsOfRun, underWay, erased] = [new Map(), [] as any[], new Set()];
    const actions = {
      async arrive(key, version) {
        const input = JSON.stringify({ key, version });
        await twice(() => storeArrivals(keys, [{ key, input, digest: input }]));
        if (!erased.has(key)) latest[key] = input;
      },
      async take(most) {
        const run = { id: `run${100 + rowsOfRun.size}`, spentUsd: 0 };
        const { rows } = await twice(() => takeTickets(keys, lease.owner, run, most));
        if (rows.length > 0) rowsOfRun.set(run.id, rows);
      },
      async collect(outcome) {
        const id = (await readOpenRuns(keys)).at(-1)?.id;
        if (!id) return;
        const outcomes: any[] = (await readRunTickets(keys, id)).map(([key, row]) => [
          key,
          outcome,
          rowsOfRun.get(id)[row],
        ]);
        await twice(() => storeCollected(keys, id, { spentUsd: 1, isFinal: true }, outcomes));
      },
      async claim() {
        const request = { owner: lease.owner, slots: 2, underWay: underWay.map(({ key }) => key), rates: [] };
        for (const delivery of await twice(() => claimDeliveries(keys, request))) {
          expect(request.underWay).not.toContain(delivery.key);
          expect([delivery.input, delivery.result]).toEqual([latest[delivery.key], latest[delivery.key]]);
          underWay.push(delivery);
        }
      },
      async settle(outcome) {
        const delivery = underWay.shift();
        if (!delivery) return;
        await twice(() =>
          settleDelivery(keys, delivery, { outcome, text: delivery.result, failures: 1, waitMs: 0 }),
        );
        if (outcome === "delivered" && !erased.has(delivery.key)) written[delivery.key] = delivery.result;
      },
      retry: () => twice(() => retryTickets(keys)),
      async erase(key) {
        await twice(() => eraseTickets(keys, [key]));
        erased.add(key);
        for (const each of [latest, written]) delete each[key];
      },
    };
    const parts = [
      "inputs",
      "results",
      "errors",
      "waiting",
      "outbox",
      "retrying",
      "refused",
      "failed",
      "runs",
      "undelivered",
    ] as const;
    const ending = [["retry"], ["take", 3], ["collect", "succeeded"], ["claim"], ["settle", "delivered"]];
    try {
      for (const [name, ...values] of steps) await (actions[name] as any)(...values);
      for (
        let round = 0;
        round < 40 && (await store.redis.exists(parts.map((part) => keys.key(part))));
        round++
      )
        for (const [name, ...values] of ending) await actions[name!](...values);
    } finally {
      await lease.release();
    }
    expect(await store.redis.exists(parts.map((part) => keys.key(part)))).toBe(0);
    expect([written, await store.redis.hgetall(keys.key("delivered"))]).toEqual([latest, latest]);
    expect(await readWorkflowState(keys)).toMatchObject({ running: 0, spentUsd: rowsOfRun.size });
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
