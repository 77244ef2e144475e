import type { Run, RunReport } from "../../index.ts";
import type { ApprovalPrompt } from "../approval-prompt.ts";
import { inert, isLiveTerminal, redirectSaying, say } from "../terminal.ts";
import { cost, duration, excerpt, number, plural, rate } from "../../display/figures.ts";
import { placeOf } from "../../display/outcome-text.ts";
import { batchesOutText, batchLine } from "../../display/batch-text.ts";
import { table } from "./table.ts";
import { Pace } from "../../display/pace.ts";
import { asStarted } from "../command-name.ts";

const PLAIN_LINE_MS = 5000;
/** A notice is shown once it has lasted this long, so that a worker that is just starting causes none. */
const NOTICE_AFTER_MS = 1000;

const CAUSE_CHARS = 100;

function failureLine({ failures: [commonest], scriptName }: RunReport): string {
  if (!commonest) return "";
  const { of, count, error } = commonest;
  const kind = of === "tasks" ? error.code : `${placeOf(error, scriptName)}${error.name}`;
  const times = plural(count, of === "tasks" ? "task" : "row");
  return `\nCommonest error, in ${times}: ${kind}: ${excerpt(error.message, CAUSE_CHARS)}`;
}

function statusLine({ summary, mapsRows, roles }: RunReport, { tasksPerSecond, leftMs }: Pace): string {
  const { rows, tasks, usage, simulated, batches = [] } = summary;
  const held = roles.reduce((sum, role) => sum + role.held, 0);
  return [
    mapsRows &&
      `${number(rows.succeeded + rows.failed)} of ${number(rows.total)} rows${rows.failed > 0 ? ` (${number(rows.failed)} failed)` : ""}`,
    `${number(tasks.succeeded)} tasks done`,
    tasks.failed > 0 && `${number(tasks.failed)} failed`,
    held > 0 && `${number(held)} held for approval`,
    batchesOutText(batches) || `${rate(tasksPerSecond)} tasks/s`,
    leftMs !== undefined && !summary.batches && `${duration(leftMs)} left`,
    `${simulated ? "simulated " : ""}cost ${cost(usage.costUsd)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function progressText(report: RunReport, pace: Pace): string {
  return statusLine(report, pace) + failureLine(report);
}

function liveFrame(report: RunReport, pace: Pace): string {
  const roles = report.roles.map((role) => [
    role.name,
    ...[role.succeeded, role.running, role.waiting, role.failed].map(number),
    cost(role.usage.costUsd),
  ]);
  return `${table([["role", "done", "running", "waiting", "failed", "cost"], ...roles])}\n${progressText(report, pace)}`;
}

interface Display {
  show(report: RunReport, pace: Pace): void;
  close(): void;
}

async function liveDisplay(prompt: ApprovalPrompt | undefined): Promise<Display> {
  const { createLogUpdate } = await import("log-update");
  const update = createLogUpdate(process.stderr, { showCursor: true });
  const restore = redirectSaying((line) => {
    update.clear();
    process.stderr.write(`${line}\n`);
  });
  let frame = "";
  const draw = (): void => {
    if (!prompt?.isInEditor) update(inert([frame, prompt?.question].filter(Boolean).join("\n")));
  };
  if (prompt) prompt.onChange = draw;
  return {
    show: (report, pace) => {
      frame = liveFrame(report, pace);
      draw();
    },
    close: () => {
      update.clear();
      restore();
    },
  };
}

function plainDisplay(): Display {
  let shownAt = performance.now();
  let shown = "";
  return {
    show: (report, pace) => {
      if (performance.now() - shownAt < PLAIN_LINE_MS) return;
      shownAt = performance.now();
      const text = progressText(report, pace);
      // A day's wait for a batch must not fill a log.
      if (text !== shown || !report.summary.batches?.length) say(text);
      shown = text;
    },
    close: () => {},
  };
}

function sentNotices({ summary: { batches = [] } }: RunReport): string[] {
  return batches
    .filter(({ id }) => id !== null)
    .map((batch) => batchLine({ ...batch, status: "out", finished: 0 }));
}

/** Prints each notice once, for as long as it applies. */
function noticePrinter(): (notices: string[]) => void {
  let since = new Map<string, number>();
  return (notices) => {
    // A projected cost moves all the time, and is still one notice.
    const byGist = new Map(notices.map((notice) => [notice.replaceAll(/\$[\d.,]+/g, "$"), notice]));
    since = new Map(byGist.keys().map((gist) => [gist, since.get(gist) ?? performance.now()]));
    for (const [gist, atMs] of since) {
      if (performance.now() - atMs < NOTICE_AFTER_MS) continue;
      say(asStarted(byGist.get(gist)!));
      since.set(gist, Number.POSITIVE_INFINITY);
    }
  };
}

export function scriptText({ number, code }: { number: number; code: string }): string {
  return `Script ${number}:\n${code.trim()}\n`;
}

/** Shows the run's progress until it stops, and returns its last report. */
export async function showProgress(run: Run, prompt?: ApprovalPrompt): Promise<RunReport> {
  say(`Run ${run.id}`);
  const display = isLiveTerminal() ? await liveDisplay(prompt) : plainDisplay();
  const post = noticePrinter();
  const pace = new Pace();
  let last!: RunReport;
  try {
    for await (const event of run.events({ types: ["progress", "log", "script"] })) {
      if (event.type !== "progress") {
        say(event.type === "log" ? event.text : scriptText(event));
        continue;
      }
      last = event.report;
      pace.observe(last.summary, performance.now());
      if (last.summary.status === "running") {
        post([...last.notices, ...sentNotices(last)]);
        await prompt?.refresh();
      }
      display.show(last, pace);
    }
  } finally {
    await prompt?.[Symbol.asyncDispose]();
    display.close();
  }
  return last;
}
