import type { Failure } from "../model/failure.ts";
import type { Request } from "../model/message.ts";
import { type AttemptOutcome, isOutcome } from "../tasks/outcome.ts";
import type { Caller } from "./caller.ts";
import { exchange, type Sending } from "./exchange.ts";
import { billingPause, detailOf, outageMessage, settingPause } from "./explain.ts";
import type { Route } from "./routes.ts";
import { advisedWaitMs } from "./waits.ts";

export const PROBE: Request = { messages: [{ role: "user", text: "Reply with OK." }], maxOutputTokens: 16 };

/** For a probe that keeps its caller from another endpoint. */
const BRIEF_PROBE_MS = 10_000;

/** The settings that come from a worker's own config, or that one endpoint may lack while another has them. */
export const ENDPOINT_SETTINGS = new Set(["apiKey", "baseUrl", "name"]);

/** Errors differ in their ids and amounts. */
const gist = ({ detail }: Failure): string => detail.replaceAll(/\S*\d\S*/g, "");

/** The pause for a failure that waiting can't fix. Where the endpoint is to blame, other requests are spared it. */
export function reject(failure: Failure, route: Route, sending: Sending): AttemptOutcome {
  const detail = detailOf(failure, route, sending);
  const setting = "setting" in failure ? (failure.setting ?? "baseUrl") : "apiKey";
  const outcome =
    failure.scope === "billing"
      ? billingPause(route.name, detail, route.endpoint)
      : settingPause(route.name, detail, setting, route.endpoint);
  if (ENDPOINT_SETTINGS.has(setting))
    route.deployment.rejection = { at: performance.now(), outcome, headers: sending.headers };
  return outcome;
}

/** Finds out whether a model works. `cause` is the failure that raised the question. */
export async function probe(
  route: Route,
  sending: Sending,
  caller: Caller,
  cause?: Failure,
): Promise<AttemptOutcome | undefined> {
  const { health } = route.deployment;
  const timeoutMs = Math.min(
    sending.timeoutMs,
    route.hasAlternative && !route.isFlex ? BRIEF_PROBE_MS : Infinity,
  );
  const sent = await exchange(route, { request: PROBE, headers: sending.headers, timeoutMs }, caller);
  if (!sent || isOutcome(sent)) return sent;
  const { failure, delivery } = sent.result;
  if (!failure || isAboutProbe(failure, cause)) {
    health.markUp(sent.sentAt);
    return undefined;
  }

  const neverAModel = delivery === "page" ? health.upAt === -Infinity : !health.hasAnswered;
  if (failure.scope === "billing" || ("setting" in failure && failure.setting !== undefined))
    return reject(failure, route, sending);
  if (neverAModel && !route.hasFallback)
    return reject({ ...failure, scope: "config", setting: "baseUrl" }, route, sending);
  const message = outageMessage(route.name, detailOf(failure, route, sending));
  health.markDown(message, advisedWaitMs(failure));
  return undefined;
}

/** A complaint about the probe itself still shows that the service is up. */
function isAboutProbe(failure: Failure, cause: Failure | undefined): boolean {
  if (failure.scope === "config") return failure.setting === "maxOutputTokens";
  if (failure.scope === "unknown" && failure.setting === "") return !cause || gist(cause) !== gist(failure);
  return failure.scope === "task";
}
