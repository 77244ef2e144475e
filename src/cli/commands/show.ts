import { plural } from "../../display/figures.ts";
import { type Run, UsageError } from "../../index.ts";
import { closingScore } from "../closing-score.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { print, printJson, say } from "../terminal.ts";
import { resultText } from "../../display/outcome-text.ts";
import { nextSteps } from "../view/next-step.ts";
import { rowText } from "../view/row.ts";
import { summaryText } from "../view/summary.ts";
import { taskText } from "../view/task.ts";

interface ShowFlags extends ProjectFlags {
  task?: number;
  row?: number;
  script?: true | number;
  json?: boolean;
}

async function showTask(run: Run, seq: number, json?: boolean): Promise<void> {
  const [task] = await run.tasks(seq, 1);
  if (!task) throw new UsageError(`Run "${run.id}" has no finished task with the number ${seq}.`);
  if (json) printJson(task);
  else print(taskText(task));
}

async function showRow(run: Run, number: number, json?: boolean): Promise<void> {
  const [row, report] = await Promise.all([run.inspect.row(number), run.report()]);
  if (!row) throw new UsageError(`Run "${run.id}" has ${plural(report.summary.rows.total, "row")}.`);
  if (json) printJson(row);
  else print(rowText(row, report));
}

/** Standard output gets one script alone, so that it can be saved and run. */
async function showScript(run: Run, which: true | number): Promise<void> {
  const scripts = await run.scripts();
  const last = scripts.findLast(({ kind }) => kind === "script") ?? scripts.at(-1);
  const script = which === true ? last : scripts[which - 1];
  if (!script) throw new UsageError(`Run "${run.id}" has ${plural(scripts.length, "script")}.`);
  if (scripts.length > 1)
    say(`Script ${script.number} of ${scripts.length} (${script.status}). --script N prints another.`);
  print(script.code);
}

async function showRun(run: Run, json?: boolean): Promise<void> {
  const report = await run.report();
  const { score, lines } = await closingScore(run, report);
  if (json) return printJson({ ...report.summary, score });
  print([summaryText(report), ...lines].join("\n"));
  if (report.summary.status === "completed" || report.summary.result !== null)
    print(`Result: ${resultText(report.summary.result)}`);
  if (report.summary.status === "paused") for (const line of nextSteps(report)) say(line);
}

export async function action(id: string, flags: ShowFlags): Promise<number> {
  await using yard = await openTaskyard(flags);
  const run = await yard.run(id);
  if (flags.script) await showScript(run, flags.script);
  else if (flags.row) await showRow(run, flags.row, flags.json);
  else if (flags.task === undefined) await showRun(run, flags.json);
  else await showTask(run, flags.task, flags.json);
  return EXIT.ok;
}
