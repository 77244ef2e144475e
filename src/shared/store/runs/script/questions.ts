import { luaScript } from "../../../redis/lua-script.ts";
import type { RunKeys } from "../run-keys.ts";
import { readNote } from "../run-state.ts";

const SAVE_QUESTIONS_SCRIPT = luaScript(import.meta, "save-questions");

/** How often a paused run has put a question to another program's agent, and the latest one. */
export interface Questions<Question> {
  count: number;
  last: Question;
}

export function readQuestions<Question>(run: RunKeys): Promise<Questions<Question> | undefined> {
  return readNote(run, "questions");
}

export async function saveQuestions<Question>(run: RunKeys, questions: Questions<Question>): Promise<void> {
  await run.script(SAVE_QUESTIONS_SCRIPT, [JSON.stringify(questions)]);
}
