import type { VNode } from "preact";
import { excerpt } from "../../../../../display/figures.ts";
import { errorText } from "../../../../../display/outcome-text.ts";
import type { RunReport } from "../../../../../index.ts";
import { type Address, type Query, runLink } from "../../address.ts";
import { useReport } from "../../hooks/use-report.ts";
import { Heading } from "../../parts/layout.tsx";
import { RunStatus, Simulated, When } from "../../parts/marks.tsx";
import { Loaded, NotFound, Notice } from "../../parts/states.tsx";
import { Tab } from "../../parts/top-bar.tsx";
import { Review } from "../review/review.tsx";
import { Actions } from "./actions.tsx";
import { CompareView } from "./compare.tsx";
import { CostView } from "./cost.tsx";
import { Overview } from "./overview.tsx";
import { RowView } from "./row.tsx";
import { Rows } from "./rows.tsx";
import { ScoreView } from "./score.tsx";
import { Scripts } from "./scripts.tsx";
import { RunStats } from "./stats.tsx";
import { TaskView } from "./task.tsx";
import { Tasks } from "./tasks.tsx";

interface RunTab {
  title: string;
  View: (props: { report: RunReport; query: Query }) => VNode;
  /** Default: every run has it. */
  needs?: "input" | "mapsRows";
}

const TABS: Record<string, RunTab> = {
  "": { title: "Overview", View: Overview },
  rows: { title: "Rows", View: Rows, needs: "input" },
  score: { title: "Score", View: ScoreView, needs: "mapsRows" },
  compare: { title: "Compare", View: CompareView, needs: "mapsRows" },
  review: { title: "Review", View: Review, needs: "mapsRows" },
  cost: { title: "Cost", View: CostView },
  tasks: { title: "Tasks", View: Tasks },
  script: { title: "Script", View: Scripts },
};

function Notices({ summary: { error, reason }, notices, scriptName, roles }: RunReport): VNode {
  const held = reason === "approval" || roles.some((role) => role.held > 0);
  return (
    <>
      {error && <Notice tone="bad">{errorText(error, scriptName)}</Notice>}
      {reason !== "approval" && notices.map((notice) => <Notice key={notice}>{notice}</Notice>)}
      {held && (
        <Notice>
          Tool calls are waiting for a decision. <a href="#/approvals">Open the approvals</a>
        </Notice>
      )}
    </>
  );
}

export function RunView({ id, address: { segments, query } }: { id: string; address: Address }): VNode {
  const loading = useReport(id);
  const [tab = "", item] = segments;

  const view = (report: RunReport): VNode => {
    if (!Object.hasOwn(TABS, tab) || (item !== undefined && !/^\d+$/.test(item))) return <NotFound />;
    if (tab === "tasks" && item) return <TaskView report={report} seq={Number(item)} />;
    if (tab === "rows" && item) return <RowView report={report} row={Number(item)} />;
    const { View } = TABS[tab]!;
    const { status, simulated } = report.summary;
    return (
      <>
        <Heading
          title={report.name ?? id}
          trail={[["Runs", "#/"]]}
          badges={
            <>
              <span role="status" aria-label="Status">
                <RunStatus summary={report.summary} />
              </span>
              {simulated && <Simulated />}
            </>
          }
          about={
            <>
              {excerpt(report.request ?? (report.name ? id : report.scriptName), 90)} · created{" "}
              <When atMs={report.createdAt} />
            </>
          }
        >
          <Actions report={report} onChange={loading.reload} />
        </Heading>
        <Notices {...report} />
        {tab !== "review" && <RunStats key={status} report={report} />}
        <nav class="tabs wrapped" aria-label="This run">
          {Object.entries(TABS)
            .filter(([, { needs }]) => !needs || report[needs])
            .map(([name, { title }]) => (
              <Tab key={name} link={name ? runLink(id, name) : runLink(id)} current={name === tab}>
                {title}
              </Tab>
            ))}
        </nav>
        <View report={report} query={query} />
      </>
    );
  };
  return <Loaded from={loading}>{view}</Loaded>;
}
