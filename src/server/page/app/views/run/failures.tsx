import type { VNode } from "preact";
import { excerpt, plural } from "../../../../../display/figures.ts";
import { placeOf } from "../../../../../display/outcome-text.ts";
import type { FailureGroup, RunReport } from "../../../../../index.ts";
import { runLink, withQuery } from "../../address.ts";
import { Card } from "../../parts/layout.tsx";
import { Retry } from "./retry.tsx";
import { LineLink } from "./scripts.tsx";
import { taskLink } from "./task.tsx";

const CAUSE_CHARS = 400;

function Cause({ group, report }: { group: FailureGroup; report: RunReport }): VNode {
  const { of, count, error, firstRow, varied } = group;
  const { id } = report.summary;
  const ofRows = of === "rows";
  return (
    <li>
      <div class="line apart">
        <div class="line">
          <span class="count bad">{plural(count, ofRows ? "row" : "task")}</span>
          <strong>{ofRows ? error.name : error.code}</strong>
          {!ofRows && <span class="muted">in {error.subagentType}</span>}
        </div>
        <div class="line links">
          {ofRows && <LineLink report={report} error={error} />}
          <a href={ofRows ? runLink(id, "rows", firstRow!) : taskLink(id, error.taskId!)}>See the first</a>
          <a
            href={withQuery(runLink(id, of), {
              status: "failed",
              role: ofRows ? undefined : error.subagentType,
            })}
          >
            List failed {of}
          </a>
        </div>
      </div>
      <p class="text muted">
        {placeOf(error, report.scriptName)}
        {varied && "Various messages, such as: "}
        {excerpt(error.message, CAUSE_CHARS)}
      </p>
    </li>
  );
}

export function Failures({ report }: { report: RunReport }): VNode {
  const retry =
    report.finishedAt === null ? (
      "They can be retried when the run has ended"
    ) : (
      <Retry report={report} button="Retry the failures" />
    );
  return (
    <Card title="Failures, by cause" aside={retry}>
      <ul class="entries">
        {report.failures.map((group) => (
          <Cause group={group} report={report} />
        ))}
      </ul>
    </Card>
  );
}
