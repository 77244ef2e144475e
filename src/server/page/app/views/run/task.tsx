import type { VNode } from "preact";
import { cost, duration, number, plural } from "../../../../../display/figures.ts";
import { attachmentsText } from "../../../../../display/outcome-text.ts";
import type { AnyTask, RunReport, TaskReport } from "../../../../../index.ts";
import { runLink } from "../../address.ts";
import { runPath } from "../../api/request.ts";
import { useGet } from "../../hooks/use-load.ts";
import { Card, Heading, Stat } from "../../parts/layout.tsx";
import { Simulated, Status, When } from "../../parts/marks.tsx";
import { Empty, Loaded, Notice } from "../../parts/states.tsx";
import { Text, Value } from "../../parts/text.tsx";
import { refreshWith } from "./progress.ts";
import { References } from "./references.tsx";

type Account = NonNullable<TaskReport["account"]>;

const REFRESH_MS = 1000;

export function taskLink(runId: string, taskId: string): string {
  return runLink(runId, "tasks", taskId.split("/").at(-1)!);
}

function AccountStats({ account, simulated }: { account: Account; simulated: boolean }): VNode {
  const { durationMs, requests, steps, inputTokens, outputTokens, costUsd, worker, model } = account;
  return (
    <dl class="stats">
      <Stat label="Time" value={duration(durationMs)}>
        on worker {worker}
      </Stat>
      <Stat label="Requests" value={number(requests)}>
        {plural(steps.filter(({ type }) => type === "failedRequest").length, "failed attempt")}
      </Stat>
      <Stat label="Tokens" value={number(inputTokens + outputTokens)}>
        {number(inputTokens)} in, {number(outputTokens)} out
      </Stat>
      <Stat label={simulated ? "Simulated cost" : "Cost"} value={cost(costUsd)}>
        {model}
      </Stat>
    </dl>
  );
}

function Steps({ steps }: Account): VNode {
  return (
    <Card title="Steps">
      <ol class="entries">
        {steps.map((step, index) => (
          <li>
            <div class="line">
              <span class={step.type === "tool" ? "count idle" : "count bad"}>{index + 1}</span>
              <strong>{step.type === "tool" ? `Called ${step.name}` : "Failed attempt"}</strong>
            </div>
            {step.type === "tool" ? (
              <div class="mono">
                <Value value={{ arguments: step.args, result: step.result }} />
              </div>
            ) : (
              <Text value={step.message} />
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function TaskView({ report, seq }: { report: RunReport; seq: number }): VNode {
  const { id, simulated } = report.summary;
  const loading = useGet<AnyTask>(`${runPath(id)}/tasks/${seq}`, refreshWith(report, REFRESH_MS));
  const view = (task: AnyTask): VNode => {
    const { result, error, account, finishedAt }: Partial<TaskReport> = "finishedAt" in task ? task : {};
    const reply = result === undefined ? account?.lastReply : result;
    return (
      <>
        <Heading
          title={`Task ${seq}`}
          trail={[
            ["Runs", "#/"],
            [report.name ?? id, runLink(id)],
            ["Tasks", runLink(id, "tasks")],
          ]}
          badges={
            <>
              <Status status={"held" in task && task.held ? "held" : task.status} />
              {simulated && <Simulated />}
            </>
          }
          about={
            <>
              {[task.role, task.label, "worker" in task && task.worker && `on worker ${task.worker}`]
                .filter(Boolean)
                .join(" · ")}
              {task.row && (
                <>
                  {" "}
                  · for <a href={runLink(id, "rows", task.row)}>row {number(task.row)}</a>
                </>
              )}
              {finishedAt && (
                <>
                  {" "}
                  · finished <When atMs={finishedAt} />
                </>
              )}
            </>
          }
        />
        {error && (
          <Notice tone="bad">
            {error.code}: {error.message}
          </Notice>
        )}
        {account && <AccountStats account={account} simulated={simulated} />}
        <div class="columns">
          <Card title="Description">
            <Text value={task.description} />
          </Card>
          <Card
            title={error ? "Last reply" : "Reply"}
            aside={task.status === "reused" && "taken from an earlier run, at no cost"}
          >
            {reply === undefined ? (
              <Empty
                title={
                  task.status === "erased"
                    ? "This task was erased"
                    : error
                      ? "There was no reply"
                      : "No reply yet"
                }
              />
            ) : (
              <Value value={reply} />
            )}
          </Card>
        </div>
        {task.attachments && (
          <Card title="Attachments">
            <Text value={attachmentsText(task.attachments)} />
          </Card>
        )}
        {"finishedAt" in task && <References task={task} />}
        {account && account.steps.length > 0 && <Steps {...account} />}
      </>
    );
  };
  return <Loaded from={loading}>{view}</Loaded>;
}
