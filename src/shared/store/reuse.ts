import { randomUUID } from "node:crypto";
import { readClosedSeqEnd, readOutcomes } from "./closed-tasks.ts";
import { pairsOf } from "./connection.ts";
import type { RunKeys } from "./run-keys.ts";
import type { Staging } from "./staging.ts";
import { withFootprints } from "./written-files.ts";

const PAGE_TASKS = 1000;

type Success = [fingerprint: string, value: string];

/** In the order that they were asked for, so that identical tasks get their answers in the same order again. */
async function* successesOf(source: RunKeys): AsyncIterable<Success[]> {
  const end = await readClosedSeqEnd(source);
  for (let seq = 0; seq < end; seq += PAGE_TASKS) {
    const outcomes = await readOutcomes(source, seq, PAGE_TASKS);
    const successes = outcomes.filter(({ kind }) => kind !== "failed");
    const values = await withFootprints(source, successes);
    yield successes.map(({ mark }, index) => [mark, values[index]!]);
  }
}

/** What the source was itself offered and stopped before taking. Without it, a failed retry would forget them. */
async function* untakenOf(source: RunKeys): AsyncIterable<Success[]> {
  for await (const flat of source.redis.hscanStream(source.key("reusable"), {
    match: "* *",
    count: PAGE_TASKS,
  })) {
    yield pairsOf(flat as string[]).map(([field, value]) => [field.split(" ")[0]!, value]);
  }
}

/** Copies a run's successes to a new run, which then no longer depends on it. */
export async function stageReuse(staging: Staging, source: RunKeys): Promise<void> {
  for (const pages of [successesOf(source), untakenOf(source)]) {
    for await (const page of pages) {
      const offer = [randomUUID(), ...page.flat()];
      await staging.stage("reusable", (key) => source.store.script("offer", [key], offer));
    }
  }
}
