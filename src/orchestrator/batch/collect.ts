import { estimateTokens, usageOfReply } from "../../shared/gateway/prices.ts";
import { expiredLine, type RemoteBatch, type ResultLine } from "../../shared/model/batch/batch-api.ts";
import { failureOfError } from "../../shared/model/errors.ts";
import type { Failure } from "../../shared/model/failure.ts";
import type { BatchLine } from "../../shared/store/runs/batches/batch-records.ts";
import type { Answer } from "../../shared/store/runs/batches/batch-store.ts";
import type { BatchTarget } from "./batch-target.ts";

const ANSWERS_PER_WRITE = 500;
/** A task may get past a refusal of these by asking in another way. */
const TASKS_OWN_SETTINGS = new Set(["structuredOutput", "maxOutputTokens"]);

export const customIdOf = (key: string, { seq }: BatchLine): string => `${key}-${seq}`;

/** Such a failure pauses the run, and must cost no task an attempt. */
function accountOrConfigFailure({ status, body }: ResultLine): Failure | undefined {
  if (status < 400) return undefined;
  const failure = failureOfError({ status, body, text: JSON.stringify(body) });
  const isConfigFailure = failure.scope === "config" && !TASKS_OWN_SETTINGS.has(failure.setting);
  return failure.scope === "billing" || isConfigFailure ? failure : undefined;
}

function answerOf(line: BatchLine, { status, body }: ResultLine, target: BatchTarget): Answer {
  const { omitted, outputLimit } = line;
  const reply = { status, body, omitted, outputLimit };
  if (status >= 300 || !(body instanceof Object)) return { line, reply, savedUsd: 0 };
  const counted = target.client.usage(body).tokens;
  const tokens = counted ?? estimateTokens(line.inputChars, JSON.stringify(body).length);
  const usage = usageOfReply(tokens, target.price, { estimated: !counted });
  const live = usageOfReply(tokens, target.livePrice ?? target.price, { estimated: !counted });
  // At the live price, so that the cost and the two savings add up to the plain bill.
  usage.cacheSavedUsd = live.cacheSavedUsd;
  return { line, reply: { ...reply, usage }, savedUsd: live.costUsd - usage.costUsd };
}

/**
 * Reads the results of a batch that is over, and stores them a page at a time. A line without a result has failed,
 * unless the batch was stopped, and then it waits for another. Returns a failure that the run should pause for.
 */
export async function collect(
  key: string,
  lines: BatchLine[],
  remote: RemoteBatch,
  target: BatchTarget,
  store: (answers: Answer[]) => Promise<void>,
): Promise<Failure | undefined> {
  const unanswered = new Map(lines.map((line) => [customIdOf(key, line), line]));
  let failure: Failure | undefined;
  let page: Answer[] = [];

  async function take(result: ResultLine): Promise<void> {
    const line = unanswered.get(result.customId);
    if (!line) return;
    unanswered.delete(result.customId);
    const cause = accountOrConfigFailure(result);
    if (cause) failure ??= cause;
    else if (page.push(answerOf(line, result, target)) >= ANSWERS_PER_WRITE) await flush();
  }
  async function flush(): Promise<void> {
    if (page.length > 0) await store(page);
    page = [];
  }

  for await (const result of target.client.results(remote)) await take(result);
  if (remote.phase === "ended") for (const customId of unanswered.keys()) await take(expiredLine(customId));
  await flush();
  return failure;
}
