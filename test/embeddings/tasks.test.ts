import { expect, test } from "vitest";
import { createProject, ECHO_ROWS, role, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { startEmbeddings } from "./endpoint.ts";

const EXAMPLES = { examples: { file: "solved.csv", input: "question", output: "reply" } };
const rows = Array.from({ length: 20 }, (_, at) => ({ text: `ticket ${10 + at}` }));

async function open(references: object, refuse?) {
  const service = await startEmbeddings({ refuse });
  const project = await createProject({
    model: (request) =>
      request.body.tools && toolResults(request).length === 0
        ? { toolCalls: [{ name: "search_knowledge", args: { query: request.user } }] }
        : "Done",
    files: { "solved.csv": "question,reply\nA refund,Sent\n", "help/refunds.md": "They take a week." },
  });
  const config = {
    ...project.config,
    models: { ...project.config.models, vectors: service.model },
    embeddings: "vectors",
    subagents: [role("echo", references), role("plain")],
  };
  return { ...service, yard: await project.open({ config, worker: { concurrency: 4 } }) };
}

test.each([
  ["their examples", EXAMPLES, ""],
  ["a search", { knowledge: ["help"] }, "ticket"],
])("tasks that wait for an endpoint to embed %s leave their slots to others", async (_, references, word) => {
  let [isDown, refusals] = [true, 0];
  const { yard, embedded } = await open(references, (input: string[]) => {
    // The endpoint goes down at the first text with that word.
    if (!isDown || (refusals === 0 && !input.join().includes(word))) return false;
    refusals++;
    return { status: 503, message: "Down" };
  });
  const waiting = await yard.start({ script: ECHO_ROWS, rows });
  await expect.poll(() => refusals).toBeGreaterThan(1);
  const other = await runScript(yard, ECHO_ROWS.replace('"echo"', '"plain"'), { rows });
  expect(other.tasks.succeeded).toBe(20);
  isDown = false;
  expect((await waiting.wait()).tasks).toMatchObject({ succeeded: 20, failed: 0 });
  expect(embedded.filter((text) => text.startsWith("ticket"))).toHaveLength(20);
});

test("a trial's projection scales the rows' embeddings, and counts those of the examples once", async () => {
  const trial = await runScript((await open(EXAMPLES)).yard, ECHO_ROWS, { rows, limit: 5 });
  const whole = await runScript((await open(EXAMPLES)).yard, ECHO_ROWS, { rows });
  expect((await trial.run.report()).projection.costUsd).toBeCloseTo(whole.usage.costUsd, 4);
});
