import type { Labels } from "../../index.ts";
import { EXIT } from "../exit-code.ts";
import { openTaskyard, type ProjectFlags } from "../open.ts";
import { keepHeapSmall } from "../small-heap.ts";
import { print, printJson } from "../terminal.ts";
import { comparisonText } from "../view/comparison.ts";

export async function action(
  a: string,
  b: string,
  flags: ProjectFlags & { label?: Labels; json?: boolean },
): Promise<number> {
  await using yard = await openTaskyard(flags);
  keepHeapSmall();
  const comparison = await yard.compare(a, b, { labels: flags.label });
  if (flags.json) printJson(comparison);
  else print(comparisonText(comparison));
  return EXIT.ok;
}
