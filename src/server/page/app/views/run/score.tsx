import type { VNode } from "preact";
import { number, percent, plural } from "../../../../../display/figures.ts";
import { fieldName, intervalText, scoreNotes } from "../../../../../display/score-text.ts";
import type { AccuracyEstimate, FieldScore, RunReport, Score } from "../../../../../index.ts";
import { runLink, withQuery } from "../../address.ts";
import { hasStatus, runPath } from "../../api/request.ts";
import { Card, Stat } from "../../parts/layout.tsx";
import { Empty, Loaded, Notice } from "../../parts/states.tsx";
import { Confusions, MOST_CONFUSIONS } from "./confusions.tsx";
import { Caveats } from "./caveats.tsx";
import { useAllRows } from "./use-all-rows.ts";

const randomReviewLink = (runId: string): string => withQuery(runLink(runId, "review"), { order: "random" });

function FieldCard({
  runId,
  field,
  score,
}: {
  runId: string;
  field: string;
  score: FieldScore & { column: string };
}): VNode {
  const { column, accuracy, interval, correct, scored, macroF1, classes } = score;
  return (
    <Card title={`Score of ${fieldName(field)}`} aside={`against the column "${column}"`}>
      {interval ? (
        <>
          <dl class="stats">
            <Stat label="Right" value={percent(accuracy)}>
              {intervalText(interval)}
            </Stat>
            <Stat label="Wrong" value={number(scored - correct)}>
              of {plural(scored, "row")}
            </Stat>
            {macroF1 !== null && (
              <Stat label="Macro F1" value={macroF1.toFixed(3)}>
                the mean over {plural(classes.length, "class", "classes")}
              </Stat>
            )}
          </dl>
          <p class="notes muted">{scoreNotes(score).join(" ")}</p>
          <Confusions runId={runId} field={field} score={score} />
        </>
      ) : (
        <Empty title="No finished row has a label" />
      )}
    </Card>
  );
}

function Estimate({ runId, estimate }: { runId: string; estimate: AccuracyEstimate }): VNode {
  const { rows, fields, scored, waiting } = estimate;
  const parts = rows ? [["every field", rows] as const, ...Object.entries(fields)] : [];
  return (
    <Card title="Estimate from a random review" aside={<a href={randomReviewLink(runId)}>Check more rows</a>}>
      {rows && (
        <dl class="stats">
          {parts.map(([name, { accuracy, interval }]) => (
            <Stat label={`Right in ${fieldName(name)}`} value={percent(accuracy)}>
              {intervalText(interval)}
            </Stat>
          ))}
        </dl>
      )}
      <p class="notes muted">
        It rests on {plural(scored, "row")}.{waiting > 0 && ` Drawn and not checked yet: ${number(waiting)}.`}
      </p>
    </Card>
  );
}

export function ScoreView({ report }: { report: RunReport }): VNode {
  const { id, simulated } = report.summary;
  const loading = useAllRows<Score>(`${runPath(id)}/score`, MOST_CONFUSIONS, [report]);
  const hasLabels = Object.keys(report.input?.labels ?? {}).length > 0;
  if (!hasLabels && hasStatus(loading.error, 400)) {
    return (
      <Empty icon="tray" title="This run has no labels">
        <p>
          To score a run, choose the column with the right answers when you start it. Or check some rows drawn
          at random, which gives an estimate.
        </p>
        <a class="button primary" href={randomReviewLink(id)}>
          Check rows at random
        </a>
      </Empty>
    );
  }
  // The whole score may have been kept from before the latest review.
  const estimate = loading.first?.estimate;
  const view = ({ fields, rows, warnings }: Score): VNode => (
    <>
      <Caveats simulated={simulated} isPartial={hasLabels && loading.isPartial} />
      {warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}
      {estimate && <Estimate runId={id} estimate={estimate} />}
      {Object.entries(fields).map(([field, score]) => (
        <FieldCard key={field} runId={id} field={field} score={score} />
      ))}
      {hasLabels && rows.notRun > 0 && <p class="muted">Not scored: {plural(rows.notRun, "row")} not run.</p>}
    </>
  );
  return <Loaded from={loading}>{view}</Loaded>;
}
