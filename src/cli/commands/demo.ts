import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { JsonObject, Run } from "../../index.ts";
import { STARTER_FILES, STARTER_LABELS } from "../../library/starter.ts";
import { checkDriveFlags, type DriveFlags, followRun } from "../drive.ts";
import { showComparison, showReview, startOnTickets } from "../demo-scores.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard } from "../open.ts";
import { print, say } from "../terminal.ts";
import { excerpt } from "../../display/figures.ts";
import { table } from "../view/table.ts";
import { asStarted } from "../command-name.ts";

/** Slow enough to watch. */
const DEMO_WORKER = { concurrency: 12, simulatedLatencyMs: 250 };
const PAGE_WORKER = { concurrency: 24, simulatedLatencyMs: 500 };

async function ticketTable(run: Run): Promise<string> {
  const lines = [["ticket", "category (simulated)", "label", "subject"]];
  for await (const row of run.results()) {
    const category = "result" in row ? (row.result as JsonObject).category : row.error.name;
    lines.push([
      row.input.id,
      category,
      row.input[STARTER_LABELS.category],
      excerpt(row.input.subject as string, 60),
    ] as string[]);
  }
  return table(lines, 4);
}

export async function action(flags: DriveFlags & { ui?: boolean }): Promise<number> {
  await checkDriveFlags(flags);
  // The demo leaves nothing in the user's folder or Redis.
  const directory = await mkdtemp(join(tmpdir(), "taskyard-demo-"));
  process.once("exit", () => rmSync(directory, { recursive: true, force: true }));
  const pace = flags.ui ? PAGE_WORKER : DEMO_WORKER;
  const worker = { ...pace, concurrency: flags.concurrency ?? pace.concurrency };
  await using yard = await openTaskyard(
    { config: STARTER_FILES.config },
    { directory, redisUrl: null, worker },
  );

  say("Triaging sample tickets. The queue, workers and Redis are real; the model is simulated.");
  if (flags.ui) {
    await (await import("../demo-ui.ts")).showDemoPage(yard);
    return EXIT.ok;
  }
  const run = await startOnTickets(yard, "demo", STARTER_FILES.script);
  const code = await followRun(yard, run, { ...flags, temporary: true });
  if (!flags.json && flags.out !== "-") {
    print(`\n${await ticketTable(run)}`);
    if (code === EXIT.ok) {
      await showComparison(yard, run);
      await showReview(run);
    }
  }
  say(asStarted('\nNext: "taskyard init" puts this config, these scripts and tickets in a folder of yours.'));
  return code;
}
