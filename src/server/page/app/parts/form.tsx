import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Budget } from "../../../../index.ts";
import { useAction } from "../hooks/use-action.ts";
import { Problem } from "./states.tsx";

export function onSubmit(handle: (form: FormData) => void): (event: SubmitEvent) => void {
  return (event) => {
    event.preventDefault();
    handle(new FormData(event.target as HTMLFormElement));
  };
}

/** `undefined` for a field that is empty or absent. */
export function textOf(form: FormData, name: string): string | undefined {
  return (form.get(name) as string | null) || undefined;
}

export function numberOf(form: FormData, name: string): number | undefined {
  const text = textOf(form, name);
  return text === undefined ? undefined : Number(text);
}

export function Field(props: { label: string; hint?: string; children: ComponentChildren }): VNode {
  return (
    <label class="field">
      <span>{props.label}</span>
      {props.children}
      {props.hint && <small>{props.hint}</small>}
    </label>
  );
}

export function BudgetFields({ budget = {} }: { budget?: Budget }): VNode {
  return (
    <>
      <Field label="Most tasks">
        <input
          name="maxTasks"
          type="number"
          min="1"
          defaultValue={budget.maxTasks}
          placeholder="As configured"
        />
      </Field>
      <Field label="Most cost, USD">
        <input
          name="maxCostUsd"
          type="number"
          min="0"
          step="any"
          defaultValue={budget.maxCostUsd}
          placeholder="As configured"
        />
      </Field>
    </>
  );
}

export function budgetOf(form: FormData): Budget {
  return { maxTasks: numberOf(form, "maxTasks"), maxCostUsd: numberOf(form, "maxCostUsd") };
}

interface DialogProps {
  title: string;
  /** The text of the button that submits. */
  verb: string;
  dangerous?: boolean;
  submit: (form: FormData) => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** A form in a modal dialog, which closes when `submit` succeeds and shows its error otherwise. */
export function Dialog({ title, verb, dangerous, submit, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { busy, error, perform } = useAction();
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => dialog.current!.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby={titleId}>
      <form class="stack" onSubmit={onSubmit((form) => perform(() => submit(form).then(close)))}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Problem error={error} />
        <div class="line end">
          <button type="button" onClick={close}>
            Go back
          </button>
          <button class={dangerous ? "danger" : "primary"} aria-busy={busy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
