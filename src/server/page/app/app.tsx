import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { type Address, parseAddress } from "./address.ts";
import type { ApprovalPage, ProjectInfo } from "./api/replies.ts";
import { get } from "./api/request.ts";
import { savedToken, tokenEvents } from "./api/token.ts";
import { useGet, useLoad } from "./hooks/use-load.ts";
import { useExternal } from "./hooks/use-external.ts";
import { ConnectionNotice } from "./parts/connection-notice.tsx";
import { Loaded, NotFound } from "./parts/states.tsx";
import { TopBar } from "./parts/top-bar.tsx";
import { APPROVALS_MS, ApprovalsView } from "./views/approvals/approvals.tsx";
import { FleetView } from "./views/fleet/fleet.tsx";
import { ReviewerView } from "./views/review/reviewer.tsx";
import { RunView } from "./views/run/run.tsx";
import { RunsView } from "./views/runs.tsx";
import { SignInView } from "./views/sign-in.tsx";
import { NewRunView } from "./views/start/new-run.tsx";
import { WorkflowsView } from "./views/workflows.tsx";

function viewAt({ segments, query }: Address, onDecided: () => void, project?: ProjectInfo): VNode {
  const [section = "runs", id, ...below] = segments;
  if (section === "runs" && id === undefined) return <RunsView query={query} />;
  if (section === "runs") return <RunView key={id} id={id!} address={{ segments: below, query }} />;
  if (section === "new") return <NewRunView project={project} />;
  if (section === "approvals") return <ApprovalsView query={query} onDecided={onDecided} />;
  if (section === "workflows") return <WorkflowsView name={id} query={query} />;
  if (section === "fleet") return <FleetView />;
  return <NotFound />;
}

function SignedIn(): VNode {
  const address = parseAddress(useExternal(window, "hashchange", () => location.hash));
  const project = useGet<ProjectInfo>("project");
  const mayApprove = project.value?.reviewOnly === false;
  const approvals = useLoad(
    String(mayApprove),
    async (signal) => (mayApprove ? get<ApprovalPage>("approvals/search?count=1", signal) : undefined),
    { everyMs: APPROVALS_MS },
  );
  const main = useRef<HTMLElement>(null);
  const focusMain = (): void => main.current!.focus({ preventScroll: true });

  // When the link that was followed is gone, the keyboard goes on from the top of the new view.
  const path = address.segments.join("/");
  const firstPath = useRef<string | undefined>(path);
  useEffect(() => {
    if (path === firstPath.current) return;
    firstPath.current = undefined;
    if (document.activeElement === document.body) focusMain();
    scrollTo(0, 0);
  }, [path]);

  return (
    <>
      <button class="skip" onClick={focusMain}>
        Skip to the content
      </button>
      <TopBar
        section={address.segments[0]}
        pendingApprovals={approvals.value?.total ?? 0}
        project={project.value}
      />
      <ConnectionNotice />
      <main class="stack" ref={main} tabIndex={-1}>
        <Loaded from={project}>
          {(info) =>
            info.reviewOnly ? <ReviewerView address={address} /> : viewAt(address, approvals.reload, info)
          }
        </Loaded>
      </main>
    </>
  );
}

export function App(): VNode {
  const token = useExternal(tokenEvents, "change", savedToken);
  return token === null ? <SignInView /> : <SignedIn key={token} />;
}
