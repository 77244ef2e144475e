import type { VNode } from "preact";
import { number } from "../../../../../display/figures.ts";
import { valuesText } from "../../../../../display/outcome-text.ts";
import type { JsonObject, TaskReport } from "../../../../../index.ts";
import { Card } from "../../parts/layout.tsx";
import { Text } from "../../parts/text.tsx";
import { Listing, Prose } from "./listing.tsx";

const EXAMPLE_CHARS = 300;

const brief = (values: JsonObject): VNode => <Prose>{valuesText(values, EXAMPLE_CHARS)}</Prose>;

/** The solved cases that a task was shown, and the files that its searches found. `whose` names the task. */
export function References({ task, whose = "" }: { task: Partial<TaskReport>; whose?: string }): VNode {
  const { examples = [], account } = task;
  return (
    <>
      {account?.sources?.[0] && (
        <Card title={`Sources${whose}`}>
          <Text value={account.sources.join("\n")} />
        </Card>
      )}
      {examples.length > 0 && (
        <Card title={`Examples${whose}`} aside="the most similar first">
          <Listing
            label={`Examples${whose}`}
            headings={["Row of their file", "Case", "Answer"]}
            lines={examples.map(({ row, input, output }) => ({
              key: row,
              cells: [number(row), brief(input), brief(output)],
            }))}
          />
        </Card>
      )}
    </>
  );
}
