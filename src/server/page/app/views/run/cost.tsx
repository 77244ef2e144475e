import type { VNode } from "preact";
import { cost, number, percent, plural } from "../../../../../display/figures.ts";
import { signedCost } from "../../../../../display/savings-text.ts";
import type { RunReport, RunSummary, Savings } from "../../../../../index.ts";
import { Card } from "../../parts/layout.tsx";
import { Bar, Simulated } from "../../parts/marks.tsx";
import { BatchesOut } from "./batches.tsx";
import { Listing, Prose } from "./listing.tsx";

function meansOf({ tasks, cachedShare, batches }: RunSummary): [keyof Savings, string, string][] {
  return [
    ["reuseUsd", "Reuse", `${plural(tasks.reused, "answer")} taken from an earlier run`],
    [
      "cacheUsd",
      "Prompt cache",
      `${percent(cachedShare)} of the input tokens read from the provider's cache`,
    ],
    [
      "batchUsd",
      "Batches",
      batches ? "Except on the flex tier, requests in a batch cost half" : "Not a batch run",
    ],
    ["distillUsd", "Distilling", `${plural(tasks.distilled, "task")} answered by a small classifier`],
  ];
}

function Saved({ summary }: { summary: RunSummary }): VNode {
  const { savings, usage, simulated } = summary;
  const means = meansOf(summary);
  const savedUsd = means.reduce((sum, [kind]) => sum + savings[kind], 0);
  const paidUsd = usage.costUsd ?? 0;
  const spent = `${summary.status === "completed" ? "The run cost" : "So far the run has cost"} ${cost(paidUsd)}`;
  return (
    <Card title="Savings" aside={simulated && <Simulated />}>
      <div class="body stack">
        <p class="lead">
          {usage.costUsd === null
            ? "The cost isn't known, because a model has no price. Savings count only the models that have one."
            : savedUsd === 0
              ? `${spent}, and nothing was saved.`
              : `${spent}. Without its savings it would have cost ${cost(paidUsd + savedUsd)}.`}
        </p>
        {savedUsd > 0 && usage.costUsd !== null && (
          <div class="share">
            <Bar total={paidUsd + savedUsd} parts={{ busy: paidUsd, good: savedUsd }} />
            <span class="key busy">paid</span>{" "}
            <span class="key good">saved, {percent(savedUsd / (paidUsd + savedUsd))}</span>
          </div>
        )}
      </div>
      <Listing
        label="Savings"
        headings={["By", "How"]}
        figures={["Saved"]}
        lines={means.map(([kind, name, how]) => ({
          key: kind,
          cells: [name, <Prose>{how}</Prose>, signedCost(savings[kind])],
        }))}
      />
    </Card>
  );
}

export function CostView({ report }: { report: RunReport }): VNode {
  return (
    <>
      <Saved summary={report.summary} />
      <BatchesOut report={report} />
      {report.roles.length > 0 && (
        <Card title="Cost by role">
          <Listing
            label="Cost by role"
            headings={["Role"]}
            figures={["Tokens in", "Tokens out", "Cost"]}
            lines={report.roles.map(({ name, usage }) => ({
              key: name,
              cells: [name, number(usage.inputTokens), number(usage.outputTokens), cost(usage.costUsd)],
            }))}
          />
        </Card>
      )}
    </>
  );
}
