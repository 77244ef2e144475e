import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { FORMAT } from "../../src/shared/store/runs/run-spec.ts";
import { privateRedis, runKey } from "../crash/scene.ts";
import { configFor, load, NAMESPACE, replyTo, ROWS, STORED_URL } from "../fixtures/stored-runs/scenario.ts";
import { createProject, ECHO_ROWS, ROOT, tickets } from "../support/project.ts";

const FOLDER = join(ROOT, "test", "fixtures", "stored-runs");
const FILES = readdirSync(FOLDER).filter((name) => name.endsWith(".jsonl"));
const FINISHED = ROWS.map(({ id, text }) => (id === 1 ? "refused" : `re: ${text}`));
const HALFWAY = [...FINISHED.slice(0, 4), ...Array(4).fill("NotRun")];

async function openStored(file: string) {
  const project = await createProject({ model: replyTo, redisUrl: (await privateRedis()).url });
  const { provider } = project;
  const lines = readFileSync(join(FOLDER, file), "utf8").trimEnd().split("\n");
  await load(
    project.redis(),
    lines.map((line) => JSON.parse(line)),
  );
  const yard = await project.open({ config: configFor(provider.baseUrl) });
  return {
    project,
    yard,
    formatOf: (id: string) =>
      project.redis().hget(runKey({ config: { namespace: NAMESPACE } }, id, "state"), "format"),
    asked: () => provider.requests.map(({ user }) => user.replace(/^dice.*/, "dice")).toSorted(),
    exported: async (id: string) => {
      await (await yard.run(id)).export(join(project.directory, "out.jsonl"));
      const rows = await project.readLines("out.jsonl");
      expect(rows.map(({ input }) => input)).toEqual(ROWS);
      return rows.map(({ result, error }) => result ?? error.code ?? error.name);
    },
  };
}

test("the current format has its fixture", () => {
  expect(FILES).toContain(`format-${FORMAT}.jsonl`);
});

describe.for(FILES)("the runs in %s", (file) => {
  test("are listed, shown and exported", async () => {
    const { yard, exported } = await openStored(file);
    expect((await yard.runs()).map(({ summary }) => summary)).toMatchObject([
      { status: "paused", reason: "interrupted", rows: { succeeded: 3, failed: 1, notRun: 4 } },
      { status: "cancelled", tasks: { total: 9, succeeded: 4, failed: 1, cancelled: 4 } },
      { status: "completed", result: { total: 8, succeeded: 7, failed: 1 }, usage: { inputTokens: 900 } },
    ]);
    expect(await (await yard.run("completed")).tasks(0, 100)).toContainEqual(
      expect.objectContaining({ description: "ticket 2", result: { reply: "re: ticket 2" } }),
    );
    expect(await exported("completed")).toEqual(FINISHED);
    expect(await exported("paused")).toEqual(HALFWAY);
    expect(await exported("cancelled")).toEqual(HALFWAY);
  });

  test("are resumed, and pay only for what was unfinished", async () => {
    const { yard, asked, exported } = await openStored(file);
    expect(await (await yard.resume("paused")).wait()).toMatchObject({ status: "completed", error: null });
    expect(await exported("paused")).toEqual(FINISHED);
    expect(asked()).toEqual(ROWS.slice(4).map(({ text }) => text));
  });

  test("are reused", async () => {
    const { project, yard, asked } = await openStored(file);
    await yard.startWorker();
    const creator = await project.open({ config: configFor(STORED_URL), worker: false });
    expect((await (await creator.retry("completed")).wait()).tasks.reused).toBe(7);
    expect(asked()).toEqual(["dice", "ticket 1"]);
  });
});

test("a run in a newer format is refused with a clear message, and left as it is", async () => {
  const project = await createProject();
  const yard = await project.open({ worker: false });
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(1), id: "newer" });
  await expect.poll(() => project.redis().hlen(runKey(project, "newer", "open"))).toBe(1);
  await run.pause();
  await run.wait();
  const redis = project.redis();
  const stored = () =>
    Promise.all(["state", "open"].map((part) => redis.hgetall(runKey(project, "newer", part))));
  await redis.hset(runKey(project, "newer", "state"), "format", FORMAT + 1, "status", "running");
  const before = await stored();

  const message = `Run "newer" is stored in format ${FORMAT + 1}, and this version of Taskyard reads up to format ${FORMAT}. Upgrade Taskyard.`;
  await expect(yard.run("newer")).rejects.toThrow(message);
  await expect(yard.resume("newer")).rejects.toThrow(message);
  await expect(yard.retry("newer")).rejects.toThrow(message);
  const worker = await project.worker();
  await worker.said("Upgrade Taskyard on this worker");
  expect([await stored(), project.provider.requests]).toEqual([before, []]);
});

test("a run in an older format takes the current one when it resumes, and not when it is only read", async () => {
  const { yard, exported, formatOf } = await openStored("format-1.jsonl");
  await exported("paused");
  expect(await formatOf("paused")).toBe("1");
  await (await yard.resume("paused")).wait();
  expect(await formatOf("paused")).toBe(String(FORMAT));
});
