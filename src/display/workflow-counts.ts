import type { WorkflowStatus } from "../index.ts";

export function failedTickets({ failed }: WorkflowStatus): number {
  return failed.script + failed.refused + failed.retrying;
}

export function backlogTickets({ backlog }: WorkflowStatus): number {
  return backlog.waiting + backlog.running + backlog.outbox;
}
