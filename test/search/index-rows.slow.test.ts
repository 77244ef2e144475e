import { expect, test } from "vitest";
import { holdingModel, lapseLease } from "../crash/scene.ts";
import { startEmbeddings } from "../embeddings/endpoint.ts";
import { createProject, runScript } from "../support/project.ts";
import { INDEX, ROWS } from "./rows.ts";

test("rows that hold their hits across a task all finish, though the hits outweigh the heap", async () => {
  const config = { interpreter: { memoryLimitBytes: 16 << 20 } };
  const project = await createProject({ model: () => "ok", config });
  const rows = Array.from({ length: 90 }, (_, id) => ({ text: `ticket ${id}`, log: "x".repeat(8000) }));
  const code = `${INDEX} await mapRows(async (row, at) => {
    const hits = await index.nearest(at, 40);
    return (await task({ description: row.text, subagentType: "echo" })) + hits.length;
  })`;
  const { run, rows: counts } = await runScript(await project.open(), code, { rows });
  expect(counts.succeeded).toBe(90);
  expect((await Array.fromAsync(run.results())).at(-1)).toMatchObject({ result: "ok40" });
});

test("after a kill, the script sees the same neighbours, and no text is embedded again", async () => {
  const service = await startEmbeddings();
  const { model, holding, release } = holdingModel(() => true);
  const code = `${INDEX} const before = await index.nearest("tsol drac ym si", 2);
    await task({ description: JSON.stringify(before), subagentType: "echo" });
    [before, await index.nearest("tsol drac ym si", 2)]`;
  const files = { "s.js": code, "t.json": JSON.stringify(ROWS) };
  const project = await createProject({ model, files });
  Object.assign(project.config, { embeddings: "embed" }).models.embed = service.model;
  await project.writeConfig("taskyard.config.mjs", project.config);
  const yard = await project.open({ worker: false });
  await yard.startWorker();
  const first = project.start(["run", "s.js", "--input", "t.json", "--id", "night", "--no-worker"]);
  await holding(1);
  await first.kill();
  await lapseLease(project);
  release();

  const { result } = await (await yard.resume("night")).wait();
  const asked = JSON.parse(project.provider.requests[0].user);
  expect(asked).toMatchObject([
    { index: 0, score: 1 },
    { index: 3, score: 1 },
  ]);
  expect(result).toEqual([asked, asked]);
  expect(service.embedded).toHaveLength(5);
});
