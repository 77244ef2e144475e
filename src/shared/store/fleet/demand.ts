import type { PauseReason } from "../../tasks/outcome.ts";
import { type Counts, decodeCounts, noCounts } from "../runs/counts.ts";
import type { WorkerMember } from "./members.ts";
import { needsOf, queueNameOf } from "./queues.ts";
import { listUnfinishedRunIds } from "../runs/run-index.ts";
import { RunKeys } from "../runs/run-keys.ts";
import { FORMAT, type RunSpec } from "../runs/run-spec.ts";
import { isActive, type RunStatus } from "../runs/run-state.ts";
import type { Store } from "../store.ts";

/** Stands for the role of rows whose script hasn't asked for a task yet. */
const UNKNOWN_ROLE = "";

const PAGE_RUNS = 200;

export interface RoleDemand {
  role: string;
  queue?: string;
  /** Queued, undispatched, or a row that isn't released yet. */
  backlog: number;
  active: number;
  /** Tool calls that wait for a decision. */
  undecided: number;
}

/** The work that an unfinished run has for the fleet. For a paused run, only its pending approvals count. */
export interface RunDemand {
  id: string;
  status: RunStatus;
  reason: PauseReason | null;
  simulated: boolean;
  /** Those of all its roles, also of one that has had no task yet. */
  queues: string[];
  roles: RoleDemand[];
}

/** The little that is needed of a spec, which can be large. */
interface Outline {
  simulated: boolean;
  rows: number;
  queues: Map<string, string>;
}

function outlineOf({ simulated, input, roles }: RunSpec): Outline {
  const queues = new Map(roles.map((role) => [role.name, queueNameOf(needsOf(role, simulated))]));
  return { simulated, rows: input?.rows ?? 0, queues };
}

/** Each unreleased row stands for one task, shared evenly among the roles that rows go to first. */
export function encodeUnreleased(feeds: Iterable<{ rows: number; roles: string[] }>): string {
  const byRole = new Map<string, number>();
  for (const { rows, roles } of feeds) {
    const sharers = roles.length > 0 ? roles : [UNKNOWN_ROLE];
    for (const [index, role] of sharers.entries())
      byRole.set(role, (byRole.get(role) ?? 0) + Math.floor((rows + index) / sharers.length));
  }
  return JSON.stringify([...byRole]);
}

function roleDemands({ rows, queues }: Outline, counts: Counts, stored: string | null): RoleDemand[] {
  const unreleased = new Map(stored ? (JSON.parse(stored) as [string, number][]) : [[UNKNOWN_ROLE, rows]]);
  return [...new Set([...counts.roles.keys(), ...unreleased.keys()])].map((role) => {
    const { issued, succeeded, failed, cancelled, running, held, batched, undecided } =
      counts.roles.get(role) ?? noCounts();
    const backlog =
      issued - succeeded - failed - cancelled - running - held - batched + (unreleased.get(role) ?? 0);
    return { role, queue: queues.get(role), backlog, active: running, undecided };
  });
}

/** The workers that have the queue's role, model and tools. */
export function workersOf(queue: string, workers: WorkerMember[]): WorkerMember[] {
  return workers.filter(({ queues }) => queues.includes(queue));
}

/** Reads only the unfinished runs, so its cost doesn't grow with the stored ones. */
export class DemandReader {
  readonly #store: Store;
  /** By the run's uid. */
  #outlines = new Map<string, Outline>();

  constructor(store: Store) {
    this.#store = store;
  }

  async read(): Promise<RunDemand[]> {
    const ids = await listUnfinishedRunIds(this.#store);
    const outlines = new Map<string, Outline>();
    const demands: (RunDemand | undefined)[] = [];
    for (let start = 0; start < ids.length; start += PAGE_RUNS) {
      const page = ids.slice(start, start + PAGE_RUNS).map((id) => new RunKeys(this.#store, id));
      demands.push(...(await Promise.all(page.map((run) => this.#readRun(run, outlines)))));
    }
    this.#outlines = outlines;
    return demands.filter((demand) => demand !== undefined);
  }

  async #readRun(run: RunKeys, outlines: Map<string, Outline>): Promise<RunDemand | undefined> {
    const fields = ["format", "uid", "status", "reason", "unreleased"];
    const [format, uid, status = null, reason, unreleased = null] = await run.redis.hmget(
      run.key("state"),
      ...fields,
    );
    const paused = status === "paused";
    if (!uid || Number(format) > FORMAT || !(paused || isActive(status))) return undefined;

    const outline = this.#outlines.get(uid) ?? (await this.#readOutline(run));
    if (!outline) return undefined;
    outlines.set(uid, outline);
    const counts = decodeCounts(Object.entries(await run.redis.hgetall(run.key("counts"))));
    const roles = roleDemands(outline, counts, unreleased);
    return {
      id: run.id,
      status: status as RunStatus,
      reason: paused ? (reason as PauseReason) : null,
      simulated: outline.simulated,
      queues: [...outline.queues.values()],
      roles: paused ? roles.map((role) => ({ ...role, backlog: 0, active: 0 })) : roles,
    };
  }

  async #readOutline(run: RunKeys): Promise<Outline | undefined> {
    const spec = await run.redis.hget(run.key("state"), "spec");
    return spec ? outlineOf(JSON.parse(spec) as RunSpec) : undefined;
  }
}
