import type { RunDemand } from "../store/demand.ts";
import type { Member } from "../store/members.ts";
import type { PauseReason } from "../tasks/outcome.ts";
import { type Family, type Labels, labelsOf } from "./exposition.ts";
import type { Source } from "./tally.ts";

export interface QuotaUse {
  model: string;
  kind: "requests" | "tokens";
  usedPerMinute: number;
  /** `null` until it is set or learnt. */
  limitPerMinute: number | null;
}

/** The fleet at one moment. */
export interface FleetState {
  /** The config's, which have series even while idle. */
  roles: string[];
  runs: RunDemand[];
  members: Member[];
  quotas: QuotaUse[];
  /** One for each held call. */
  approvals: Source[];
}

const HELP = {
  backlog_tasks: "Tasks that active runs wait for and no worker has: queued, undispatched, or a row to come.",
  unserved_tasks: "The part of the backlog that no live worker can take.",
  active_tasks: "Tasks on a worker now.",
  approvals_pending: "Tool calls that wait for a decision.",
  runs: "Unfinished runs, by status and by the reason for a pause.",
  workers: "Live workers.",
  worker_slots: "The most tasks that the live workers can have in flight.",
  quota_used_per_minute: "Requests or tokens sent to a model in the last minute.",
  quota_limit_per_minute: "A model's quota, as configured or learnt.",
};

const PAUSE_REASONS: PauseReason[] = ["budget", "approval", "billing", "config", "interrupted"];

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

function addRun(add: Add, { status, reason, simulated, roles }: RunDemand, served: Set<string>): void {
  add("runs", { status, ...(reason && { reason }), simulated: String(simulated) }, 1);
  for (const { role, queue, backlog, active } of roles) {
    const labels = labelsOf({ role, simulated });
    // With no live worker, a task that counts as active is on a dead one, and needs another.
    const unserved = queue !== undefined && !served.has(queue);
    add("backlog_tasks", labels, unserved ? backlog + active : backlog);
    add(unserved ? "unserved_tasks" : "active_tasks", labels, unserved ? backlog + active : active);
  }
}

export function fleetGauges({ roles, runs, members, quotas, approvals }: FleetState): Family[] {
  const values = new Map(Object.keys(HELP).map((name) => [name, [] as Family["values"]]));
  const add: Add = (name, labels, value) => values.get(name)!.push({ labels, value });
  const workers = members.filter((member) => member.kind === "worker");
  const served = new Set(workers.flatMap(({ queues }) => queues));

  for (const simulated of [false, true]) addZeros(add, roles, simulated);
  for (const run of runs) addRun(add, run, served);
  for (const source of approvals) add("approvals_pending", labelsOf(source), 1);
  for (const { simulated, concurrency } of workers) {
    add("workers", { simulated: String(simulated) }, 1);
    add("worker_slots", { simulated: String(simulated) }, concurrency);
  }
  for (const { model, kind, usedPerMinute, limitPerMinute } of quotas) {
    add("quota_used_per_minute", { model, kind }, usedPerMinute);
    if (limitPerMinute !== null) add("quota_limit_per_minute", { model, kind }, limitPerMinute);
  }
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
