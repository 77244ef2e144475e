import { Queue, type QueueOptions } from "bullmq";
import { addStandardJob } from "bullmq/dist/esm/scripts/addStandardJob-9.js";
import { Batcher } from "../../batcher.ts";
import { chunksOf } from "../../chunks.ts";
import type { PinnedRole } from "../../config/roles.ts";
import { digest } from "../../tasks/fingerprint.ts";
import { luaScript } from "../../redis/lua-script.ts";
import type { TaskRef } from "../runs/tasks/open-tasks.ts";
import type { RunSpec } from "../runs/run-spec.ts";
import type { Store } from "../store.ts";

/** BullMQ sends a command for each job, which costs more than adding it does. So its script runs in a loop of ours. */
const ADD_JOBS_SCRIPT = {
  ...luaScript(import.meta, "add-jobs"),
  prelude: `local function addStandardJob(ARGV, redis)\n${addStandardJob.content}\nend\n`,
};
const ADD_JOBS_KEYS = ["wait", "paused", "meta", "id", "completed", "delayed", "active", "events", "marker"];
/** Redis does nothing else while a script runs. */
const JOBS_PER_CALL = 250;
const PURGE_JOBS_SCRIPT = luaScript(import.meta, "purge-jobs");
const DROP_QUEUE_SCRIPT = luaScript(import.meta, "drop-queue");

/** What a worker must have to take a queue's jobs. A role has one queue for as long as these stay the same. */
export interface QueueNeeds {
  role: string;
  simulated: boolean;
  /** The key of the model's endpoint, or the name of a model that sends its own requests. */
  model: string | null;
  /** Each model at an endpoint has its own outages and quota, which must not hold up the others. */
  modelName?: string;
  tools: string[];
  /** A run that was created in format 1 has none, and any worker with its model and tools serves it. */
  routing?: string;
}

export interface JobRef extends Omit<TaskRef, "role"> {
  runId: string;
}

const KNOWN_QUEUES = "queues";
/** A queue may be removed just as a new run takes it up, so a run that adds jobs announces its queues again. */
const ANNOUNCE_MS = 3000;

/** Nothing reads BullMQ's events, so it keeps few. */
const KEPT_EVENTS = 10;

export function needsOf({ name, model, tools, routing }: PinnedRole, simulated: boolean): QueueNeeds {
  if (simulated) return { role: name, simulated, model: null, tools: [] };
  const modelNeeded = model && (model.kind === "gateway" ? model.endpoint : `own:${model.name}`);
  const modelName = routing && model?.name;
  return { role: name, simulated, model: modelNeeded, modelName, tools: tools.toSorted(), routing };
}

export function queueNameOf(needs: QueueNeeds): string {
  return `${needs.role}.${needs.simulated ? "simulated" : digest(needs).slice(0, 8)}`;
}

/** Nothing for a simulated queue. */
export function roleOfQueue(queueName: string): string | undefined {
  return /^(.+)\.[\w-]{8}$/.exec(queueName)?.[1];
}

/** Each queue is a hash tag of its own, so that a Cluster spreads them. */
export function tagged(queueName: string): string {
  return `{${queueName}}`;
}

function jobIdStart(runId: string): string {
  return `${encodeURIComponent(runId)}~`;
}

function jobIdOf(runId: string, { seq, fingerprint }: TaskRef): string {
  return `${jobIdStart(runId)}${seq}~${fingerprint}`;
}

export function parseJobId(jobId: string): JobRef {
  const [runId, seq, fingerprint] = jobId.split("~") as [string, string, string];
  return { runId: decodeURIComponent(runId), seq: Number(seq), fingerprint };
}

/** The BullMQ queues. A job only points at an open task: its id is all that it carries. */
export class Queues {
  readonly #store: Store;
  readonly #queues = new Map<string, Queue>();
  readonly #names = new WeakMap<PinnedRole, string>();
  readonly #announcedAt = new WeakMap<RunSpec, number>();
  /** A purge reads whole queues, so runs that are deleted together share one. */
  readonly #purges = new Batcher(async (runs: { runId: string; spec: RunSpec }[]) => {
    const queues = new Set(
      runs.flatMap(({ spec }) => spec.roles.map(({ name }) => this.#queueOf(spec, name))),
    );
    const idStarts = runs.map(({ runId }) => jobIdStart(runId));
    await Promise.all(
      queues.values().map((queue) => this.#store.script(PURGE_JOBS_SCRIPT, [queue.toKey("")], idStarts)),
    );
    return runs;
  });

  constructor(store: Store) {
    this.#store = store;
  }

  get options(): Pick<QueueOptions, "connection" | "prefix"> {
    return { connection: this.#store.redis, prefix: this.#store.key("queue") };
  }

  queue(name: string): Queue {
    let queue = this.#queues.get(name);
    if (!queue) {
      queue = new Queue(tagged(name), { ...this.options, streams: { events: { maxLen: KEPT_EVENTS } } });
      this.#queues.set(
        name,
        queue.on("error", () => {}),
      );
    }
    return queue;
  }

  /** Lets workers find a run's queues, also those that differ from their own config's. */
  async announce(spec: RunSpec): Promise<void> {
    const { roles, simulated } = spec;
    this.#announcedAt.set(spec, performance.now());
    const known = roles
      .map((role) => needsOf(role, simulated))
      .flatMap((needs) => [queueNameOf(needs), JSON.stringify(needs)]);
    await this.#store.write(() => this.#store.redis.hset(this.#store.key(KNOWN_QUEUES), ...known));
  }

  async known(): Promise<QueueNeeds[]> {
    const known = await this.#store.redis.hvals(this.#store.key(KNOWN_QUEUES));
    return known.map((needs) => JSON.parse(needs) as QueueNeeds);
  }

  /** Removes a queue, unless it still has a job. Workers then stop watching it. */
  async drop(name: string): Promise<void> {
    const prefix = `${this.options.prefix}:${tagged(name)}:`;
    if (!(await this.#store.script<number>(DROP_QUEUE_SCRIPT, [prefix], []))) return;
    await this.#store.write(() => this.#store.redis.hdel(this.#store.key(KNOWN_QUEUES), name));
  }

  /** Adding a job that is already there changes nothing. */
  async add(
    runId: string,
    spec: RunSpec,
    tasks: TaskRef[],
    atFront: (task: TaskRef) => boolean,
  ): Promise<void> {
    const adding: Promise<unknown>[] = [];
    for (const [role, ofRole] of Map.groupBy(tasks, (task) => task.role)) {
      const queue = this.#queueOf(spec, role);
      const keys = ADD_JOBS_KEYS.map((part) => queue.toKey(part));
      for (const some of chunksOf(ofRole, JOBS_PER_CALL)) {
        const ends = some.map((task) => (atFront(task) ? "f" : "b")).join("");
        const values = [queue.toKey(""), role, Date.now(), ends, ...some.map((task) => jobIdOf(runId, task))];
        adding.push(this.#store.script(ADD_JOBS_SCRIPT, keys, values));
      }
    }
    const isDue = performance.now() - (this.#announcedAt.get(spec) ?? -Infinity) > ANNOUNCE_MS;
    await Promise.all([...adding, isDue && this.announce(spec)]);
  }

  async remove(runId: string, spec: RunSpec, tasks: TaskRef[]): Promise<void> {
    await Promise.all(tasks.map((task) => this.#queueOf(spec, task.role).remove(jobIdOf(runId, task))));
  }

  /** Leaves no trace of the run, not even the jobs of a worker that died. */
  async purge(runId: string, spec: RunSpec): Promise<void> {
    await this.#purges.add({ runId, spec });
  }

  #queueOf({ roles, simulated }: RunSpec, roleName: string): Queue {
    const role = roles.find(({ name }) => name === roleName)!;
    if (!this.#names.has(role)) this.#names.set(role, queueNameOf(needsOf(role, simulated)));
    return this.queue(this.#names.get(role)!);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
  }
}
