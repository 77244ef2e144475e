import { expect, test } from "vitest";
import { role } from "../support/project.ts";
import { hasTerminal, onTerminal } from "../support/terminal.ts";
import { commandDesk, task } from "./desk.ts";

test.skipIf(!hasTerminal)(
  "a terminal asks about each call, notices decisions made elsewhere, and pauses on Ctrl-D",
  async () => {
    const script = [1, 2, 3, 4, 5]
      .map((order) => `console.log(await ${task(`refund:${order}`)});`)
      .join("\n");
    const desk = await commandDesk({
      settings: { interruptOn: { refund: true } },
      files: { "s.js": script },
    });
    const { shows, type, exitCode } = onTerminal(desk.directory, "run", "s.js");

    await type(/order: 1.*\[a\]pprove/s, "a\r");
    await type(/order: 2.*\[e\]dit/s, "e\r");
    await type(/Arguments as JSON.*"order":2/, '\x15{"order":"x"}\r');
    await type(/must be number/, '\x15{"order":20}\r');
    await type(/order: 3.*\[r\]eject/s, "r\rtoo late\r");
    await shows(/Their message: too late/);
    await shows(/order: 4/);
    const yard = await desk.open({ config: { ...desk.config, subagents: [role("clerk")] } });
    await yard.approve((await yard.approvals())[0].id);
    await type(/decided elsewhere.*order: 5.*\[a\]pprove/s, "\x04");

    expect(await exitCode).toBe(4);
    expect(await desk.calls()).toMatchObject([{ order: 1 }, { order: 20 }, { order: 4 }]);
  },
);
