import type { VNode } from "preact";
import type { RunReport } from "../../../../../index.ts";
import { Card } from "../../parts/layout.tsx";
import { Value } from "../../parts/text.tsx";
import { BatchesOut } from "./batches.tsx";
import { Charts } from "./charts.tsx";
import { Failures } from "./failures.tsx";
import { TasksByRole } from "./roles.tsx";
import { ResultSpread } from "./spread.tsx";

export function Overview({ report }: { report: RunReport }): VNode {
  const { result, tasks } = report.summary;
  return (
    <>
      {report.mapsRows && <ResultSpread report={report} query={{}} />}
      {report.failures.length > 0 && <Failures report={report} />}
      <BatchesOut report={report} />
      <TasksByRole report={report} />
      {tasks.total > 0 && <Charts report={report} />}
      {result !== null && (
        <Card title={report.request ? "Answer" : "Result"}>
          <Value value={result} />
        </Card>
      )}
    </>
  );
}
