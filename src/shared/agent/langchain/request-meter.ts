import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import { account } from "../../gateway/exchange.ts";
import { billingPause, noAnswerMessage, safeDetail, settingPause } from "../../gateway/explain.ts";
import { priceOf } from "../../gateway/prices.ts";
import type { CostReservation, PricedRequest } from "../../gateway/task-budget.ts";
import type { Result } from "../../model/client.ts";
import { errorCodeOf } from "../../model/failure.ts";
import { secretsOf } from "../../model/langchain/chat-models.ts";
import { GATEWAY_TAG } from "../../model/langchain/messages.ts";
import { resultOfThrown, usageOf } from "../../model/langchain/results.ts";
import { undelivered } from "../../model/undelivered.ts";
import type { RedactRules } from "../../redaction/rules.ts";
import { failed, isOutcome, REQUEUE, type TaskFailure } from "../../tasks/outcome.ts";
import type { AgentScope } from "./scope.ts";

interface InFlight extends PricedRequest {
  sentAt: number;
  deadline: NodeJS.Timeout;
  reservation?: CostReservation;
}

const failures = new WeakMap<object, TaskFailure>();

/** The failure behind an error, if a request that a meter saw threw it. */
export function meteredFailure(error: unknown): TaskFailure | undefined {
  return error instanceof Error ? (failures.get(error) ?? meteredFailure(error.cause)) : undefined;
}

/**
 * Holds within the cap, times and counts the requests that users' code sends by itself, to models of its own. The
 * gateway can't send those, so it sees them through LangChain's callbacks.
 */
export class RequestMeter extends BaseCallbackHandler {
  name = "taskyard-request-meter";
  override awaitHandlers = true;
  protected readonly scope: AgentScope;
  /** The name in `allowUnredacted` that lets these requests go. */
  protected readonly allowedAs: RedactRules["allowed"][number] = "ownModels";
  readonly #inFlight = new Map<string, InFlight>();

  constructor(scope: AgentScope) {
    super();
    this.scope = scope;
  }

  protected beginRequest(): void {}

  override async handleChatModelStart(
    llm: { id: string[] },
    messages: BaseMessage[][],
    runId: string,
    _parentRunId?: string,
    _params?: unknown,
    tags?: string[],
    metadata?: Record<string, unknown>,
  ): Promise<void> {
    if (tags?.includes(GATEWAY_TAG)) return;
    const { scope } = this;
    const { ls_model_name: model = llm.id.join("."), ls_max_tokens: ownLimit = 0 } = (metadata ?? {}) as {
      ls_model_name?: string;
      ls_max_tokens?: number;
    };
    const inputChars = messages.flat().reduce((sum, { text }) => sum + text.length, 0);
    const request = {
      model,
      inputChars,
      maxOutputTokens: ownLimit > 0 ? ownLimit : undefined,
      leastOutputLimit: Infinity,
      price: await priceOf({ name: model }),
    };
    const reservation = await scope.vital(this.#admit(request)).catch(() => undefined);
    if (scope.signal.aborted) reservation?.settle();
    // LangChain logs what a callback throws, and may carry on. Never returning keeps the request from being sent.
    if (scope.signal.aborted) return new Promise(() => {});

    const { timeoutMs } = scope.agent.limits;
    const message = noAnswerMessage(model, `no reply in ${timeoutMs} ms`);
    const deadline = setTimeout(() => scope.end(failed({ code: "timeout", message })), timeoutMs);
    this.#inFlight.set(runId, { ...request, sentAt: performance.now(), deadline, reservation });
    scope.signal.addEventListener("abort", this.#onAbort);
  }

  override handleLLMEnd({ generations }: LLMResult, runId: string): void {
    const { text = "", message = new AIMessage(text) } = (generations[0]?.[0] ??
      {}) as Partial<ChatGeneration>;
    this.#settle(runId, {
      delivery: "answered",
      ...usageOf(message),
      reply: { message: { role: "assistant", text } },
    });
  }

  override handleLLMError(error: unknown, runId: string): void {
    const result = resultOfThrown(error);
    const { failure } = result;
    const model = this.#settle(runId, result);
    if (model === undefined) return;
    const detail = safeDetail(failure.detail, secretsOf());
    if (failure.scope === "billing") this.scope.end(billingPause(model, detail));
    else if ("setting" in failure && failure.setting) this.scope.end(settingPause(model, detail, "apiKey"));
    else if (error instanceof Error)
      failures.set(error, {
        code: errorCodeOf(failure),
        message: noAnswerMessage(model, detail),
      });
  }

  async #admit(request: PricedRequest): Promise<CostReservation | undefined> {
    const { scope } = this;
    // A requeue would start the user's code again.
    const caller = { ...scope.agent.caller, canRequeue: false };
    if (scope.agent.redact?.allowed.includes(this.allowedAs) === false) {
      const message = `A tool or middleware called the model "${request.model}" by itself, where \`redact\` can't reach, so nothing was sent. To allow that, add "${this.allowedAs}" to allowUnredacted in the config.`;
      return void scope.end(failed({ code: "agent_error", message }));
    }
    this.beginRequest();
    const reserved = scope.signal.aborted ? undefined : await caller.budget?.reserve(request, caller);
    if (reserved && isOutcome(reserved)) return void scope.end(reserved);
    if (!scope.signal.aborted && !(await caller.maySend())) scope.end(REQUEUE);
    return reserved;
  }

  readonly #onAbort = (): void => {
    for (const runId of this.#inFlight.keys()) this.#settle(runId, undelivered("aborted", "it was given up"));
  };

  /** Returns the model's name, if the request is one of this meter's. */
  #settle(runId: string, result: Result): string | undefined {
    const request = this.#inFlight.get(runId);
    if (!request) return undefined;
    this.#inFlight.delete(runId);
    if (this.#inFlight.size === 0) this.scope.signal.removeEventListener("abort", this.#onAbort);
    clearTimeout(request.deadline);
    const paid = account(this.scope.agent.caller, request, result, request.reservation);
    request.reservation?.settle(paid);
    const { model, sentAt } = request;
    this.scope.agent.caller.trace?.request({ model, result, usage: paid, sentAt });
    return model;
  }
}
