import { expect, test } from "vitest";
import { createProject, gate, role } from "../support/project.ts";

const tasksOf = (name: string, count: number) =>
  `await Promise.all(Array.from({ length: ${count} }, () => task({ description: "${name}", subagentType: "narrow" })))`;

/** A run from before the role changed its model, whose first replies are held back, and one from after. */
async function overlappingRuns(limits: object, counts: { before: number; after: number }) {
  const replies = gate();
  const flight = { now: 0, most: 0 };
  const project = await createProject({
    async model() {
      flight.most = Math.max(flight.most, ++flight.now);
      await replies.opened;
      flight.now--;
      return "ok";
    },
    config: { subagents: [role("narrow", limits)] },
  });
  const { main } = project.config.models;
  const changed = { ...project.config, models: { main, next: main }, model: "next" };
  const [old, current] = [await project.open(), await project.open({ config: changed })];
  const startedAt = Date.now();
  const before = await old.start({ script: tasksOf("before", counts.before) });
  await expect.poll(() => flight.now).toBeGreaterThan(0);
  const after = await current.start({ script: tasksOf("after", counts.after) });
  const redis = project.redis();
  const jobsOfAfter = `${project.config.namespace}:queue:*:${after.id}~*`;
  await expect.poll(async () => (await redis.keys(jobsOfAfter)).length).toBeGreaterThan(0);
  // Another run, from start to end, gives the workers time to take what they shouldn't.
  await (await current.start({ script: "await new Promise((done) => setTimeout(done, 300))" })).wait();
  replies.open();

  const summaries = await Promise.all([before.wait(), after.wait()]);
  expect(summaries.map(({ tasks }) => tasks.succeeded)).toEqual([counts.before, counts.after]);
  return { flight, startedAt, requests: project.provider.requests };
}

test("a role's concurrency holds while runs from before and after a change of its model overlap", async () => {
  const { flight } = await overlappingRuns({ concurrency: 3 }, { before: 12, after: 12 });
  expect(flight.most).toBeLessThanOrEqual(3);
});

test("so does its rate limit", async () => {
  const limits = { rateLimit: { max: 5, duration: 500 } };
  const { requests, startedAt } = await overlappingRuns(limits, { before: 10, after: 10 });
  // A busy machine can only make a request later than its permit, never earlier.
  for (const [index, request] of requests.entries())
    expect(request.startedAt - startedAt).toBeGreaterThanOrEqual(Math.floor(index / 5) * 500);
});
