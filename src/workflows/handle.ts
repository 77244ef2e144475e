import { z } from "zod";
import { checked } from "../shared/config/check.ts";
import { type ArrivalCounts, arrivalOf, countArrivals } from "./arrival.ts";
import type { WorkflowContext } from "./context.ts";
import { dryRun, type DryRunReport } from "./dry-run.ts";
import { WorkflowNotFoundError } from "./errors.ts";
import type { StopSignals } from "./owner.ts";
import { type DeliveryReport, listDeliveries, readWorkflowStatus, type WorkflowStatus } from "./status.ts";
import { endFailurePause, readWorkflowState } from "./store/state.ts";
import { retryTickets } from "./store/tickets.ts";
import { sync, type SyncOptions, type SyncReport } from "./sync.ts";
import { rowsOfWebhook, type WebhookRequest } from "./webhook.ts";

const OPTIONS = "The options";
const MOST_DRY_TICKETS = 10_000;

const signal = z.instanceof(AbortSignal).optional();
const keysSchema = z.array(z.union([z.string(), z.number()], "expected a ticket's key").transform(String));
const syncSchema = z.strictObject({ onEstimate: z.function().optional(), signal });
const dryRunSchema = z.strictObject({ limit: z.int().positive().max(MOST_DRY_TICKETS).default(100), signal });
const pageSchema = z.strictObject({
  failed: z.boolean().default(false),
  offset: z.int().nonnegative().default(0),
  count: z.int().positive().default(100),
});

/** A handle on one of the config's workflows, whichever process runs it. */
export class WorkflowHandle {
  readonly name: string;
  readonly #context: WorkflowContext;
  readonly #closing: StopSignals;
  readonly #track: <T>(work: Promise<T>) => Promise<T>;

  /** @internal `track` makes the library's `close` wait for the work. */
  constructor(context: WorkflowContext, closing: StopSignals, track: <T>(work: Promise<T>) => Promise<T>) {
    this.name = context.name;
    this.#context = context;
    this.#closing = closing;
    this.#track = track;
  }

  status(): Promise<WorkflowStatus> {
    return this.#use(async (context) => (await readWorkflowStatus(context))[0]);
  }

  /** Stores rows as tickets, or none of them if one is bad. A server or the next sync runs them. */
  add(rows: Iterable<object>): Promise<ArrivalCounts> {
    return this.#use(() => this.#store([...rows]));
  }

  /** The same for a webhook's request, once its signature is checked. `POST /hooks/NAME` calls this. */
  receive(request: WebhookRequest): Promise<ArrivalCounts> {
    return this.#use(async ({ settings: { webhook } }) => {
      if (!webhook) throw new WorkflowNotFoundError(`The workflow "${this.name}" has no webhook.`);
      return this.#store(await rowsOfWebhook(webhook, request));
    });
  }

  /** Polls, runs and delivers once. */
  sync(options: SyncOptions = {}): Promise<SyncReport> {
    return this.#use((context) => {
      checked(syncSchema, options, OPTIONS);
      return this.#track(sync(context, options, this.#closing));
    });
  }

  /** Runs up to `limit` (100) of the tickets that a sync would, with the real model, and says what it would write. */
  dryRun(options: { limit?: number; signal?: AbortSignal } = {}): Promise<DryRunReport> {
    return this.#use((context) => {
      const { limit, signal } = checked(dryRunSchema, options, OPTIONS);
      return this.#track(
        dryRun(context, limit, AbortSignal.any([this.#closing.stop, ...(signal ? [signal] : [])])),
      );
    });
  }

  /** Results that wait to be written back, and tickets that have failed. Default: the first 100. */
  deliveries(page: { failed?: boolean; offset?: number; count?: number } = {}): Promise<DeliveryReport[]> {
    return this.#use((context) => listDeliveries(context, checked(pageSchema, page, OPTIONS)));
  }

  /** Queues failed deliveries and scripts again, and returns how many. Without `keys` that is all, and ends a pause for failures. */
  retry(keys?: (string | number)[]): Promise<number> {
    return this.#use(async (context) => {
      const retried = await retryTickets(context.keys, checked(keysSchema.optional(), keys, "The keys"));
      if (!keys) await endFailurePause(context.keys);
      return retried;
    });
  }

  /** Ends a pause for failures, which won't recur for the same errors. False if there was none. */
  resume(): Promise<boolean> {
    return this.#use(async ({ keys }) => {
      const { failurePause } = await readWorkflowState(keys);
      if (failurePause) await endFailurePause(keys, failurePause.excused ?? []);
      return failurePause !== undefined;
    });
  }

  async #store(rows: unknown[]): Promise<ArrivalCounts> {
    const { settings, arrivals } = this.#context;
    const tickets = rows.filter((row) => row != null).map((row) => arrivalOf(row, settings));
    return countArrivals(await Promise.all(tickets.map((ticket) => arrivals.add(ticket))));
  }

  #use<T>(work: (context: WorkflowContext) => Promise<T>): Promise<T> {
    return this.#context.host.use(() => work(this.#context));
  }
}
