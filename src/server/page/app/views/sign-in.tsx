import type { VNode } from "preact";
import { ApiError, request } from "../api/request.ts";
import { saveToken } from "../api/token.ts";
import { useAction } from "../hooks/use-action.ts";
import { Field, onSubmit, textOf } from "../parts/form.tsx";
import { Heading } from "../parts/layout.tsx";
import { Problem } from "../parts/states.tsx";
import { Brand } from "../parts/top-bar.tsx";

async function signIn(token: string): Promise<void> {
  await request("project", {}, token).catch((error: unknown) => {
    const unanswered = error instanceof ApiError && error.status !== 401;
    throw unanswered ? error : new Error("That is not this server's token.");
  });
  saveToken(token);
}

export function SignInView(): VNode {
  const { busy, error, perform } = useAction();
  return (
    <main class="sign-in stack">
      <Brand />
      <form
        class="card stack"
        onSubmit={onSubmit((form) => perform(() => signIn(textOf(form, "token")!.trim())))}
      >
        <Heading
          title="Sign in"
          about={
            <>
              Open the link that <code>taskyard serve</code> printed, or enter the server's{" "}
              <code>TASKYARD_TOKEN</code>.
            </>
          }
        />
        <Field label="Token">
          <input name="token" type="password" autocomplete="current-password" required autofocus />
        </Field>
        <Problem error={error} />
        <button class="primary" aria-busy={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
