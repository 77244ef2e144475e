import { hash } from "node:crypto";
import { type Attributes, SpanKind } from "@opentelemetry/api";
import type { TaskOutcome } from "../tasks/outcome.ts";
import { contentOf } from "./content.ts";
import { errorTypeOf, requestAttributes } from "./conventions.ts";
import type { EndedSpan, RootIds, SpanSender } from "./span-sender.ts";
import type { TaskTrace, TracedRequest, TracedTask, TraceTimes } from "./tracing.ts";

const timeOf = (performanceNow: number): number =>
  Date.now() - Math.floor(performance.now() - performanceNow);

/**
 * The ids of a task's root span come from the task's name, so every worker that takes it adds to the same trace, and a
 * job carries nothing. Spans are made only where work is really done, which replay never reaches.
 */
export class AttemptTrace implements TaskTrace {
  readonly #sender: SpanSender;
  readonly #task: TracedTask;
  readonly #withContent: boolean;
  readonly #root: RootIds;
  readonly #common: Attributes;
  readonly #claimedAt = Date.now();
  readonly #firstQueuedAt: number;
  #hasSpans = false;
  #provider: Attributes[string];

  constructor(sender: SpanSender, task: TracedTask, withContent: boolean) {
    this.#sender = sender;
    this.#task = task;
    this.#withContent = withContent;
    // The job's time is by another machine's clock.
    this.#firstQueuedAt = Math.min(task.earlier?.[0] ?? task.queuedAt, this.#claimedAt);
    const digest = hash("sha256", `${task.runUid} ${task.seq}`);
    this.#root = { traceId: digest.slice(0, 32), spanId: digest.slice(32, 48) };
    this.#common = { "taskyard.run": task.runId, "taskyard.task": task.seq };
  }

  times(): TraceTimes {
    return [this.#firstQueuedAt, Date.now()];
  }

  request(traced: TracedRequest): void {
    const { model, request, result, sentAt } = traced;
    const attributes = requestAttributes(traced);
    this.#provider = attributes["gen_ai.provider.name"];
    const startTime = sentAt === undefined ? Date.now() : timeOf(sentAt);
    this.#child(
      { name: `chat ${model}`, kind: SpanKind.CLIENT, startTime, attributes, errorType: errorTypeOf(result) },
      this.#withContent && request ? () => contentOf(request, result, this.#task.isRedacted) : undefined,
    );
  }

  toolCall({ name, id, startedAt, failed }: Parameters<TaskTrace["toolCall"]>[0]): void {
    this.#child({
      name: `execute_tool ${name}`,
      kind: SpanKind.INTERNAL,
      startTime: timeOf(startedAt),
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": id,
      },
      errorType: failed ? "tool_error" : undefined,
    });
  }

  /** The root has no usage, which a backend would add to that of the requests. */
  close(outcome: TaskOutcome): void {
    const { role, row, simulated } = this.#task;
    this.#sendWait();
    this.#sender.sendRoot(this.#root, {
      name: `invoke_agent ${role}`,
      kind: SpanKind.INTERNAL,
      startTime: this.#firstQueuedAt,
      attributes: {
        ...this.#common,
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": role,
        "gen_ai.provider.name": this.#provider,
        "taskyard.row": row === undefined ? undefined : row + 1,
        "taskyard.simulated": simulated || undefined,
      },
      errorType: outcome.ok ? undefined : outcome.code,
    });
  }

  #child(span: EndedSpan, more?: () => Attributes): void {
    this.#sendWait();
    Object.assign(span.attributes, this.#common);
    this.#sender.sendChild(this.#root, span, more);
  }

  /** Not before the attempt has done something, since a task may be handed back many times in an outage. */
  #sendWait(): void {
    if (this.#hasSpans) return;
    this.#hasSpans = true;
    const { role, queuedAt, earlier } = this.#task;
    // A job keeps its time when it is taken from a worker that died, though it didn't wait while that one worked.
    const waitedFrom = Math.max(queuedAt, earlier?.[1] ?? 0);
    this.#child({
      name: `wait ${role}`,
      kind: SpanKind.INTERNAL,
      startTime: Math.min(waitedFrom, this.#claimedAt),
      endTime: this.#claimedAt,
      attributes: {},
    });
  }
}
