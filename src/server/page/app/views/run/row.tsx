import type { VNode } from "preact";
import { number } from "../../../../../display/figures.ts";
import { errorText } from "../../../../../display/outcome-text.ts";
import type { RowReport, RunReport, TaskLine, TaskReport } from "../../../../../index.ts";
import { runLink } from "../../address.ts";
import { runPath } from "../../api/request.ts";
import { useGet } from "../../hooks/use-load.ts";
import { Card, Heading } from "../../parts/layout.tsx";
import { Simulated, Status } from "../../parts/marks.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Text, Value } from "../../parts/text.tsx";
import { listLink } from "./place.ts";
import { refreshWith } from "./progress.ts";
import { References } from "./references.tsx";
import { LineLink } from "./scripts.tsx";
import { taskLink } from "./task.tsx";
import { TaskTable } from "./tasks.tsx";

/** Each takes a request. Those of a row's later tasks are on the tasks' own pages. */
const TASKS_WITH_REFERENCES = 5;

function TaskReferences({ runId, task: { seq, role } }: { runId: string; task: TaskLine }): VNode {
  const { value = {} } = useGet<TaskReport>(`${runPath(runId)}/tasks/${seq}`);
  return <References task={value} whose={` of task ${seq}, ${role}`} />;
}

export function RowView({ report, row }: { report: RunReport; row: number }): VNode {
  const { id, simulated } = report.summary;
  const page = useGet<RowReport>(`${runPath(id)}/rows/${row}`, refreshWith(report));
  const view = (found: RowReport): VNode => (
    <>
      <Heading
        title={`Row ${number(row)}`}
        trail={[
          ["Runs", "#/"],
          [report.name ?? id, runLink(id)],
          ["Rows", listLink(runLink(id, "rows"))],
        ]}
        badges={
          <>
            <Status status={found.status} />
            {simulated && <Simulated />}
          </>
        }
      />
      <div class="columns">
        <Card title="Input">
          <Value value={found.input} />
        </Card>
        {"result" in found ? (
          <Card title={found.corrected ? `Result, corrected in ${found.corrected.join(", ")}` : "Result"}>
            <Value value={found.result} />
          </Card>
        ) : found.status === "failed" ? (
          <Card
            title="Error"
            aside={
              found.error.taskId ? (
                <a href={taskLink(id, found.error.taskId)}>See the task</a>
              ) : (
                <LineLink report={report} error={found.error} />
              )
            }
          >
            <Text value={errorText(found.error, report.scriptName)} />
          </Card>
        ) : (
          <Card title="Result">
            <Empty title={found.status === "erased" ? "This row was erased" : "This row has not run"} />
          </Card>
        )}
      </div>
      {found.original !== undefined && (
        <Card title="The model's own result">
          <Value value={found.original} />
        </Card>
      )}
      {found.tasks.length > 0 && (
        <Card title="Tasks">
          <TaskTable runId={id} tasks={found.tasks} />
        </Card>
      )}
      {found.tasks
        .filter(({ finishedAt }) => finishedAt)
        .slice(0, TASKS_WITH_REFERENCES)
        .map((task) => (
          <TaskReferences key={task.seq} runId={id} task={task} />
        ))}
    </>
  );
  return <Loaded from={page}>{view}</Loaded>;
}
