import type { Notes } from "../shared/agent/agent.ts";
import { Batcher } from "../shared/batcher.ts";
import { taskFailureOf } from "../shared/gateway/explain.ts";
import type { Answered, ModelCall } from "../shared/gateway/gateway.ts";
import { OutputLimit } from "../shared/gateway/output-limit.ts";
import type { Route } from "../shared/gateway/routes.ts";
import { getOrInsert } from "../shared/get-or-insert.ts";
import type { BatchedPost, BatchedRequest, Omissions } from "../shared/model/client.ts";
import {
  type BatchMode,
  goesLive,
  type Parking,
  parkTasks,
  readReplies,
  type StoredReply,
} from "../shared/store/runs/batches/parked-tasks.ts";
import type { AttemptOutcome } from "../shared/tasks/outcome.ts";
import type { RunClient } from "./run-client.ts";
import type { TaskAttempt } from "./task-attempt.ts";

const PARKED: AttemptOutcome = { type: "parked", approvalIds: [] };
const WHOLE: Omissions = { schema: false, cache: false };

type Batchers = ReturnType<typeof batchersOf>;
const batchers = new WeakMap<RunClient, Batchers>();

function batchersOf({ run, spec, worker }: RunClient) {
  return {
    reads: new Batcher((seqs: number[]) => readReplies(run, seqs)),
    parkings: new Batcher(async (tasks: Parking[]) => {
      await parkTasks(run, { uid: spec.uid, worker }, tasks);
      return tasks;
    }, 100),
  };
}

/**
 * One attempt at a task of a batch run. The task goes on from its last checkpoint, and its steps take the replies that
 * batches have given it, in order, in place of the network's. The first request that has none parks it.
 * The checkpoint says how many replies it has used up, so a task that parks needs no new one.
 */
export class BatchedTask {
  readonly #attempt: TaskAttempt;
  readonly #mode: BatchMode;
  readonly #replies: StoredReply[];
  #parking: Pick<Parking, "facts" | "body"> | undefined;

  /** `undefined` for a task that goes live. */
  static async open(attempt: TaskAttempt): Promise<BatchedTask | undefined> {
    const { client, task } = attempt;
    const { reads } = getOrInsert(batchers, client, () => batchersOf(client));
    const { mode, replies } = await reads.add(task.seq);
    const isLive = mode === "off" ? replies.length === 0 : mode === "on" && goesLive(task);
    return isLive ? undefined : new BatchedTask(attempt, mode, replies);
  }

  private constructor(attempt: TaskAttempt, mode: BatchMode, replies: StoredReply[]) {
    this.#attempt = attempt;
    this.#mode = mode;
    this.#replies = replies;
  }

  get wantsToPark(): boolean {
    return this.#parking !== undefined;
  }

  /** Takes the task off this worker. */
  async park(): Promise<void> {
    const { client, task } = this.#attempt;
    await batchers.get(client)!.parkings.add({ ...task, ...this.#parking!, turn: this.#replies.length });
  }

  /** Resolves to `undefined` if the request is to go live after all. */
  async send(route: Route, call: ModelCall, notes: Notes): Promise<Answered | AttemptOutcome | undefined> {
    const { request, headers, timeoutMs, caller, retries } = call;
    const limit = new OutputLimit(route.deployment);
    for (;;) {
      const prepared = route.client.prepare(request);
      const batch = new NextReplies(this.#replies, notes, this.#attempt, route.name);
      const result = await prepared.send({ signal: caller.signal, timeoutMs, headers, batch });
      if (batch.unanswered) {
        if (this.#mode === "off") return undefined;
        const { body, api, omitted } = batch.unanswered;
        const { chargesLimit: _, ...size } = limit.sizeOf(prepared);
        const facts = {
          ...size,
          role: this.#attempt.task.role,
          api,
          omitted: omitted.schema || omitted.cache ? omitted : undefined,
          bytes: Buffer.byteLength(body),
        };
        this.#parking = { facts, body };
        return PARKED;
      }
      // It failed before it could be sent, and going live says why.
      if (!batch.taken) return undefined;
      if (limit.wasInTheWay(batch.taken.outputLimit, result)) continue;

      const { reply, tokens } = result;
      if (reply?.message.toolCalls?.length && this.#mode === "stopping") {
        this.#parking = { facts: null, body: "" };
        return PARKED;
      }
      // Earlier replies are read again each time that the task wakes.
      if (batch.taken === this.#replies.at(-1)) {
        const { name: model, address } = route;
        caller.trace?.request({ model, address, request, result, usage: batch.taken.usage });
      }
      if (result.reply) return { ...result.reply, tokens };
      const { failure } = result;
      const mayRetry = "retry" in failure ? failure.retry : failure.scope === "quota";
      const outcome = retries.spend(taskFailureOf(result, route, call), mayRetry);
      if (outcome) return outcome;
    }
  }
}

/** Stands in for the network while one request is sent. */
class NextReplies implements BatchedPost {
  taken: StoredReply | undefined;
  unanswered: BatchedRequest | undefined;
  readonly #replies: StoredReply[];
  readonly #notes: Notes;
  readonly #attempt: TaskAttempt;
  readonly #model: string;

  constructor(replies: StoredReply[], notes: Notes, attempt: TaskAttempt, model: string) {
    this.#replies = replies;
    this.#notes = notes;
    this.#attempt = attempt;
    this.#model = model;
  }

  get #next(): StoredReply | undefined {
    return this.#replies[this.#notes.batchReplies ?? 0];
  }

  get omitted(): Omissions | undefined {
    return this.#next && (this.#next.omitted ?? WHOLE);
  }

  post(request: BatchedRequest): ReturnType<BatchedPost["post"]> {
    const reply = this.#next;
    if (!reply) {
      this.unanswered = request;
      return { kind: "aborted", detail: "it waits for a batch" };
    }
    this.taken = reply;
    this.#notes.batchReplies = (this.#notes.batchReplies ?? 0) + 1;
    this.#attempt.countRequest(this.#model, reply.usage);
    return { kind: "answered", status: reply.status, headers: {}, text: JSON.stringify(reply.body) };
  }
}
