import { expect, test } from "vitest";
import { nextSteps } from "../../src/cli/view/next-step.ts";
import { batchPriceText } from "../../src/display/batch-text.ts";
import { ReplayMismatchError } from "../../src/orchestrator/script/mismatch.ts";
import { approvalPause } from "../../src/shared/store/runs/tasks/approvals.ts";
import { createProject, ECHO_ROWS, runScript, tickets } from "../support/project.ts";

test("batches halve the price of every role but one on the flex tier", async () => {
  const yard = await (await createProject({ main: { serviceTier: "flex" } })).open({ worker: false });
  const flex = yard.outline.roles.filter(({ name }) => name === "echo");
  const both = [...flex, { name: "plain" }];
  const spent = (name: string, costUsd: number) => ({
    name,
    usage: { inputTokens: 1, outputTokens: 1, costUsd },
  });
  expect(batchPriceText(flex)).toBe("About the same price as on the flex tier");
  expect(batchPriceText(both, [spent("echo", 1)], 8)).toMatch(/^About \$8(\.00)? more, at the same price/);
  expect(batchPriceText(both, [spent("plain", 1)], 8)).toMatch(/^About \$4(\.00)? more, at half the price$/);
  expect(batchPriceText(both, [spent("echo", 1), spent("plain", 3)], 8)).toMatch(
    /^About \$5(\.00)? .* except on/,
  );
});

test("a pause or a script's error names no flag, and the command adds its own", async () => {
  const yard = await (await createProject()).open();
  const runs = await Promise.all([
    runScript(yard, ECHO_ROWS, { rows: tickets(3), budget: { maxTasks: 1 } }),
    runScript(yard, ECHO_ROWS),
    runScript(yard, "await task({ description: `For ${params.team}`, subagentType: 'echo' })"),
  ]);
  const reports = await Promise.all(runs.map(({ run }) => run.report()));
  const messages = [
    ...reports.map(({ summary, notices }) => summary.error?.message ?? notices[0]),
    approvalPause({ decided: 0 } as any).message,
    new ReplayMismatchError("a", 1).message,
  ];
  for (const message of messages) expect(message).not.toMatch(/--|taskyard/);
  expect(reports.map((report) => nextSteps(report)[0])).toEqual(
    ["--max-tasks N", "--input FILE", "--param NAME=VALUE"].map((flag) => expect.stringContaining(flag)),
  );
});

test("a refusal that advises a command has its cause apart, for the page", async () => {
  const yard = await (await createProject()).open();
  const run = await yard.start({ script: ECHO_ROWS, rows: tickets(1), detach: true });
  const refusals = [
    yard.start({ script: "1", rows: [], random: true }),
    yard.start({ script: "1", rows: [], seed: 1 }),
    yard.start({ script: "1", labels: { a: "b" } }),
    yard.approve("none"),
    yard.resume(run.id, { batch: true }),
    run.encode("csv"),
    run.encode("csv", { labels: true }),
    run.delete(),
  ];
  for (const { message, fault } of await Promise.all(refusals.map((each) => each.catch((error) => error)))) {
    expect(message).toMatch(/--|taskyard/);
    expect(fault.problem).not.toMatch(/--|taskyard/);
  }
});
