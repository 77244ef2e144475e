import type { Config } from "../../shared/config/resolve.ts";
import { type RunDemand, workersOf } from "../../shared/store/fleet/demand.ts";
import { readWithdrawn } from "../../shared/store/fleet/withdrawals.ts";
import type { WorkerMember } from "../../shared/store/fleet/members.ts";
import { needsOf, queueNameOf } from "../../shared/store/fleet/queues.ts";
import type { Store } from "../../shared/store/store.ts";
import { type Finding, ok, problem, type CheckResult, warning } from "./finding.ts";

export interface RoleCoverage {
  store: Store;
  workers: WorkerMember[];
  runs: RunDemand[];
  embedded: boolean;
}

async function checkRole(
  name: string,
  localQueue: string | undefined,
  { store, workers, runs, embedded }: RoleCoverage,
): Promise<CheckResult> {
  const start = `"taskyard worker --roles ${name}"`;
  const stranded = runs
    .flatMap(({ simulated, roles }) => (simulated ? [] : roles))
    .filter(
      ({ role, queue }) => role === name && queue !== undefined && workersOf(queue, workers).length === 0,
    )
    .reduce((sum, { backlog, active }) => sum + backlog + active, 0);
  if (stranded > 0)
    return problem(
      `Tasks wait (${stranded}), and no worker has their model, tools, middleware and version. Start one with ${start}.`,
    );
  if (localQueue === undefined) return ok("Workers with another config serve it.");

  const serving = workersOf(localQueue, workers);
  const withdrawnIds = await readWithdrawn(store, localQueue);
  const withdrawn = serving.filter(({ id }) => withdrawnIds.includes(id));
  if (withdrawn.length > 0) {
    const names = withdrawn.map(({ pid, host }) => `process ${pid} on ${host}`).join(", ");
    return problem(
      `Its model last failed for ${names}. Run "taskyard doctor" there, correct the key or endpoint, and restart the worker.`,
    );
  }
  if (serving.length > 0)
    return ok(`Served by ${serving.length} ${serving.length === 1 ? "worker" : "workers"}.`);
  if (embedded) return ok("No worker is running. A command that runs a script brings its own.");
  return warning(`No worker serves it, so a run with --no-worker would wait. Start one with ${start}.`);
}

/** The config's roles, and any other that a run is waiting for. */
export function checkRoles(config: Config, coverage: RoleCoverage): Promise<Finding[]> {
  const wanted = coverage.runs.flatMap(({ simulated, roles }) =>
    roles.flatMap(({ role, queue, backlog }) => (!simulated && queue && backlog > 0 ? role : [])),
  );
  const findings = [...new Set([...config.roles.keys(), ...wanted])].map(async (name) => {
    const pinned = config.roles.get(name)?.pinned;
    const result =
      pinned?.model === null
        ? problem("It has no model. Set `model` in the config, for the role or for all roles.")
        : await checkRole(name, pinned && queueNameOf(needsOf(pinned, false)), coverage);
    return { subject: `role ${name}`, ...result };
  });
  return Promise.all(findings);
}
