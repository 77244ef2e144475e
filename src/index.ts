import "./library/node-version.ts";
import type { TaskyardConfig } from "./shared/config/schema.ts";

export { readRowsFile } from "./library/rows-file.ts";
export type { ScriptSource } from "./bundler/load-script.ts";
export type { ReadOptions } from "./files/read-options.ts";
export type { OutputFormat } from "./files/write-results.ts";
export type { FleetProblem } from "./library/report/fleet-problems.ts";
export type { FleetReport, QueueReport } from "./library/report/fleet-report.ts";
export type { Bottleneck } from "./library/report/bottleneck.ts";
export type { FailureGroup } from "./library/report/failure-groups.ts";
export type { RowReport } from "./library/inspect/inspector.ts";
export type { RowPage, RowQuery } from "./library/inspect/row-search.ts";
export type { FieldSpread, Spread } from "./library/inspect/spread.ts";
export type { AnyTask, TaskLine, TaskPage, TaskQuery } from "./library/inspect/task-search.ts";
export type { Timeline, TimelinePoint } from "./library/inspect/timeline.ts";
export {
  type Approval,
  ApprovalDecidedError,
  type ApprovalFilter,
  ApprovalNotFoundError,
  type ApprovalStatus,
  type DecisionReceipt,
} from "./library/approvals.ts";
export type { Diagnosis, Finding } from "./library/doctor/finding.ts";
export type { BackgroundReport } from "./library/report/background-report.ts";
export type { FleetWorker, WorkerOptions } from "./library/host/fleet-worker.ts";
export { ClosedError } from "./library/lifetime.ts";
export type { Projection } from "./library/report/projection.ts";
export type { RoleReport, RunReport, RunSummary, UsageSummary } from "./library/report/run-report.ts";
export type { BatchSummary } from "./library/report/batch-report.ts";
export type { Savings } from "./library/report/savings.ts";
export type { AskOptions, ControlOptions, RetryOptions, RunOptions } from "./library/create/run-options.ts";
export type { RowResult } from "./library/report/row-result.ts";
export type { EventOptions, RunEvent } from "./library/run-events.ts";
export type { RunService } from "./library/host/run-service.ts";
export type {
  DistillEstimate,
  DistillLevel,
  DistillOptions,
  RoleEstimate,
} from "./library/distill/estimate.ts";
export type { ComparedRun, Comparison } from "./library/score/compare-runs.ts";
export type { Score, ScoreOptions } from "./library/score/score-run.ts";
export type { ClassScore, Confusion } from "./quality/classes.ts";
export type { Change, FieldComparison } from "./quality/compare.ts";
export type { FieldScore } from "./quality/score.ts";
export type { AccuracyEstimate, EstimatedAccuracy } from "./library/review/random-review.ts";
export type { ForgetOptions, ForgetReport, NotErased } from "./library/forget/report.ts";
export type { ReviewOptions } from "./library/review/review-rows.ts";
export type { Run } from "./library/run.ts";
export type { ExportOptions } from "./library/run-results.ts";
export type { ScriptReport } from "./library/report/script-report.ts";
export type { TaskReport } from "./library/report/task-report.ts";
export { Taskyard, type TaskyardOptions } from "./library/taskyard.ts";
export type { Budget, TaskyardConfig } from "./shared/config/schema.ts";
export { type ErrorRecord, type Fault, UsageError } from "./shared/errors.ts";
export type { Json, JsonObject } from "./shared/json.ts";
export type { QuotaReport, QuotaUse } from "./shared/store/fleet/quotas.ts";
export { type Labels, RunNotFoundError } from "./shared/store/runs/run-spec.ts";
export { RunExistsError } from "./shared/store/runs/staging.ts";
export type { AttachmentRef } from "./shared/tasks/attachment.ts";
export type { MetricsText } from "./shared/telemetry/exposition.ts";
export type { Readiness } from "./shared/telemetry/health.ts";
export type { Logger } from "./shared/telemetry/logger.ts";
export type {
  Connector,
  Delivery,
  SourcePage,
  Webhook,
  Workflow,
  WorkflowCheck,
} from "./shared/config/workflows.ts";
export {
  DeliveryRefusedError,
  RetryAfterError,
  SignatureError,
  WorkflowNotFoundError,
} from "./workflows/errors.ts";
export type { ArrivalCounts } from "./workflows/arrival.ts";
export type { DryRunReport, DryRunTicket } from "./workflows/dry-run.ts";
export type { BacklogEstimate } from "./workflows/estimate.ts";
export type { WorkflowHandle } from "./workflows/handle.ts";
export type { DeliveryReport, WorkflowStatus } from "./workflows/status.ts";
export type { SyncOptions, SyncReport } from "./workflows/sync.ts";

/** Returns its argument. It is there so that an editor checks and completes a config. */
export function defineConfig(config: TaskyardConfig): TaskyardConfig {
  return config;
}
