import { percent, plural } from "../../display/figures.ts";
import type { Labels, Score } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { keepHeapSmall } from "../small-heap.ts";
import { print, printJson, say } from "../terminal.ts";
import { fieldName } from "../../display/score-text.ts";
import { scoreText } from "../view/score.ts";

/** A run that stopped early must not pass on the few rows that it finished. */
function shortfalls({ fields, rows, estimate }: Score, min: number): string[] {
  const low = Object.entries(fields)
    .filter(([, { accuracy }]) => (accuracy ?? 0) < min)
    .map(([field]) => `The accuracy of ${fieldName(field)} is below ${percent(min)}.`);
  if (Object.keys(fields).length === 0) {
    if (estimate?.waiting) low.push("--min needs every drawn row to be checked.");
    else if ((estimate?.rows?.accuracy ?? 0) < min)
      low.push(`The estimated accuracy is below ${percent(min)}.`);
  }
  return rows.notRun > 0
    ? [...low, `--min needs every row, and ${plural(rows.notRun, "row")} did not run.`]
    : low;
}

export async function action(
  id: string,
  flags: ProjectFlags & { label?: Labels; min?: number; json?: boolean },
): Promise<number> {
  await using yard = await openTaskyard(flags);
  keepHeapSmall();
  const score = await (await yard.run(id)).score({ labels: flags.label });
  if (flags.json) {
    printJson(score);
    for (const warning of score.warnings) say(`warning: ${warning}`);
  } else print(scoreText(score, true));
  const problems = flags.min === undefined ? [] : shortfalls(score, flags.min);
  for (const problem of problems) say(problem);
  return problems.length > 0 ? EXIT.failed : EXIT.ok;
}
