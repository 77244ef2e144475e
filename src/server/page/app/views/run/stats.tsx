import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { cost, duration, number, rate } from "../../../../../display/figures.ts";
import { Pace } from "../../../../../display/pace.ts";
import type { RunReport, RunSummary } from "../../../../../index.ts";
import { useDisconnection } from "../../hooks/use-disconnection.ts";
import { useVisible } from "../../hooks/use-external.ts";
import { Stat } from "../../parts/layout.tsx";
import { Bar } from "../../parts/marks.tsx";
import { elapsedMs } from "./progress.ts";

const TICK_MS = 1000;

/** Also observes while nothing changes, so that the clock goes on and a stall shows. */
function usePace(summary: RunSummary): Pace {
  // No reports come to a hidden or disconnected tab, and all that it missed would look like one second's work.
  const visible = useVisible();
  const connected = !useDisconnection();
  const { pace, stale } = useMemo(() => ({ pace: new Pace(), stale: summary }), [visible, connected]);
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (summary !== stale) pace.observe(summary, performance.now());
    if (summary.status !== "running") return;
    const timer = setTimeout(() => setTick(tick + 1), TICK_MS);
    return () => clearTimeout(timer);
  }, [summary, tick]);
  return pace;
}

export function RunStats({ report }: { report: RunReport }): VNode {
  const pace = usePace(report.summary);
  const { status, rows, tasks, usage, simulated, batches } = report.summary;
  const { maxCostUsd } = report.budget;
  const tookMs = elapsedMs(report);
  const running = status === "running";
  const closed = tasks.succeeded - tasks.reused - tasks.distilled + tasks.failed;
  const perSecond = running ? pace.tasksPerSecond : tookMs && (closed * 1000) / tookMs;
  return (
    <dl class="stats">
      {report.mapsRows && (
        <Stat
          label="Rows"
          value={
            <>
              {number(rows.succeeded + rows.failed)} <small>of {number(rows.total)}</small>
            </>
          }
        >
          <Bar total={rows.total} parts={{ good: rows.succeeded, bad: rows.failed }} />
          {rows.failed > 0 && <span class="tinted bad">{number(rows.failed)} failed</span>}
          {rows.erased && <span class="muted">{number(rows.erased)} erased</span>}
        </Stat>
      )}
      <Stat label="Tasks done" value={number(tasks.succeeded)}>
        {tasks.failed > 0 ? <span class="tinted bad">{number(tasks.failed)} failed</span> : "none failed"}
        {tasks.madeGood !== undefined && `, ${number(tasks.madeGood)} of them made good`}
        {tasks.reused > 0 && `, ${number(tasks.reused)} reused`}
        {tasks.distilled > 0 && `, ${number(tasks.distilled)} distilled`}
        {tasks.cancelled > 0 && `, ${number(tasks.cancelled)} cancelled`}
      </Stat>
      <Stat
        label={report.pausedMs > 0 ? "Time, without pauses" : "Time"}
        value={tookMs === undefined ? "–" : duration(tookMs)}
      >
        {[
          perSecond && `${rate(perSecond)} tasks/s`,
          running && !batches?.length && pace.leftMs && `${duration(pace.leftMs)} left`,
        ]
          .filter(Boolean)
          .join(", ")}
      </Stat>
      <Stat
        label={report.usageEstimated ? "Tokens, partly estimated" : "Tokens"}
        value={number(usage.inputTokens + usage.outputTokens)}
      >
        {number(usage.inputTokens)} in, {number(usage.outputTokens)} out
      </Stat>
      <Stat label={simulated ? "Simulated cost" : "Cost"} value={cost(usage.costUsd)}>
        {simulated ? "nothing is spent" : maxCostUsd !== undefined && `of at most ${cost(maxCostUsd)}`}
      </Stat>
    </dl>
  );
}
