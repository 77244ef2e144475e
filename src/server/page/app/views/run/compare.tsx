import type { VNode } from "preact";
import { cost, duration, percent, plural } from "../../../../../display/figures.ts";
import { comparedText, fieldName } from "../../../../../display/score-text.ts";
import type { ComparedRun, Comparison, RunReport } from "../../../../../index.ts";
import { go, type Query, runLink, withQuery } from "../../address.ts";
import type { RunList } from "../../api/replies.ts";
import { runPath } from "../../api/request.ts";
import { useGet } from "../../hooks/use-load.ts";
import { useReport } from "../../hooks/use-report.ts";
import { Card } from "../../parts/layout.tsx";
import { Empty, Loaded, Notice } from "../../parts/states.tsx";
import { Caveats } from "./caveats.tsx";
import { Changes } from "./changes.tsx";
import { useAllRows } from "./use-all-rows.ts";

const LISTED_CHANGES = 200;
const OFFERED_RUNS = 100;

interface SideProps {
  side: "A" | "B";
  name: string | null;
  run: ComparedRun;
  fields: Comparison["fields"];
}

function Side({ side, name, run, fields }: SideProps): VNode {
  const accuracies = Object.entries(fields).flatMap(([field, each]) =>
    each.scored ? [[`Right in ${fieldName(field)}`, percent(each[`accuracy${side}`]!)]] : [],
  );
  const figures = [
    ...accuracies,
    ["Failed", plural(run.failedRows, "row")],
    ["Cost", cost(run.costUsd)],
    ["Cost of 1,000 rows", cost(run.costPerThousandRowsUsd)],
    ["Time", run.durationMs === null ? "unfinished" : duration(run.durationMs)],
  ];
  return (
    <Card
      title={`${side}: ${name ?? run.id}`}
      aside={side === "A" ? <a href={runLink(run.id)}>Open</a> : "this run"}
    >
      <dl class="fields sides">
        {figures.map(([label, text]) => (
          <div>
            <dt>{label}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

function SideBySide({
  earlier,
  report,
  query,
}: {
  earlier: RunReport;
  report: RunReport;
  query: Query;
}): VNode {
  const path = `${runPath(earlier.summary.id)}/compare/${encodeURIComponent(report.summary.id)}`;
  const loading = useAllRows<Comparison>(path, LISTED_CHANGES, [earlier, report]);
  const view = ({ a, b, rows, fields, warnings }: Comparison): VNode => (
    <>
      <Caveats simulated={a.simulated || b.simulated} isPartial={loading.isPartial} />
      {warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}
      <div class="columns">
        <Side side="A" name={earlier.name} run={a} fields={fields} />
        <Side side="B" name={report.name} run={b} fields={fields} />
      </div>
      <p class="muted">{comparedText(rows)}</p>
      {Object.entries(fields).map(([field, comparison]) => (
        <Changes key={field} ids={[a.id, b.id]} field={field} comparison={comparison} query={query} />
      ))}
    </>
  );
  return <Loaded from={loading}>{view}</Loaded>;
}

function Against({ id, ...props }: { id: string; report: RunReport; query: Query }): VNode {
  return <Loaded from={useReport(id)}>{(earlier) => <SideBySide earlier={earlier} {...props} />}</Loaded>;
}

export function CompareView({ report, query }: { report: RunReport; query: Query }): VNode {
  const { id } = report.summary;
  const list = useGet<RunList>(`runs?count=${OFFERED_RUNS}`);
  const view = ({ runs }: RunList): VNode => {
    const others = runs.filter(({ summary, mapsRows }) => mapsRows && summary.id !== id);
    const alike = others.filter(({ input }) => String(input?.columns) === String(report.input?.columns));
    const likeliest = alike.find(({ createdAt }) => createdAt <= report.createdAt) ?? alike.at(-1);
    const chosen = query.with ?? likeliest?.summary.id;
    const names = new Map(
      others.map(({ summary, name }) => [summary.id, name ? `${name} (${summary.id})` : summary.id]),
    );
    if (chosen && !names.has(chosen)) names.set(chosen, chosen);
    if (names.size === 0) {
      return (
        <Empty icon="tray" title="There is no other run to compare with">
          <p>Run the same file again, with another script or prompt, to see what that fixes and breaks.</p>
        </Empty>
      );
    }
    return (
      <>
        <label class="line">
          Compare with
          <select
            class="chip"
            value={chosen ?? ""}
            onChange={({ currentTarget }) =>
              go(withQuery(runLink(id, "compare"), { with: currentTarget.value }))
            }
          >
            {chosen === undefined && <option value="">Choose a run</option>}
            {[...names].map(([other, name]) => (
              <option value={other}>{name}</option>
            ))}
          </select>
        </label>
        {chosen !== undefined && <Against key={chosen} id={chosen} report={report} query={query} />}
      </>
    );
  };
  return <Loaded from={list}>{view}</Loaded>;
}
