import { noUsage, type Usage } from "../../tasks/usage.ts";

export interface RoleCounts extends Usage {
  /** Every task that the script has asked for, dispatched or not. */
  issued: number;
  running: number;
  /** Tasks that wait for a decision, on no worker. */
  held: number;
  /** Tasks that wait for a batch, on no worker. */
  batched: number;
  /** What the replies from batches would have cost more live. */
  batchSavedUsd: number;
  /** Tool calls that wait for a decision. */
  undecided: number;
  /** Includes `reused` and `distilled`. */
  succeeded: number;
  reused: number;
  /** Answered by the classifier. */
  distilled: number;
  /** What the reused answers cost when they were first paid for. */
  reuseSavedUsd: number;
  /** What the distilled answers would have cost, going by earlier runs. */
  distillSavedUsd: number;
  failed: number;
  cancelled: number;
  /** By error code. */
  failures: Record<string, number>;
  /** Those again by `CODE:GIST`. Past a few gists for a code, the gist is empty. Format 1 has none. */
  causes: Record<string, number>;
}

export interface Counts {
  roles: Map<string, RoleCounts>;
  /** The tasks dispatched and timers fired, which is what `maxTasks` caps. */
  charged: number;
  /** The decisions made on held tool calls. */
  decided: number;
}

export function noCounts(): RoleCounts {
  return {
    issued: 0,
    running: 0,
    held: 0,
    batched: 0,
    batchSavedUsd: 0,
    undecided: 0,
    succeeded: 0,
    reused: 0,
    distilled: 0,
    reuseSavedUsd: 0,
    distillSavedUsd: 0,
    failed: 0,
    cancelled: 0,
    failures: {},
    causes: {},
    ...noUsage(),
  };
}

/** The closed tasks that went to the model. */
export function paidTasks({ succeeded, reused, distilled, failed }: RoleCounts): number {
  return succeeded - reused - distilled + failed;
}

/** Over all roles. */
export function spentUsd({ roles }: Counts): number {
  return roles.values().reduce((sum, { costUsd }) => sum + costUsd, 0);
}

export function decodeCounts(fields: Iterable<[string, string]>): Counts {
  const counts: Counts = { roles: new Map(), charged: 0, decided: 0 };
  for (const [field, text] of fields) {
    const [role, name, code, gist] = field.split(":") as [
      string,
      Exclude<keyof RoleCounts, "failures" | "causes">,
      string?,
      string?,
    ];
    if (role === "") {
      counts[name as "charged" | "decided"] = Number(text);
      continue;
    }
    if (!counts.roles.has(role)) counts.roles.set(role, noCounts());
    const ofRole = counts.roles.get(role)!;
    if (gist !== undefined) ofRole.causes[`${code}:${gist}`] = Number(text);
    else if (code) ofRole.failures[code] = Number(text);
    else ofRole[name] = Number(text);
  }
  return counts;
}

/** Over all roles. `succeeded` includes `reused` and `distilled`. */
export interface TaskTotals extends Pick<
  RoleCounts,
  "succeeded" | "failed" | "cancelled" | "reused" | "distilled"
> {
  total: number;
  /** By "CODE in ROLE". */
  failures: Record<string, number>;
}

export function taskTotals({ roles }: Counts): TaskTotals {
  const sum = (field: "issued" | "succeeded" | "failed" | "cancelled" | "reused" | "distilled"): number =>
    roles.values().reduce((total, ofRole) => total + ofRole[field], 0);
  const failures = [...roles].flatMap(([role, ofRole]) =>
    Object.entries(ofRole.failures).map(([code, count]) => [`${code} in ${role}`, count] as const),
  );
  return {
    total: sum("issued"),
    succeeded: sum("succeeded"),
    failed: sum("failed"),
    cancelled: sum("cancelled"),
    reused: sum("reused"),
    distilled: sum("distilled"),
    failures: Object.fromEntries(failures),
  };
}

export function totalsSince(before: TaskTotals, now: TaskTotals): TaskTotals {
  const failures = Object.entries(now.failures).map(
    ([cause, count]) => [cause, count - (before.failures[cause] ?? 0)] as const,
  );
  return {
    total: now.total - before.total,
    succeeded: now.succeeded - before.succeeded,
    failed: now.failed - before.failed,
    cancelled: now.cancelled - before.cancelled,
    reused: now.reused - before.reused,
    distilled: now.distilled - before.distilled,
    failures: Object.fromEntries(failures.filter(([, count]) => count > 0)),
  };
}
