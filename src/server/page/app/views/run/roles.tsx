import type { VNode } from "preact";
import { cost, number } from "../../../../../display/figures.ts";
import type { RunReport } from "../../../../../index.ts";
import { runLink, withQuery } from "../../address.ts";
import { Card, Table } from "../../parts/layout.tsx";
import { Bar } from "../../parts/marks.tsx";
import { Empty } from "../../parts/states.tsx";
import { isLive, tasksOf } from "./progress.ts";

export function TasksByRole({ report }: { report: RunReport }): VNode {
  const roles = report.roles.toSorted((a, b) => tasksOf(b) - tasksOf(a));
  const keys = {
    good: "done",
    bad: "failed",
    busy: "running",
    ...(roles.some(({ held }) => held > 0) && { warn: "held" }),
    idle: "waiting",
  };
  if (roles.length === 0) {
    return (
      <Card title="Tasks by role">
        <Empty title={isLive(report) ? "No tasks yet" : "This run had no tasks"} />
      </Card>
    );
  }
  return (
    <Card
      title="Tasks by role"
      aside={Object.entries(keys).map(([tone, text]) => (
        <span class={`key ${tone}`}>{text}</span>
      ))}
    >
      <div class="roles">
        <Table
          label="Tasks by role"
          headings={["Role", "Tasks"]}
          figures={["Done", "Failed", "Running", "Waiting", "Tokens", "Cost"]}
        >
          {roles.map(({ name, succeeded, failed, running, waiting, held, usage }, index) => (
            <tr key={name}>
              <td>
                {tasksOf(roles[index]!) > 0 ? (
                  <a href={withQuery(runLink(report.summary.id, "tasks"), { role: name })}>{name}</a>
                ) : (
                  name
                )}
              </td>
              <td class="meter">
                <Bar
                  total={tasksOf(roles[0]!)}
                  parts={{ good: succeeded, bad: failed, busy: running, warn: held, idle: waiting }}
                />
              </td>
              {[succeeded, failed, running, waiting + held, usage.inputTokens + usage.outputTokens].map(
                (count) => (
                  <td class={count ? "right" : "right muted"}>{number(count)}</td>
                ),
              )}
              <td class="right">{cost(usage.costUsd)}</td>
            </tr>
          ))}
        </Table>
      </div>
    </Card>
  );
}
