import { type RunDemand, workersOf } from "../store/fleet/demand.ts";
import type { WorkerMember } from "../store/fleet/members.ts";
import type { QuotaReport } from "../store/fleet/quotas.ts";
import { PAUSE_REASONS } from "../tasks/outcome.ts";
import { type Family, type Labels, labelsOf } from "./exposition.ts";

/** The fleet at one moment. */
export interface FleetState {
  /** The config's, which have series even while idle. */
  roles: string[];
  runs: RunDemand[];
  workers: WorkerMember[];
  quotas: QuotaReport[];
}

const HELP = {
  backlog_tasks: "Tasks that active runs wait for and no worker has: queued, undispatched, or a row to come.",
  unserved_tasks: "The part of the backlog that no live worker can take.",
  active_tasks: "Tasks on a worker now.",
  approvals_pending: "Tool calls that wait for a decision.",
  runs: "Unfinished runs, by status and by the reason for a pause.",
  workers: "Live workers.",
  worker_slots: "The most tasks that the live workers can have in flight.",
  quota_used_per_minute: "The fleet's recent rate of requests or tokens to a model.",
  quota_limit_per_minute: "A model's quota, as configured or learnt.",
};

type Add = (name: keyof typeof HELP, labels: Labels, value: number) => void;

/** Zeros, so that an autoscaler can tell an idle fleet from a missing server. */
function addZeros(add: Add, roles: string[], simulated: boolean): void {
  const mode = { simulated: String(simulated) };
  for (const name of ["backlog_tasks", "unserved_tasks", "active_tasks", "approvals_pending"] as const)
    for (const role of roles) add(name, labelsOf({ role, simulated }), 0);
  for (const status of ["queued", "running"]) add("runs", { status, ...mode }, 0);
  for (const reason of PAUSE_REASONS) add("runs", { status: "paused", reason, ...mode }, 0);
  add("workers", mode, 0);
  add("worker_slots", mode, 0);
}

function addRun(add: Add, { status, reason, simulated, roles }: RunDemand, workers: WorkerMember[]): void {
  add("runs", { status, ...(reason && { reason }), simulated: String(simulated) }, 1);
  for (const { role, queue, backlog, active, undecided } of roles) {
    const labels = labelsOf({ role, simulated });
    // With no live worker, a task that counts as active is on a dead one, and needs another.
    const unserved = queue !== undefined && workersOf(queue, workers).length === 0;
    add("approvals_pending", labels, undecided);
    add("backlog_tasks", labels, unserved ? backlog + active : backlog);
    add(unserved ? "unserved_tasks" : "active_tasks", labels, unserved ? backlog + active : active);
  }
}

function addQuota(add: Add, quota: QuotaReport): void {
  for (const kind of ["requests", "tokens"] as const) {
    const { usedPerMinute, limitPerMinute } = quota[kind];
    const labels = { model: quota.model, endpoint: quota.endpoint, kind };
    add("quota_used_per_minute", labels, usedPerMinute);
    if (limitPerMinute !== null) add("quota_limit_per_minute", labels, limitPerMinute);
  }
}

export function fleetGauges({ roles, runs, workers, quotas }: FleetState): Family[] {
  const values = new Map(Object.keys(HELP).map((name) => [name, [] as Family["values"]]));
  const add: Add = (name, labels, value) => values.get(name)!.push({ labels, value });

  for (const simulated of [false, true]) addZeros(add, roles, simulated);
  for (const run of runs) addRun(add, run, workers);
  for (const { simulated, concurrency } of workers) {
    add("workers", { simulated: String(simulated) }, 1);
    add("worker_slots", { simulated: String(simulated) }, concurrency);
  }
  for (const quota of quotas) addQuota(add, quota);
  return Object.entries(HELP).map(([name, help]) => ({
    name: `taskyard_${name}`,
    help,
    type: "gauge",
    values: values.get(name)!,
  }));
}

/** Says whether the other gauges could be read. */
export function redisUpGauge(up: boolean): Family {
  const help = "Whether this server could read the fleet's gauges from Redis.";
  return { name: "taskyard_redis_up", help, type: "gauge", values: [{ labels: {}, value: Number(up) }] };
}
