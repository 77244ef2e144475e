import { randomUUID } from "node:crypto";
import { luaScript } from "../../../redis/lua-script.ts";
import { fieldPages } from "../../scan.ts";
import { readClosedSeqEnd, readPricedOutcomes } from "./closed-tasks.ts";
import type { RunKeys } from "../run-keys.ts";
import { hasEnded, readScriptRecords } from "../script/script-records.ts";
import type { Staging } from "../staging.ts";
import { withFootprints } from "../files/written-files.ts";

const OFFER_SCRIPT = luaScript(import.meta, "offer");
const PAGE_TASKS = 1000;

type Success = [fingerprint: string, value: string];

/** In the order that they were asked for, so that identical tasks get their answers in the same order again. */
async function successesAmong(source: RunKeys, firstSeq: number, endSeq: number): Promise<Success[]> {
  const outcomes = await readPricedOutcomes(source, firstSeq, Math.min(PAGE_TASKS, endSeq - firstSeq));
  const successes = outcomes.filter(({ kind }) => kind === "done" || kind === "reused");
  const values = await withFootprints(source, successes);
  return successes.map(({ mark, costUsd }, index) => [
    mark,
    (costUsd > 0 ? `$${costUsd}\n` : "") + values[index]!,
  ]);
}

/** Leaves out those offered within the run, each of which is either a later script's success or still untaken. */
async function* successesOf(source: RunKeys): AsyncIterable<Success[]> {
  const [records, closedEnd] = await Promise.all([readScriptRecords(source), readClosedSeqEnd(source)]);
  const offered = records.filter(hasEnded).filter(({ ending }) => ending.offered);
  let from = 0;
  for (const { firstSeq, ending } of [...offered, { firstSeq: closedEnd, ending: { nextSeq: closedEnd } }]) {
    for (let seq = from; seq < firstSeq; seq += PAGE_TASKS) yield successesAmong(source, seq, firstSeq);
    from = ending.nextSeq;
  }
}

/** Offers one script's successes to the run's later scripts. Doing so again, after a crash, offers none twice. */
export async function offerWithinRun(run: RunKeys, firstSeq: number, endSeq: number): Promise<void> {
  const key = run.key("reusable");
  const lastOffered = Number(/^from (\d+)$/.exec((await run.redis.hget(key, "lastOffer")) ?? "")?.[1] ?? -1);
  const startSeq = lastOffered < firstSeq ? firstSeq : lastOffered + PAGE_TASKS;
  for (let seq = startSeq; seq < endSeq; seq += PAGE_TASKS) {
    await run.store.script(
      OFFER_SCRIPT,
      [key],
      [`from ${seq}`, "", ...(await successesAmong(run, seq, endSeq)).flat()],
    );
  }
}

/** What the source was itself offered and stopped before taking. Without it, a failed retry would forget them. */
async function* untakenOf(source: RunKeys): AsyncIterable<Success[]> {
  for await (const page of fieldPages(source.redis, source.key("reusable"), PAGE_TASKS, "* *"))
    yield page.map(([field, value]) => [field.split(" ")[0]!, value]);
}

/** A fallback's answer isn't the role's own. Only a retry keeps it, since its script may have acted on it. */
async function sortOutFallbacks(
  staging: Staging,
  source: RunKeys,
  page: Success[],
  isRetry: boolean,
): Promise<Success[]> {
  const fingerprints = page.map(([fingerprint]) => fingerprint);
  const marks = page.length > 0 ? await source.redis.smismember(source.key("fellBack"), fingerprints) : [];
  if (!isRetry) return page.filter((_, index) => !marks[index]);
  const kept = fingerprints.filter((_, index) => marks[index]);
  if (kept.length > 0) await staging.stage("fellBack", (key) => source.redis.sadd(key, kept));
  return page;
}

/** Copies runs' successes to a new run, which then no longer depends on them. */
export async function stageReuse(staging: Staging, sources: RunKeys[], isRetry: boolean): Promise<void> {
  for (const source of sources) {
    const sourceId = sources.length > 1 ? source.id : "";
    const hasFallbacks = await source.redis.exists(source.key("fellBack"));
    for (const pages of [successesOf(source), untakenOf(source)]) {
      for await (const page of pages) {
        const offered = hasFallbacks ? await sortOutFallbacks(staging, source, page, isRetry) : page;
        const offer = [randomUUID(), sourceId, ...offered.flat()];
        await staging.stage("reusable", (key) => source.store.script(OFFER_SCRIPT, [key], offer));
      }
    }
  }
}
