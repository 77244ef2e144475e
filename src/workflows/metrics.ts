import type { Family, Labels } from "../shared/telemetry/exposition.ts";
import type { WorkflowContext } from "./context.ts";
import { readWorkflowStatus } from "./status.ts";
import { WRITE_BACK_BUCKETS } from "./store/deliveries.ts";

const METRICS = {
  arrivals_total: ["counter", "Rows from webhooks and polls. Only the accepted are run."],
  write_back_seconds: ["histogram", "Time from a ticket's arrival to its write-back."],
  backlog_tickets: ["gauge", "Tickets that wait for a run, are in one, or are in the outbox."],
  failed_tickets: [
    "gauge",
    "Tickets whose script failed, or whose delivery was refused or is being retried.",
  ],
  spent_today_usd: ["gauge", "What the workflow has cost since midnight UTC."],
  paused: ["gauge", "Whether the workflow has work that it can't run."],
  poll_failed: ["gauge", "Whether the latest poll failed."],
} as const;

/** They are kept in Redis, so they cover `sync` too, and every server reports the same values. */
export async function workflowMetrics(contexts: WorkflowContext[]): Promise<Family[]> {
  const families = new Map(
    Object.entries(METRICS).map(([name, [type, help]]): [string, Family] => [
      name,
      { name: `taskyard_workflow_${name}`, type, help, values: [] },
    ]),
  );
  for (const [status, state] of await Promise.all(contexts.map(readWorkflowStatus))) {
    const add = (name: keyof typeof METRICS, value: number, labels: Labels = {}, suffix = ""): void => {
      const family = families.get(name)!;
      family.values.push({
        metricName: family.name + suffix,
        labels: { workflow: status.name, ...labels },
        value,
      });
    };
    for (const [outcome, value] of Object.entries(status.arrivals)) add("arrivals_total", value, { outcome });
    for (const [stage, value] of Object.entries(status.backlog)) add("backlog_tickets", value, { stage });
    for (const [cause, value] of Object.entries(status.failed)) add("failed_tickets", value, { cause });
    add("spent_today_usd", status.spentTodayUsd);
    add("paused", Number(status.paused !== null));
    add("poll_failed", Number(state.pollError !== undefined));
    let within = 0;
    for (const le of WRITE_BACK_BUCKETS)
      add("write_back_seconds", (within += state[`writeBack:${le}`] ?? 0), { le }, "_bucket");
    add("write_back_seconds", state.delivered, { le: "+Inf" }, "_bucket");
    add("write_back_seconds", state.writeBackSeconds, {}, "_sum");
    add("write_back_seconds", state.delivered, {}, "_count");
  }
  return [...families.values()];
}
