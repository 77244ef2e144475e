import { clip } from "../clip.ts";
import { KNOWLEDGE_TOOL } from "../config/references.ts";
import type { Answered } from "../gateway/gateway.ts";
import { Retries } from "../gateway/retries.ts";
import type { Model } from "../gateway/routes.ts";
import type { Message, Reply, Request } from "../model/message.ts";
import { argsObject } from "../model/adapter.ts";
import { type AttemptOutcome, failureOf, isOutcome, type TaskFailure } from "../tasks/outcome.ts";
import { type Agent, askModel, countStep, stepLimit, stepsTaken } from "./agent.ts";
import { charsOf, type Entry, shownHistory } from "./history.ts";
import { summarise, summariseIfFull } from "./summarise.ts";

const PROBLEM_CHARS = 2000;

export interface Question extends Pick<Request, "tools" | "toolChoice" | "extras"> {
  model: Model;
  system: Message[];
  history: Entry[];
  failsFast?: boolean;
}

/** One turn of the model: ask, validate, repair. The reply has a valid answer, or calls tools. */
export async function takeStep(agent: Agent, question: Question): Promise<Answered | AttemptOutcome> {
  const { notes, limits } = agent;
  if (stepsTaken(agent) >= limits.maxSteps) return stepLimit(limits.maxSteps);
  agent.hasStepped = true;
  const end = await askUntilValid(agent, question);
  if (!isOutcome(end) || end.type === "closed") {
    notes.retry = undefined;
    countStep(agent);
  } else if (end.type !== "parked" && notes.retry && notes.retry.failures + notes.retry.outages > 0) {
    // So that the next worker pays for no reply again, and has no more attempts.
    await agent.durable?.save();
  }
  return end;
}

async function askUntilValid(agent: Agent, question: Question): Promise<Answered | AttemptOutcome> {
  const { caller, limits, notes, schema, batch } = agent;
  const { model, history, tools, toolChoice, extras, failsFast } = question;
  const summarised = history.length > 1 && (await summariseIfFull(agent, model, history));
  if (typeof summarised === "object") return summarised;

  for (;;) {
    const state = (notes.retry ??= { failures: 0, outages: 0 });
    const retries = new Retries(limits.attempts, caller, state);
    const shown = shownHistory(history, notes.summary);
    const messages = [
      ...question.system,
      ...withReferences(withAttachments(shown, agent), agent),
      ...(state.repair ?? []),
    ];
    const request = { messages, tools, toolChoice, extras, schema, repairsAnswer: state.repairsAnswer };
    const reply = await askModel(agent, model, request, { retries, failsFast, batch });
    if (isOutcome(reply)) {
      const shortened =
        failureOf(reply)?.code === "context_length" &&
        (await summarise(agent, model, history, charsOf(shown) / 2));
      if (shortened !== true) return shortened || reply;
      notes.retry = undefined;
      continue;
    }
    const problem = problemWith(reply, question);
    if (problem === undefined) return reply;
    const failure = invalidAnswer(problem, reply.message.text);
    const outcome = retries.spend(failure);
    if (outcome) return outcome;
    state.repair = repairOf(failure);
    state.repairsAnswer = reply.answer !== undefined;
  }
}

function withAttachments(messages: Message[], { attachments }: Agent): Message[] {
  const first = attachments?.length ? messages.find(({ role }) => role === "user") : undefined;
  return first
    ? messages.map((message) => (message === first ? { ...message, attachments } : message))
    : messages;
}

/** Examples come after the system prompt, which is then the same for every task, and so can be cached. */
function withReferences(messages: Message[], { references }: Agent): Message[] {
  if (!references) return messages;
  const { examples, search } = references;
  const first = messages.find(({ role }) => role === "user");
  return messages.map((message) => {
    if (examples && message === first)
      return { ...message, text: examples + message.text, referenceChars: examples.length };
    const isKnowledge = search !== undefined && message.role === "tool" && message.name === KNOWLEDGE_TOOL;
    return isKnowledge ? { ...message, referenceChars: message.text.length } : message;
  });
}

function problemWith({ message, answer }: Reply, { tools }: Question): string | undefined {
  if (answer) return answer.ok ? undefined : answer.problem;
  if (!tools?.length) return "it calls a tool, and there are none";
  const broken = message.toolCalls?.find(({ args }) => !argsObject(args));
  return broken && `the arguments for the tool ${broken.name} are not JSON: ${broken.args}`;
}

export function invalidAnswer(problem: string, lastReply: string): TaskFailure {
  return {
    code: "invalid_output",
    message: `The answer is not valid: ${clip(problem, PROBLEM_CHARS)}`,
    lastReply,
  };
}

/** Shows the model its last reply, and what was wrong with it. */
export function repairOf({ message, lastReply }: TaskFailure): Message[] {
  return [
    { role: "assistant", text: lastReply || "(no answer)" },
    { role: "user", text: `${message}\nGive the whole answer again, corrected.` },
  ];
}
