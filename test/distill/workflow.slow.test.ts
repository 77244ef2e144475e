import { expect, onTestFinished, test, vi } from "vitest";
import { Student } from "../../src/orchestrator/distill/student.ts";
import { gate, runScript } from "../support/project.ts";
import { openWorkflow } from "../workflows/rig.ts";
import { answerFor, deskModel, deskProject, deskTickets, scriptFor, sorter } from "./desk.ts";

const tickets = (count: number, first = 0) =>
  deskTickets(count, first).map((row, at) => ({ ...row, id: first + at }));

function spyOn(method: "learn" | "study") {
  const spy = vi.spyOn(Student.prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

test("a process learns each answer once, and afresh after a deletion, an undone correction or forget", async () => {
  const learn = spyOn("learn");
  const yard = await (await deskProject()).open();
  async function lessonsOf(count: number, first: number) {
    learn.mockClear();
    const { run } = await runScript(yard, scriptFor(), { rows: tickets(count, first) });
    const earlier = learn.mock.calls.filter(
      ([{ description }]) => Number(/#(\d+)/.exec(description)[1]) < first,
    );
    return { run, earlier: earlier.length, all: learn.mock.calls.length };
  }
  const [small, other] = [await lessonsOf(100, 0), await lessonsOf(70, 100)];
  expect([small.all, other.all]).toEqual([0, 0]);
  const large = await lessonsOf(600, 1000);
  expect(large.earlier).toBe(170);
  await small.run.correct(1, { queue: "login" });
  const next = await lessonsOf(600, 2000);
  // The correction, and any answers that came as the run before ended.
  expect(large.all + next.earlier).toBe(170 + 600 - (await large.run.wait()).tasks.distilled + 1);

  for (const { run } of [other, large, next]) await run.delete();
  const last = await lessonsOf(600, 3000);
  expect(last.earlier).toBe(100);
  await small.run.undoCorrection(1);
  const undone = await lessonsOf(600, 4000);
  const paid = async ({ run }) => 600 - (await run.wait()).tasks.distilled;
  expect(undone.earlier).toBe(100 + (await paid(last)));
  await yard.forget({ column: "id", value: "7" });
  expect((await lessonsOf(600, 5000)).earlier).toBe(99 + (await paid(last)) + (await paid(undone)));
});

test("a workflow distils its backlog and then lone tickets, and none waits while a server learns", async () => {
  const { project, workflow, desk, written, asked } = await openWorkflow(
    {},
    { script: scriptFor(), model: deskModel, config: { subagents: [sorter()] } },
  );
  desk.push(...tickets(3000));
  expect((await workflow.sync()).delivered).toBe(3000);
  // About 1,500. The audits are random, and move that by a hundred or two.
  expect(asked().length).toBeLessThan(2400);

  const { opened, open } = gate();
  const study = Reflect.get(Student.prototype, "study");
  spyOn("study").mockImplementation(async function (...args) {
    await opened;
    return study.apply(this, args);
  });
  const server = await project.open();
  await server.serve();
  const served = await server.workflow("triage");
  async function loneTicket() {
    const count = written.length;
    await served.add(tickets(1, count));
    await expect.poll(() => written.length).toBe(count + 1);
    return (await server.runs({ workflow: "triage", count: 1 }))[0].summary;
  }
  expect((await loneTicket()).tasks).toMatchObject({ succeeded: 1, distilled: 0 });
  open();
  let summary;
  await expect.poll(async () => (summary = await loneTicket()).tasks.distilled).toBe(1);
  expect(summary.savings.distillUsd).toBeGreaterThan(0);
  const same = written.filter(
    ({ input, result }) => JSON.stringify(result) === JSON.stringify(answerFor(input.text)),
  );
  expect(same.length).toBeGreaterThan(0.9 * written.length);
});

test("a run under way stops using a student that has learnt from a deleted run", async () => {
  const { opened, open } = gate();
  let [isHolding, held] = [false, 0];
  const project = await deskProject({
    async model(request) {
      if (isHolding && ++held) await opened;
      return deskModel(request);
    },
  });
  const yard = await project.open();
  const earlier = await runScript(yard, scriptFor(), { rows: tickets(70) });
  const learn = spyOn("learn");
  isHolding = true;
  const run = await yard.start({ script: scriptFor(), rows: tickets(2500, 1000) });
  await expect.poll(() => learn.mock.calls.length >= 70 && held > 0).toBe(true);
  const [first] = learn.mock.contexts;
  await earlier.run.delete();
  open();

  expect((await run.wait()).tasks.distilled).toBeGreaterThan(1000);
  const later = learn.mock.calls.filter((_, at) => learn.mock.contexts[at] !== first);
  expect(later.length).toBeGreaterThan(100);
  expect(later.filter(([{ description }]) => /#\d\d?\n/.test(description))).toEqual([]);
});
