import { EMBEDDINGS_ROLE } from "../../shared/config/embeddings.ts";
import { paidTasks, type Counts, type RoleCounts } from "../../shared/store/runs/counts.ts";
import type { InputSpec, RunSpec } from "../../shared/store/runs/run-spec.ts";
import type { RunState } from "../../shared/store/runs/run-state.ts";
import {
  CHARS_PER_TOKEN,
  dryRunFactor,
  lengthFactor,
  type Range,
  type RoleTrial,
  samplingFactor,
} from "./cost-range.ts";

/** What the whole file would take, going by a dry run or a run on some of its rows. */
export interface Projection {
  rows: number;
  /** `null` when it isn't known. */
  costUsd: number | null;
  /** Meant to hold the real cost at least 9 times in 10. */
  costRangeUsd: { low: number; high: number } | null;
  /** At this run's pace. `null` for a simulated or batch run, and for one that was resumed or reused results. */
  durationMs: number | null;
}

/** Fewer say too little about the rest. */
const MIN_TASKS_FOR_WARNING = 5;

const sumOf = (roles: RoleCounts[], of: (role: RoleCounts) => number): number =>
  roles.reduce((sum, role) => sum + of(role), 0);

/** What `tasks` of a role's tasks cost at its average. A role without tasks, as the main agent is, counts as it stands. */
function costOfTasks(role: RoleCounts, tasks: number): number {
  return paidTasks(role) > 0 ? (role.costUsd * tasks) / paidTasks(role) : role.costUsd;
}

/** Tasks' costs grow with the rows, and the main agent's don't. */
function scaledCostUsd(roles: RoleCounts[], tasksOf: (role: RoleCounts) => number, scale: number): number {
  return sumOf(roles, (role) => costOfTasks(role, tasksOf(role) * scale));
}

/** The embeddings of rows and of their tasks count under no task, but grow with the rows too. */
function moreEmbeddingsUsd({ roles }: Counts, scale: number): number {
  return (roles.get(EMBEDDINGS_ROLE)?.costUsd ?? 0) * (scale - 1);
}

/** What `scale` times the run's finished rows would cost, with nothing reused. `null` when that isn't known. */
export function projectRowsCostUsd({ counts }: Pick<RunState, "counts">, scale: number): number | null {
  const roles = [...counts.roles.values()];
  const unknown = roles.some(
    (role) => role.unpricedReplies > 0 || (role.reused + role.distilled > 0 && paidTasks(role) === 0),
  );
  return unknown
    ? null
    : scaledCostUsd(roles, (role) => paidTasks(role) + role.reused, scale) + moreEmbeddingsUsd(counts, scale);
}

/** A role's cost for the whole file. One without tasks, as the main agent is, counts as it stands. */
function projectRole(trial: RoleTrial, simulated: boolean, scale: number): Range & { likely: number } {
  const { counts } = trial;
  const ownUsd = costOfTasks(counts, counts.succeeded + counts.failed);
  if (trial.paidTasks === 0) return { low: ownUsd, likely: ownUsd, high: ownUsd };
  const [length, sampling] = [lengthFactor(trial), samplingFactor(trial)];
  const real = simulated ? dryRunFactor(trial) : { low: 1, high: 1 };
  const withOtherRows = (factor: number): number => ownUsd * (1 + (scale - 1) * factor);
  return {
    low: real.low * withOtherRows(length.low * sampling.low),
    likely: withOtherRows(length.likely),
    high: real.high * withOtherRows(length.high * sampling.high),
  };
}

export function projectWholeFile(
  { input, simulated, roles, batch }: Pick<RunSpec, "input" | "simulated" | "roles" | "batch">,
  { status, counts, startedAt, resumedAt, finishedAt }: RunState,
): Projection | null {
  const scale = input?.rows ? input.sourceRows / input.rows : 1;
  if (status !== "completed" || counts.roles.size === 0 || (scale === 1 && !simulated)) return null;
  const costs = [...counts.roles].map(([name, ofRole]) => {
    const role = roles.find((each) => each.name === name);
    return projectRole({ role, counts: ofRole, paidTasks: paidTasks(ofRole), input }, simulated, scale);
  });
  const total = (end: keyof Range | "likely"): number =>
    costs.reduce((sum, cost) => sum + cost[end], moreEmbeddingsUsd(counts, scale));
  const isKnown = projectRowsCostUsd({ counts }, scale) !== null;
  const timed =
    !simulated && !batch && resumedAt === null && counts.roles.values().every(({ reused }) => reused === 0);
  return {
    rows: input?.sourceRows ?? 0,
    costUsd: isKnown ? total("likely") : null,
    costRangeUsd: isKnown ? { low: total("low"), high: total("high") } : null,
    durationMs: timed ? (finishedAt! - startedAt!) * scale : null,
  };
}

/** The run's expected final cost, once enough of it is done. The estimate tends to be low. */
function projectRunCostUsd(input: InputSpec | null, { counts, rows }: RunState): number | undefined {
  const roles = [...counts.roles.values()];
  if (sumOf(roles, paidTasks) < MIN_TASKS_FOR_WARNING) return undefined;
  const unsettled = sumOf(roles, (role) => role.issued - role.succeeded - role.failed - role.cancelled);
  // Each row that is under way waits for at least one task.
  const rowsBegun = rows && rows.succeeded + rows.failed + unsettled;
  const scale = input && rowsBegun ? Math.max(1, input.rows / rowsBegun) : 1;
  // `indexRows` and `distill` embed rows before their turn, so embeddings grow no further than the input's text.
  const embeddedChars = (counts.roles.get(EMBEDDINGS_ROLE)?.inputTokens || 1) * CHARS_PER_TOKEN.usual;
  const embeddingScale = Math.max(1, Math.min(scale, (input?.chars ?? 0) / embeddedChars));
  return (
    scaledCostUsd(roles, (role) => role.issued - role.reused - role.distilled - role.cancelled, scale) +
    moreEmbeddingsUsd(counts, embeddingScale)
  );
}

export function costWarning(input: InputSpec | null, state: RunState): string | null {
  const cap = state.budget.maxCostUsd;
  if (cap === undefined || (state.status !== "running" && state.reason !== "budget")) return null;
  const projectedUsd = projectRunCostUsd(input, state) ?? 0;
  if (projectedUsd <= cap * (1 + 1e-6)) return null;
  const about = projectedUsd.toLocaleString("en-US", { maximumSignificantDigits: 3, roundingMode: "ceil" });
  return `The whole run is projected to cost about $${about}, which is above its cost cap of $${cap}.`;
}
