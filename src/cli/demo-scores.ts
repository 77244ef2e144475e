import { readRowsFile, type Run, type Taskyard } from "../index.ts";
import { STARTER_FILES, STARTER_LABELS } from "../library/starter.ts";
import { print } from "./terminal.ts";
import { comparisonText } from "./view/comparison.ts";
import { estimatedAccuracyText, reviewRowText } from "./view/review.ts";

const REVIEWED_ROWS = 20;

export function startOnTickets(yard: Taskyard, id: string, file: string): Promise<Run> {
  const rows = readRowsFile(STARTER_FILES.tickets);
  return yard.start({ id, script: { file }, rows, labels: STARTER_LABELS, simulate: true });
}

export async function showComparison(yard: Taskyard, run: Run): Promise<void> {
  print("\nCompare: does the model need a ticket's text, or would its subject do?\n");
  const baseline = await startOnTickets(yard, "subject-only", STARTER_FILES.firstTry);
  await baseline.wait();
  print(comparisonText(await yard.compare(baseline.id, run.id)));
}

/** The labels stand in for the person who would check each row. */
export async function showReview(run: Run): Promise<void> {
  print("\nReview (simulated): without labels, a person checks rows. Here the labels play that part.\n");
  const rows = await run.review({ random: true, limit: REVIEWED_ROWS });
  const checked = await Promise.all(
    rows.map(({ row, input }) => run.correct(row, { category: input[STARTER_LABELS.category]! })),
  );
  print(reviewRowText(checked.find(({ corrected }) => corrected) ?? checked[0]!));
  print(`\n${estimatedAccuracyText((await run.estimateAccuracy())!)}`);
}
