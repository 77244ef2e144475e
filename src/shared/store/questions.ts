import type { RunKeys } from "./run-keys.ts";

/** How often a paused run has put a question to another program's agent, and the latest one. */
export interface Questions<Question> {
  count: number;
  last: Question;
}

export async function readQuestions<Question>(run: RunKeys): Promise<Questions<Question> | undefined> {
  const text = await run.redis.hget(run.key("state"), "questions");
  return text ? (JSON.parse(text) as Questions<Question>) : undefined;
}

export async function saveQuestions<Question>(run: RunKeys, questions: Questions<Question>): Promise<void> {
  await run.store.write(() => run.redis.hset(run.key("state"), "questions", JSON.stringify(questions)));
}
