import { cost, excerpt, number, plural } from "../../display/figures.ts";
import { backlogTickets, failedTickets } from "../../display/workflow-counts.ts";
import type { DeliveryReport, DryRunReport, SyncReport, WorkflowStatus } from "../../index.ts";
import { asStarted } from "../command-name.ts";
import { table } from "./table.ts";

const STATUS_WORDS = {
  pending: "pending",
  retrying: "retrying",
  refused: "refused",
  scriptFailed: "script failed",
};

/** What needs a person. */
export function workflowNotices(status: WorkflowStatus): string[] {
  const failed = failedTickets(status);
  return [
    status.paused?.message,
    status.lastPoll?.error && `The last poll failed. ${status.lastPoll.error}`,
    failed > 0 && `${plural(failed, "ticket")} failed. "taskyard deliveries --failed" says why.`,
  ].flatMap((notice) => (notice ? [asStarted(`${status.name}: ${notice}`)] : []));
}

export function workflowTable(statuses: WorkflowStatus[]): string {
  const lines = statuses.map((status) => [
    status.name,
    status.paused ? `paused (${status.paused.reason})` : "active",
    ...[status.arrivals.accepted, backlogTickets(status), status.delivered, failedTickets(status)].map(
      number,
    ),
    cost(status.spentTodayUsd) +
      (status.maxCostUsdPerDay === null ? "" : ` of ${cost(status.maxCostUsdPerDay)}`),
  ]);
  return table([["workflow", "status", "arrived", "backlog", "delivered", "failed", "today"], ...lines], 2);
}

export function deliveryTable(deliveries: DeliveryReport[]): string {
  const lines = deliveries.map(({ workflow, key, status, runId, error }) => [
    workflow,
    excerpt(key, 40),
    STATUS_WORDS[status],
    runId,
    excerpt(error?.message ?? "", 200),
  ]);
  return table([["workflow", "ticket", "status", "run", "error"], ...lines], 5);
}

export function syncLines({ arrivals, delivered, costUsd, status }: SyncReport): string[] {
  const polled = Object.values(arrivals).reduce((sum: number, count: number) => sum + count);
  const left = backlogTickets(status);
  return [
    `Polled ${plural(polled, "ticket")}, ${number(arrivals.accepted)} new or changed. Delivered ${number(delivered)}, for ${cost(costUsd)}.` +
      (left > 0 ? ` ${number(left)} left for the next sync.` : ""),
    ...workflowNotices(status),
  ];
}

export function dryRunText({ tickets }: DryRunReport): string {
  const lines = tickets.flatMap((ticket) => {
    if ("error" in ticket) return [`${ticket.key}: failed: ${ticket.error.message}`];
    const { key, result, writes = [JSON.stringify(result)] } = ticket;
    return (writes.length > 0 ? writes : ["nothing to write"]).map((write) => `${key}: ${write}`);
  });
  return lines.map((line) => line.replaceAll("\n", "\n    ")).join("\n");
}

export function dryRunLines({ total, tickets, costUsd, pollError }: DryRunReport): string[] {
  const whole =
    costUsd > 0 ? ` All of them would cost about ${cost((costUsd * total) / tickets.length)}.` : "";
  const part = total > tickets.length ? ` of the ${number(total)} that a sync would run` : "";
  return [
    `Nothing was written. This ran ${plural(tickets.length, "ticket")}${part}, for ${cost(costUsd)}.${part && whole}`,
    ...(pollError === null ? [] : [`The poll failed. ${pollError}`]),
  ];
}
