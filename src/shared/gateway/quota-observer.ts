import type { Result } from "../model/client.ts";
import type { PerMinute, QuotaObservations } from "../store/fleet/quotas.ts";
import { advisedWaitMs } from "./waits.ts";

/** A shorter `Retry-After` holds back only the refused request, since slowing down serves the rest better. */
const HOLD_FLEET_ABOVE_MS = 1000;

const noCounts = () => ({ unbooked: 0, extraTokens: 0, refused: 0, holdMs: 0 });

/** What this process has seen of one model's quota, until it is reported to the fleet. */
export class QuotaObserver {
  /** The fleet's pace depends on something here. */
  urgent = false;
  readonly #seen: Omit<QuotaObservations, "typicalTokens">;

  constructor(configured: PerMinute) {
    this.#seen = { configured, stated: {}, answered: false, refusedFor: "requests", ...noCounts() };
  }

  /** How long the provider wants no request at all. */
  get holdMs(): number {
    return this.#seen.holdMs;
  }

  sentUnbooked(tokens: number): void {
    this.#seen.unbooked++;
    this.#seen.extraTokens += tokens;
  }

  /** `usedTokens` is missing if no reply was paid for. */
  settled(
    { delivery, status = 0, limits, failure }: Result,
    bookedTokens: number,
    usedTokens?: number,
  ): void {
    if (delivery !== "answered") return;
    const seen = this.#seen;
    const turnedAway = status >= 400 && status < 500;
    seen.extraTokens += (usedTokens ?? (turnedAway ? 0 : bookedTokens)) - bookedTokens;

    const { requests = seen.stated.requests, tokens = seen.stated.tokens } = limits ?? {};
    if (requests !== seen.stated.requests || tokens !== seen.stated.tokens) {
      seen.stated = { requests, tokens };
      this.urgent = true;
    }
    if (usedTokens !== undefined && !seen.answered) seen.answered = this.urgent = true;
    if (failure?.scope !== "quota" || failure.limit === "concurrency" || failure.limit === "capacity") return;

    const advisedMs = advisedWaitMs(failure);
    if (advisedMs > HOLD_FLEET_ABOVE_MS) seen.holdMs = Math.max(seen.holdMs, advisedMs);
    seen.refused++;
    seen.refusedFor = failure.limit;
    this.urgent = true;
  }

  take(typicalTokens: number): QuotaObservations {
    const seen = { ...this.#seen, typicalTokens };
    Object.assign(this.#seen, noCounts());
    this.urgent = false;
    return seen;
  }
}
