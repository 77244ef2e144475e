import { chunksOf } from "../../../chunks.ts";
import type { Json, JsonText } from "../../../json.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import { fieldPages } from "../../scan.ts";
import type { RunKeys } from "../run-keys.ts";
import { RunNotFoundError } from "../run-spec.ts";
import type { Staging } from "../staging.ts";

const REVIEW_SCRIPT = luaScript(import.meta, "review");
/** The field that holds how many rows of the run's random order have been drawn. */
const DRAWN = "drawn";
const PAGE_REVIEWS = 500;

/** What a person has said of one row. */
export interface Review {
  /** The model's answer that they saw. A failed row has none. */
  answer?: JsonText;
  /** The right values, oldest first. None if the answer was right. */
  values: [field: string, value: Json][];
  /** How many rows had been drawn at random by then. */
  drawn: number;
}

/** Changes one field, and starts again if someone else changes it first. "" is no value. */
async function update(
  run: RunKeys,
  uid: string,
  field: string,
  change: (stored: string) => string,
): Promise<void> {
  let outcome = 0;
  while (outcome === 0) {
    const before = (await run.redis.hget(run.key("reviews"), field)) ?? "";
    outcome = await run.script<number>(REVIEW_SCRIPT, [uid, field, before, change(before)]);
  }
  if (outcome < 0) throw new RunNotFoundError(run.id);
}

function decode(stored: string | null): Review | undefined {
  return stored ? (JSON.parse(stored) as Review) : undefined;
}

export function updateReview(
  run: RunKeys,
  uid: string,
  row: number,
  change: (review: Review | undefined) => Review | undefined,
): Promise<void> {
  return update(run, uid, String(row), (stored) => JSON.stringify(change(decode(stored))) ?? "");
}

export async function hasReviews(run: RunKeys): Promise<boolean> {
  return (await run.redis.exists(run.key("reviews"))) === 1;
}

/** One too many if rows have been drawn. */
export function countReviews(run: RunKeys): Promise<number> {
  return run.redis.hlen(run.key("reviews"));
}

/** The review of each of these rows, where it has one. */
export async function readReviews(run: RunKeys, rows: number[]): Promise<(Review | undefined)[]> {
  if (rows.length === 0) return [];
  return (await run.redis.hmget(run.key("reviews"), ...rows.map(String))).map(decode);
}

/** Every review, by its row's number or, where it came from another run and matches no row, by its input. */
export async function readAllReviews(run: RunKeys): Promise<Map<string, Review>> {
  const reviews = new Map<string, Review>();
  for await (const page of fieldPages(run.redis, run.key("reviews"), PAGE_REVIEWS))
    for (const [field, stored] of page) if (field !== DRAWN) reviews.set(field, decode(stored)!);
  return reviews;
}

export async function stageReviews(staging: Staging, reviews: [string, Review][]): Promise<void> {
  for (const page of chunksOf(reviews, PAGE_REVIEWS)) {
    const flat = page.flatMap(([field, review]) => [field, JSON.stringify(review)]);
    await staging.stage("reviews", (key) => staging.run.redis.hset(key, ...flat));
  }
}

export async function readDrawn(run: RunKeys): Promise<number> {
  return Number(await run.redis.hget(run.key("reviews"), DRAWN));
}

export function raiseDrawn(run: RunKeys, uid: string, drawn: number): Promise<void> {
  return update(run, uid, DRAWN, (stored) => String(Math.max(Number(stored), drawn)));
}
