import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { number } from "../../../../display/figures.ts";
import type { Approval } from "../../../../index.ts";
import { runLink } from "../address.ts";
import { post } from "../api/request.ts";
import { useAction } from "../hooks/use-action.ts";
import type { Loading } from "../hooks/use-load.ts";
import { PAGE_ITEMS } from "../hooks/use-search.ts";
import { Dialog, Field, textOf } from "../parts/form.tsx";
import { Icon } from "../parts/icon.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { When } from "../parts/marks.tsx";
import { Empty, Loaded, Problem } from "../parts/states.tsx";
import { Value } from "../parts/text.tsx";
import { taskLink } from "./run/task.tsx";

function editedArgs(form: FormData): unknown {
  try {
    return JSON.parse(textOf(form, "args") ?? "");
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${(error as Error).message}`);
  }
}

function HeldCall({ approval, onDecided }: { approval: Approval; onDecided: () => void }): VNode {
  const { id, runId, taskId, subagentType, tool, args, description, allowedDecisions, createdAt } = approval;
  const [dialog, setDialog] = useState<"edit" | "reject">();
  const { busy, error, perform } = useAction();
  const decide = (verb: string, body?: object): Promise<void> =>
    post(`approvals/${encodeURIComponent(id)}/${verb}`, body).then(onDecided);
  // The next call moves up under the pointer, and the second half of a double click must not approve it.
  const approve = ({ detail: clicks }: MouseEvent): void => {
    if (clicks <= 1) perform(() => decide("approve"));
  };
  const close = (): void => setDialog(undefined);
  return (
    <Card title={`${subagentType} asks to call ${tool}`} aside={<When atMs={createdAt} />}>
      {description && <p class="text muted">{description}</p>}
      <Value value={args} />
      <Problem error={error} />
      <footer>
        <span class="muted">
          Run <a href={runLink(runId)}>{runId}</a>
          {taskId && (
            <>
              {" · "}
              <a href={taskLink(runId, taskId)}>See the task</a>
            </>
          )}
        </span>
        <div class="line">
          {allowedDecisions.includes("reject") && <button onClick={() => setDialog("reject")}>Reject</button>}
          {allowedDecisions.includes("edit") && <button onClick={() => setDialog("edit")}>Edit</button>}
          {allowedDecisions.includes("approve") && (
            <button class="primary" aria-busy={busy} onClick={approve}>
              <Icon name="check" /> Approve
            </button>
          )}
        </div>
      </footer>
      {dialog === "edit" && (
        <Dialog
          title={`Edit the call of ${tool}`}
          verb="Approve as edited"
          onClose={close}
          submit={async (form) => decide("approve", { args: editedArgs(form) })}
        >
          <Field label="Arguments, as JSON">
            <textarea
              name="args"
              class="mono"
              rows={10}
              spellcheck={false}
              defaultValue={JSON.stringify(args, undefined, 2)}
            />
          </Field>
        </Dialog>
      )}
      {dialog === "reject" && (
        <Dialog
          title={`Reject the call of ${tool}`}
          verb="Reject call"
          dangerous
          onClose={close}
          submit={(form) => decide("reject", { message: textOf(form, "message") })}
        >
          <Field label="Reason" hint="The model reads this and goes on without the call. Optional.">
            <textarea name="message" rows={3} />
          </Field>
        </Dialog>
      )}
    </Card>
  );
}

export function ApprovalsView({ approvals }: { approvals: Loading<Approval[]> }): VNode {
  return (
    <div class="narrow stack">
      <Heading title="Approvals" about="Tool calls that wait for a decision, oldest first." />
      <Loaded from={approvals}>
        {(pending) => (
          <>
            {pending.slice(0, PAGE_ITEMS).map((approval) => (
              <HeldCall key={approval.id} approval={approval} onDecided={approvals.reload} />
            ))}
            {pending.length > PAGE_ITEMS && (
              <p class="muted">More appear as you decide these {number(PAGE_ITEMS)}.</p>
            )}
            {pending.length === 0 && (
              <div class="card">
                <Empty icon="check" title="Nothing is waiting">
                  <p>
                    A call appears here when a role uses a tool that is listed in <code>interruptOn</code>.
                  </p>
                </Empty>
              </div>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
