import { expect, test } from "vitest";
import { commandDesk, task } from "./desk.ts";

test("without a terminal a run exits 4, and its held calls outlive every process until they are decided", async () => {
  const script = `await Promise.all([${["refund:1", "refund:2", "look:3"].map((each) => task(each)).join()}])`;
  const desk = await commandDesk({ settings: { interruptOn: { refund: true } }, files: { "s.js": script } });
  const paused = await desk.cli("run", "s.js", "--id", "monday", "--json");
  expect(paused.code).toBe(4);
  expect(paused.json()).toMatchObject({ status: "paused", reason: "approval", tasks: { succeeded: 1 } });
  expect(paused.stderr).toMatch(/2 held for approval.*taskyard approve ID.*taskyard resume monday/s);

  const [listed, json] = await Promise.all([desk.command("approvals"), desk.cli("approvals", "--json")]);
  const [first, second] = json.json().toSorted((a, b) => a.args.order - b.args.order);
  expect(first).toMatchObject({ runId: "monday", subagentType: "clerk", tool: "refund", args: { order: 1 } });
  expect(listed.stdout).toContain(`${first.id}: clerk wants to call refund\n  order: 1`);

  expect(await desk.command("approve", first.id, "--args", "{oops")).toMatchObject({ code: 2 });
  // Rounded, it would be another order. With its digits it is text, which this tool's schema refuses.
  const longId = await desk.command("approve", first.id, "--args", '{"order":12345678901234567890}');
  expect([longId.code, longId.stderr]).toEqual([2, expect.stringContaining("12345678901234567890")]);
  const decided = await Promise.all([
    desk.command("approve", first.id, "--args", '{"order":10}'),
    desk.command("reject", second.id, "--message", "not this one"),
  ]);
  expect(decided.map(({ code }) => code)).toEqual([0, 0]);
  expect(decided[0].stderr).toContain("taskyard resume monday");
  expect(await desk.command("approve", second.id)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("decided already"),
  });

  const resumed = await desk.command("resume", "monday", "--json");
  expect(resumed.code).toBe(0);
  expect(resumed.json().result.join("\n")).toMatch(/^refund 10 done.*rejected.*not this one\nlook 3 done$/s);
  expect(await desk.calls()).toMatchObject([
    { order: 3 },
    { order: 10, runId: "monday", taskId: "monday/1" },
  ]);
});
