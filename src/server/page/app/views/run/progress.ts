import type { RoleReport, RunReport } from "../../../../../index.ts";

export interface Progress {
  unit: "row" | "task";
  total: number;
  succeeded: number;
  failed: number;
}

/** A run is measured in rows if its script maps them, and otherwise in tasks. */
export function progressOf({ mapsRows, summary }: RunReport): Progress {
  return mapsRows ? { unit: "row", ...summary.rows } : { unit: "task", ...summary.tasks };
}

export function tasksOf({ succeeded, failed, cancelled, running, waiting, held }: RoleReport): number {
  return succeeded + failed + cancelled + running + waiting + held;
}

export function isLive({ summary }: RunReport): boolean {
  return summary.status === "running" || summary.status === "queued";
}

export function elapsedMs(report: RunReport): number | undefined {
  const endMs = report.finishedAt ?? (isLive(report) ? Date.now() : null);
  return report.startedAt === null || endMs === null ? undefined : Math.max(0, endMs - report.startedAt);
}
