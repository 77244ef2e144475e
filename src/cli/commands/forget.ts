import { plural } from "../../display/figures.ts";
import { type ForgetReport, UsageError } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { keepHeapSmall } from "../small-heap.ts";
import { print, printJson } from "../terminal.ts";

export async function action(
  flags: ProjectFlags & { where: string[]; dryRun?: boolean; json?: boolean },
): Promise<number> {
  const [, column, value] = /^([^=]+)=(.+)$/s.exec(flags.where[0]!) ?? [];
  if (column === undefined || value === undefined || flags.where.length > 1)
    throw new UsageError("Give one --where COLUMN=VALUE, such as --where email=ann@example.com.");
  await using yard = await openTaskyard(flags);
  keepHeapSmall();
  const report = await yard.forget({ column, value, dryRun: flags.dryRun });
  if (flags.json) printJson(report);
  else print(reportText(report));
  return report.notErased.length > 0 ? EXIT.partial : EXIT.ok;
}

function reportText({ dryRun, runs, workflows, notErased }: ForgetReport): string {
  const [erased, left] = dryRun ? ["Would erase", "Would not erase"] : ["Erased", "Not erased:"];
  const lines = [
    ...runs.map(
      ({ id, rows, tasks }) =>
        `${erased} ${plural(rows.length, "row")} and ${plural(tasks, "task")} of run ${id}.`,
    ),
    ...workflows.map(({ name, tickets }) => `${erased} ${plural(tickets, "ticket")} of workflow ${name}.`),
    ...notErased.map(({ kind, name, message }) => `${left} ${kind} ${name}. ${message}`),
  ];
  return lines.join("\n") || "No row with that value is left.";
}
