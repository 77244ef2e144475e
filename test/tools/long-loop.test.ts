import { expect, onTestFinished, test, vi } from "vitest";
import { RunClient } from "../../src/worker/run-client.ts";
import { gate, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { sender, shop } from "./shop.ts";

const namesOf = (steps: number) => Array.from({ length: steps }, (_, index) => `n${index}`);
const loopOf = (steps: number) =>
  `await task({ description: "${namesOf(steps).join(" ")}", subagentType: "clerk" })`;

test("the checkpoints of a loop of 200 steps write about four times as much as those of 50", async () => {
  const saves = vi.spyOn(RunClient.prototype, "saveCheckpoint");
  onTestFinished(() => saves.mockRestore());
  const yard = await (await shop({ metadata: { readOnly: true } })).open({ maxSteps: 201 });
  async function charsWritten(steps: number) {
    saves.mockClear();
    expect((await runScript(yard, loopOf(steps))).status).toBe("completed");
    return saves.mock.calls.reduce((sum, [{ text, part = "" }]) => sum + text.length + part.length, 0);
  }
  // Writing the whole history each time would make it 16.
  expect((await charsWritten(200)) / (await charsWritten(50))).toBeLessThan(5);
});

test("another worker goes on from a checkpoint in parts, with every message and step, and leaves none behind", async () => {
  const stalled = gate();
  const resultOf = (to: string) => to.padEnd(1500, ".");
  const project = await shop({
    act: resultOf,
    model: async (request) => {
      if (request.index === 8) await new Promise(stalled.open);
      return sender(request);
    },
  });
  const redis = project.redis();
  const checkpoints = `${project.config.namespace}:run:{long}:checkpoints`;
  const first = await project.open();
  await first.start({ id: "long", script: `${loopOf(14)}; await new Promise((go) => setTimeout(go, 1e9))` });
  await stalled.opened;
  expect(await redis.hlen(checkpoints)).toBeGreaterThan(2);
  await first.close(0);

  const run = await (await project.open()).resume("long");
  await expect.poll(async () => (await run.summary()).tasks.succeeded).toBe(1);
  expect(project.sent.map(({ to }) => to)).toEqual(namesOf(14));
  expect(toolResults(project.provider.requests.at(-1)!)).toEqual(namesOf(14).map(resultOf));
  const { steps } = (await run.tasks(1, 1))[0]!.account!;
  expect(steps.flatMap((step) => (step.type === "tool" ? step.result : []))).toEqual(
    namesOf(14).map(resultOf),
  );
  expect(await redis.exists(checkpoints)).toBe(0);
  await run.cancel();
});
