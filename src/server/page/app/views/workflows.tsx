import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { cost, excerpt, number, plural } from "../../../../display/figures.ts";
import { backlogTickets, failedTickets } from "../../../../display/workflow-counts.ts";
import type { DeliveryReport, WorkflowStatus } from "../../../../index.ts";
import { type Query, runLink, withQuery } from "../address.ts";
import { post } from "../api/request.ts";
import { useGet } from "../hooks/use-load.ts";
import { Confirmed, Dialog } from "../parts/form.tsx";
import { Heading, Stat } from "../parts/layout.tsx";
import { Bar, When } from "../parts/marks.tsx";
import { CountedPager } from "../parts/pager.tsx";
import { Empty, Loaded, NotFound, Notice } from "../parts/states.tsx";

const REFRESH = { everyMs: 2000 };
const PAGE_TICKETS = 10;
const FAILURES: Record<DeliveryReport["status"], string> = {
  scriptFailed: "script failed",
  refused: "delivery refused",
  retrying: "will be tried again",
  pending: "waiting",
};
const RETRY_NOTE =
  "A stored result is written back for nothing. A ticket whose script failed runs again, and is paid for.";

interface WorkflowProps {
  status: WorkflowStatus;
  query: Query;
  onChange: () => void;
}

const pathOf = (name: string): string => `workflows/${encodeURIComponent(name)}`;

function Figures({ status }: { status: WorkflowStatus }): VNode {
  const { arrivals, backlog, delivered, spentTodayUsd, maxCostUsdPerDay: cap } = status;
  const skipped = arrivals.unchanged + arrivals.stale + arrivals.erased;
  return (
    <dl class="stats">
      <Stat label="Arrivals" value={number(arrivals.accepted)}>
        {skipped > 0 ? `and ${number(skipped)} with nothing new` : "since it began"}
      </Stat>
      <Stat label="Spent today" value={cost(spentTodayUsd)}>
        {cap !== null && (
          <Bar total={cap} parts={{ [spentTodayUsd < 0.9 * cap ? "good" : "warn"]: spentTodayUsd }} />
        )}
        {cap === null ? "with no daily cap" : `of ${cost(cap)} a day`}
      </Stat>
      <Stat label="Backlog" value={number(backlogTickets(status))}>
        {number(backlog.waiting)} waiting, {number(backlog.running)} running, {number(backlog.outbox)} to
        deliver
      </Stat>
      <Stat label="Delivered" value={number(delivered)}>
        <span class={failedTickets(status) > 0 ? "tinted bad" : undefined}>
          {failedTickets(status) > 0 ? number(failedTickets(status)) : "none"} failed
        </span>
      </Stat>
    </dl>
  );
}

function Failures({ status, query, onChange }: WorkflowProps): VNode {
  const path = pathOf(status.name);
  const offset = Number(query.cursor ?? 0);
  const total = failedTickets(status);
  const page = useGet<DeliveryReport[]>(
    withQuery(`${path}/deliveries`, { failed: "true", offset, count: PAGE_TICKETS }),
    REFRESH,
  );
  // The list changes by itself, so a retry names its ticket before it starts.
  const [chosen, setChosen] = useState<string>();
  const retry = (): Promise<void> =>
    post(`${path}/retry`, { keys: [chosen] })
      .then(page.reload)
      .then(onChange);
  return (
    <>
      <Loaded from={page}>
        {(tickets) => (
          <ul class="entries" aria-label="Failed tickets">
            {tickets.map(({ key, status: failure, runId, error, arrivedAt }) => (
              <li key={key}>
                <div class="line">
                  <a href={runLink(runId)}>
                    Ticket <bdi>{excerpt(key, 40)}</bdi>
                  </a>
                  <span class={`status ${failure === "retrying" ? "warn" : "bad"}`}>{FAILURES[failure]}</span>
                  <small>
                    arrived <When atMs={arrivedAt} />
                  </small>
                </div>
                <p class="text">{excerpt(error?.message ?? "", 300)}</p>
                <button onClick={() => setChosen(key)}>Retry</button>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <CountedPager link={`#/${path}`} query={query} step={PAGE_TICKETS} total={total}>
        {plural(total, "failed ticket")}
      </CountedPager>
      {chosen !== undefined && (
        <Dialog
          title={`Retry ticket ${excerpt(chosen, 40)}`}
          verb="Retry ticket"
          submit={retry}
          onClose={() => setChosen(undefined)}
        >
          <p>{RETRY_NOTE}</p>
        </Dialog>
      )}
    </>
  );
}

function Workflow(props: WorkflowProps): VNode {
  const { status, onChange } = props;
  const { name, paused, lastPoll } = status;
  const order = (verb: string) => (): Promise<void> => post(`${pathOf(name)}/${verb}`).then(onChange);
  return (
    <section class="card workflow" aria-label={name}>
      <header>
        <div class="line">
          <h2>{name}</h2>
          {paused && <span class="status warn">paused: {paused.reason}</span>}
          {lastPoll && (
            <small>
              polled <When atMs={lastPoll.at} />
            </small>
          )}
        </div>
        <div class="line">
          <a href={withQuery("#/", { workflow: name })}>Its runs</a>
          {paused?.reason === "failures" && (
            <Confirmed
              button="Resume"
              icon="play"
              title={`Resume ${name}`}
              verb="Resume workflow"
              submit={order("resume")}
            >
              <p>It goes on with the tickets that wait, and won't pause again for the same error.</p>
            </Confirmed>
          )}
          {failedTickets(status) > 0 && (
            <Confirmed
              button="Retry all"
              icon="retry"
              title={`Retry the failures of ${name}`}
              verb="Retry tickets"
              submit={order("retry")}
            >
              <p>
                This takes every ticket that has failed, now {number(failedTickets(status))}. {RETRY_NOTE}
              </p>
            </Confirmed>
          )}
        </div>
      </header>
      {paused && <Notice>{paused.problem ?? paused.message}</Notice>}
      {lastPoll?.error && <Notice>The last poll failed: {lastPoll.error}</Notice>}
      <Figures status={status} />
      {failedTickets(status) > 0 && <Failures {...props} />}
    </section>
  );
}

/** All of them, or the one that is named. */
export function WorkflowsView({ name, query }: { name?: string; query: Query }): VNode {
  const loading = useGet<WorkflowStatus[]>("workflows", REFRESH);
  const view = (all: WorkflowStatus[]): VNode | VNode[] => {
    const shown = all.filter((status) => name === undefined || status.name === name);
    if (shown.length > 0)
      return shown.map((status) => (
        <Workflow key={status.name} status={status} query={query} onChange={loading.reload} />
      ));
    return name === undefined ? <Empty icon="tray" title="The config has no workflows" /> : <NotFound />;
  };
  return (
    <>
      <Heading
        title={name ?? "Workflows"}
        trail={name === undefined ? undefined : [["Workflows", "#/workflows"]]}
      />
      <Loaded from={loading}>{view}</Loaded>
    </>
  );
}
