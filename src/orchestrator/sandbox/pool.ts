import { createRequire } from "node:module";
import { UsageError } from "../../shared/errors.ts";
import { ChildHandle } from "./child-handle.ts";
import type { Sandbox, SandboxSettings } from "./protocol.ts";

/** A child costs as much memory as about 50 idle sandboxes, and all of its sandboxes replay if it dies. */
const SANDBOXES_PER_CHILD = 100;

/** Opens sandboxes in child processes, because an isolate that runs out of memory can take its process with it. */
export class SandboxPool {
  readonly #children = new Map<ChildHandle, { isShared: boolean }>();

  /** Starts a child now, so that the first sandbox doesn't wait for one. */
  warm(): void {
    this.#sharedChild();
  }

  /** `apart` gives the sandbox a child of its own. So does having no time limit, which could stall its neighbours for ever. */
  open(settings: SandboxSettings, options: { apart?: boolean } = {}): Sandbox {
    const isApart = options.apart === true || settings.executionTimeoutMs < 0;
    return (isApart ? this.#spawn(false) : this.#sharedChild()).open(settings);
  }

  async close(): Promise<void> {
    const children = [...this.#children.keys()];
    for (const child of children) child.kill();
    await Promise.all(children.map((child) => child.closed));
  }

  #sharedChild(): ChildHandle {
    return this.#withRoom()[0] ?? this.#spawn(true);
  }

  #withRoom(): ChildHandle[] {
    return [...this.#children]
      .filter(
        ([child, { isShared }]) => isShared && child.isAlive && child.sandboxCount < SANDBOXES_PER_CHILD,
      )
      .map(([child]) => child);
  }

  #spawn(isShared: boolean): ChildHandle {
    const child = new ChildHandle(findIsolatedVm(), () => {
      // One empty child stays for the next sandbox, unless it is still computing for the last one.
      if (child.isBusy || this.#withRoom()[0] !== child) child.kill();
    });
    this.#children.set(child, { isShared });
    void child.closed.then(() => this.#children.delete(child));
    return child;
  }
}

function findIsolatedVm(): string {
  try {
    return createRequire(import.meta.url).resolve("isolated-vm");
  } catch (cause) {
    throw new UsageError(
      "Scripts run in the isolated-vm package, which isn't installed. Install Taskyard again under Node 24 or later, with optional dependencies.",
      { cause },
    );
  }
}
