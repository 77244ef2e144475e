import type { VNode } from "preact";
import { number } from "../../../../../display/figures.ts";
import type { RunReport } from "../../../../../index.ts";
import { type Address, type Query, runLink } from "../../address.ts";
import type { RunList } from "../../api/replies.ts";
import { useGet } from "../../hooks/use-load.ts";
import { useReport } from "../../hooks/use-report.ts";
import { PAGE_ITEMS } from "../../hooks/use-search.ts";
import { Heading, Table } from "../../parts/layout.tsx";
import { Simulated, When } from "../../parts/marks.tsx";
import { CountedPager } from "../../parts/pager.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Review } from "./review.tsx";

function RunsToReview({ query }: { query: Query }): VNode {
  const offset = Number(query.cursor ?? 0);
  const list = useGet<RunList>(`runs?offset=${offset}&count=${PAGE_ITEMS}`);
  const view = ({ runs, total }: RunList): VNode => {
    const answered = runs.filter(({ summary }) => summary.rows.succeeded > 0);
    return (
      <div class="card">
        {answered.length === 0 ? (
          <Empty icon="tray" title="No run here has answers to check" />
        ) : (
          <Table label="Runs to review" headings={["Run", "Created"]} figures={["Answers"]}>
            {answered.map(({ summary: { id, rows, simulated }, name, createdAt }) => (
              <tr key={id}>
                <td>
                  <a href={runLink(id, "review")}>{name ?? id}</a> {simulated && <Simulated />}
                </td>
                <td>
                  <When atMs={createdAt} />
                </td>
                <td class="right">{number(rows.succeeded)}</td>
              </tr>
            ))}
          </Table>
        )}
        {total > PAGE_ITEMS && <CountedPager link="#/" query={query} step={PAGE_ITEMS} total={total} />}
      </div>
    );
  };
  return (
    <>
      <Heading title="Review" about="Choose a run whose answers you want to check." />
      <Loaded from={list}>{view}</Loaded>
    </>
  );
}

function RunToReview({ id, query }: { id: string; query: Query }): VNode {
  const view = (report: RunReport): VNode => (
    <>
      <Heading
        title={report.name ?? id}
        trail={[["Review", "#/"]]}
        badges={report.summary.simulated && <Simulated />}
      />
      <Review report={report} query={query} />
    </>
  );
  return <Loaded from={useReport(id)}>{view}</Loaded>;
}

/** All that the review token is offered. Any address of a run leads to its review. */
export function ReviewerView({ address: { segments, query } }: { address: Address }): VNode {
  const [section, id] = segments;
  return section === "runs" && id ? (
    <RunToReview key={id} id={id} query={query} />
  ) : (
    <RunsToReview query={query} />
  );
}
