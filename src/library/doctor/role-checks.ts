import type { Config } from "../../shared/config/resolve.ts";
import { type RunDemand, workersOf } from "../../shared/store/demand.ts";
import type { WorkerMember } from "../../shared/store/members.ts";
import { needsOf, queueNameOf } from "../../shared/store/queues.ts";
import { type Finding, ok, problem, type Verdict, warning } from "./finding.ts";

export interface Staffing {
  workers: WorkerMember[];
  runs: RunDemand[];
  embedded: boolean;
}

function checkRole(
  name: string,
  ownQueue: string | undefined,
  { workers, runs, embedded }: Staffing,
): Verdict {
  const start = `"taskyard worker --roles ${name}"`;
  const stranded = runs
    .flatMap(({ simulated, roles }) => (simulated ? [] : roles))
    .filter(
      ({ role, queue }) => role === name && queue !== undefined && workersOf(queue, workers).length === 0,
    )
    .reduce((sum, { backlog, active }) => sum + backlog + active, 0);
  if (stranded > 0)
    return problem(
      `Tasks wait (${stranded}), and no worker has their model and tools. Start one with ${start}.`,
    );
  if (ownQueue === undefined) return ok("Workers with another config serve it.");

  const serving = workersOf(ownQueue, workers).length;
  if (serving > 0) return ok(`Served by ${serving} ${serving === 1 ? "worker" : "workers"}.`);
  if (workers.some(({ queues }) => queues.includes(ownQueue)))
    return problem(
      "Its workers have withdrawn from its model. Correct their key or endpoint, and restart them.",
    );
  if (embedded) return ok("No worker is running. A command that runs a script brings its own.");
  return warning(`No worker serves it, so a run with --no-worker would wait. Start one with ${start}.`);
}

/** The config's roles, and any other that a run is waiting for. */
export function checkRoles(config: Config, staffing: Staffing): Finding[] {
  const wanted = staffing.runs.flatMap(({ simulated, roles }) =>
    roles.flatMap(({ role, queue, backlog }) => (!simulated && queue && backlog > 0 ? role : [])),
  );
  return [...new Set([...config.roles.keys(), ...wanted])].map((name) => {
    const pinned = config.roles.get(name)?.pinned;
    const verdict =
      pinned?.model === null
        ? problem("It has no model. Set `model` in the config, for the role or for all roles.")
        : checkRole(name, pinned && queueNameOf(needsOf(pinned, false)), staffing);
    return { subject: `role ${name}`, ...verdict };
  });
}
