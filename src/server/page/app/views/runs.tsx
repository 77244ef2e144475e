import type { VNode } from "preact";
import { cost, duration, excerpt, number, plural } from "../../../../display/figures.ts";
import type { RunReport } from "../../../../index.ts";
import { type Query, runLink, withQuery } from "../address.ts";
import type { RunList } from "../api/replies.ts";
import { useGet } from "../hooks/use-load.ts";
import { PAGE_ITEMS } from "../hooks/use-search.ts";
import { Icon } from "../parts/icon.tsx";
import { Heading, Table } from "../parts/layout.tsx";
import { Bar, RunStatus, Simulated, When } from "../parts/marks.tsx";
import { CountedPager } from "../parts/pager.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { elapsedMs, progressOf } from "./run/progress.ts";

const REFRESH_MS = 1000;

function RunLine({ report }: { report: RunReport }): VNode {
  const { id, simulated, usage } = report.summary;
  const { unit, total, succeeded, failed } = progressOf(report);
  const tookMs = elapsedMs(report);
  return (
    <tr>
      <td>
        <div class="line">
          <a href={runLink(id)}>{excerpt(report.name ?? id, 40)}</a>
          {simulated && <Simulated />}
        </div>
        <small>{excerpt(report.request ?? (report.name ? id : report.scriptName), 48)}</small>
      </td>
      <td>
        <RunStatus summary={report.summary} />
      </td>
      <td class="meter">
        <Bar total={total} parts={{ good: succeeded, bad: failed }} />
        <small>
          {total === 0 ? `no ${unit}s` : `${number(succeeded + failed)} of ${plural(total, unit)}`}
          {failed > 0 && <span class="tinted bad">, {number(failed)} failed</span>}
        </small>
      </td>
      <td class="right">{cost(usage.costUsd)}</td>
      <td class="right">{tookMs === undefined ? "–" : duration(tookMs)}</td>
      <td class="right muted">
        <When atMs={report.createdAt} />
      </td>
    </tr>
  );
}

export function RunsView({ query }: { query: Query }): VNode {
  const offset = Number(query.cursor ?? 0);
  const list = useGet<RunList>(withQuery("runs", { offset, count: PAGE_ITEMS, workflow: query.workflow }), {
    everyMs: REFRESH_MS,
  });
  return (
    <>
      <Heading title={query.workflow ? `Runs of ${query.workflow}` : "Runs"}>
        <a class="button primary" href="#/new">
          <Icon name="plus" /> New run
        </a>
      </Heading>
      <div class="card">
        <Loaded from={list}>
          {({ runs, total }) =>
            total === 0 ? (
              <Empty icon="tray" title="No runs yet">
                <p>
                  <a href="#/new">Start one here</a> from a request or a script, or with{" "}
                  <code>taskyard run</code> in a terminal.
                </p>
              </Empty>
            ) : (
              <>
                <Table
                  label="Runs"
                  headings={["Run", "Status", "Progress"]}
                  figures={["Cost", "Time", "Created"]}
                >
                  {runs.map((report) => (
                    <RunLine key={report.summary.id} report={report} />
                  ))}
                </Table>
                <CountedPager link="#/" query={query} step={PAGE_ITEMS} total={total}>
                  {number(runs.length)} of {number(total)}, newest first
                </CountedPager>
              </>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
