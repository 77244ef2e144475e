import { expect, onTestFinished, test, vi } from "vitest";
import { Staging } from "../../src/shared/store/runs/staging.ts";
import { createProject, tickets } from "../support/project.ts";
import { keysOf } from "./scene.ts";

const workspace = { "notes.txt": "Kept." };

/** A page is stored while the next is read, so this waits for its keys, and for their expiry to be set. */
function stagedKeys(project, pattern: string, count: number) {
  return vi.waitFor(
    async () => {
      const keys = await keysOf(project, pattern);
      expect(keys).toHaveLength(count);
      for (const key of keys) expect(await project.redis().ttl(key)).toBeGreaterThan(0);
      return keys;
    },
    { timeout: 20_000 },
  );
}

test.each(["snapshots", "input"])("no run is created once its staged %s has expired", async (part) => {
  const project = await createProject();
  const yard = await project.open();
  async function expire() {
    const [key] = await stagedKeys(project, `run:*:${part}:*`, 1);
    expect(await project.redis().pexpire(key!, 0)).toBe(1);
  }
  async function* rows() {
    yield* tickets(2000);
    if (part === "input") await expire();
  }
  // The files are staged after the rows, so they can only expire at the last moment.
  if (part === "snapshots")
    vi.spyOn(Staging.prototype, "create").mockImplementationOnce(async function (this: Staging, ...args) {
      await expire();
      return this.create(...args);
    });
  await expect(yard.start({ script: "1", rows: rows(), workspace })).rejects.toThrow(/Nothing was started/);
  expect(await keysOf(project, "run:*")).toEqual([]);
  expect(await yard.countRuns()).toBe(0);
});

test("what is staged is kept for as long as the source of the rows is silent", async () => {
  const project = await createProject();
  const yard = await project.open();
  const redis = project.redis();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  async function* rows() {
    yield* tickets(2000);
    const keys = await stagedKeys(project, "run:*", 2);
    for (const key of keys) await redis.expire(key, 600);
    vi.advanceTimersByTime(60_000);
    for (const key of keys) await expect.poll(() => redis.ttl(key)).toBeGreaterThan(600);
    yield* tickets(1);
  }
  const run = await yard.start({ script: "1", rows: rows(), labels: { id: "id" }, detach: true });
  expect((await run.summary()).rows.total).toBe(2001);
});

test("a row that is refused while the page before it is being stored leaves nothing behind", async () => {
  const project = await createProject();
  const yard = await project.open();
  const rows = [...tickets(2000), "no object"];
  await expect(yard.start({ script: "1", rows, labels: { id: "id" } })).rejects.toThrow(/Row 2001/);
  expect(await keysOf(project, "run:*")).toEqual([]);
});
