// The daily cap is held by giving each run a share of it as that run's own cost cap.
import type { OpenRun } from "./store/open-runs.ts";
import type { WorkflowState } from "./store/state.ts";

/** A run gets this part of what is free, so that others can start beside it. */
const SHARE = 1 / 4;
/** A share is ample if it is this many times what the run is expected to cost. */
const MARGIN = 4;
/** A smaller amount is a rounding error. */
const LEAST_USD = 1e-9;

/** What is neither spent today nor promised to a run. */
export function freeUsd(capUsd: number, spentTodayUsd: number, runs: OpenRun[]): number {
  const promisedUsd = runs.reduce((sum, run) => sum + Math.max(0, (run.capUsd ?? 0) - run.spentUsd), 0);
  const usd = capUsd - spentTodayUsd - promisedUsd;
  return usd < LEAST_USD ? 0 : usd;
}

export function usdPerTicket({ spentUsd, finished }: WorkflowState): number | undefined {
  return finished > 0 ? spentUsd / finished : undefined;
}

/** A new run's share, or 0 if it should wait. Near the cap, runs go one at a time. */
export function shareUsd(free: number, expectedUsd: number | undefined, othersRun: boolean): number {
  if (expectedUsd === undefined) return othersRun ? 0 : free * SHARE;
  if (free * SHARE >= MARGIN * expectedUsd) return free * SHARE;
  return othersRun ? 0 : free;
}
