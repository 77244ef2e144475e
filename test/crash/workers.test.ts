import { expect, test } from "vitest";
import { createProject, ECHO_ROWS, role, tickets } from "../support/project.ts";
import { numberOf, RUN, ticketScene } from "./scene.ts";

test("a worker is frozen past its lock, then wakes: one outcome counts, and both payments are in the cost", async () => {
  const late = Promise.withResolvers<string>();
  const project = await createProject({ model: ({ index }) => (index === 0 ? late.promise : "the second") });
  const frozen = await project.worker();
  const yard = await project.open({ worker: false });
  const run = await yard.start({ script: `await task({ description: "once", subagentType: "echo" })` });
  await expect.poll(() => project.provider.requests.length).toBe(1);

  frozen.child.kill("SIGSTOP");
  late.resolve("the first");
  await yard.startWorker();
  expect(await run.wait()).toMatchObject({ result: "the second", usage: { inputTokens: 100 } });
  frozen.child.kill("SIGCONT");

  await expect.poll(async () => (await run.summary()).usage.inputTokens).toBe(200);
  expect(await run.summary()).toMatchObject({ result: "the second", tasks: { total: 1, succeeded: 1 } });
  expect((await run.summary()).usage.costUsd).toBeCloseTo(0.00024, 8);
});

test("on SIGTERM a worker finishes its tasks and takes no more", async () => {
  const scene = await ticketScene(10);
  const worker = await scene.worker("--concurrency", "4");
  const run = scene.start([...RUN, "--no-worker"]);
  await scene.holding(4);

  const stopping = worker.kill("SIGTERM");
  await worker.said("Stopping once");
  scene.release();
  expect((await stopping).code).toBe(0);
  await scene.stored(4);
  expect(scene.provider.requests).toHaveLength(4);

  await (await scene.open()).startWorker();
  await scene.expectOwnAnswers(run);
  expect(scene.repeated()).toEqual([]);
});

test("after its grace period a worker hands back what is left, however often that happens to a task", async () => {
  const scene = await ticketScene(0, (request) => numberOf(request) === 0);
  const yard = await scene.open({ worker: false });
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(1) });
  for (let deploy = 1; deploy <= 4; deploy++) {
    const worker = await yard.startWorker();
    await scene.holding(deploy);
    await worker.stop(0);
    await expect.poll(() => scene.held.at(-1).aborted).toBe(true);
    await expect.poll(async () => (await run.report()).roles).toMatchObject([{ running: 0, waiting: 1 }]);
  }
  scene.release();
  await yard.startWorker();
  expect((await run.wait()).rows).toMatchObject({ succeeded: 1, failed: 0 });
});

test("a run says which role has no worker, and goes on when one joins", async () => {
  const project = await createProject({ config: { subagents: [role("echo"), role("rare")] } });
  const yard = await project.open({ worker: { roles: ["echo"] } });
  const run = await yard.start({
    script: `await Promise.all(["echo", "rare"].map((subagentType) => task({ description: "x", subagentType })))`,
  });
  await expect
    .poll(async () => (await run.report()).notices)
    .toEqual([expect.stringContaining('Waiting for a worker that has the role "rare"')]);

  await yard.startWorker({ roles: ["rare"] });
  expect((await run.wait()).result).toEqual(["re: x", "re: x"]);
});
