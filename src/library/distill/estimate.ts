import { roleRefusal, schemaRefusal } from "../../orchestrator/distill/eligibility.ts";
import { isOfSubject, type Subject } from "../../orchestrator/distill/history.ts";
import { type AnsweredTask, rehearse } from "../../orchestrator/distill/rehearse.ts";
import { MOST_STUDENTS, Student } from "../../orchestrator/distill/student.ts";
import type { PinnedRole } from "../../shared/config/roles.ts";
import { UsageError } from "../../shared/errors.ts";
import { paidTasks, type RoleCounts } from "../../shared/store/runs/counts.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import type { PinnedRun } from "../../shared/store/runs/run-spec.ts";
import { isActive, readState } from "../../shared/store/runs/run-state.ts";
import {
  type ClosedTask,
  readClosedSeqEnd,
  readClosedTasks,
} from "../../shared/store/runs/tasks/closed-tasks.ts";
import { readSharedSchemas } from "../../shared/store/runs/tasks/schemas.ts";
import { knownCostUsd, roundUsd } from "../../shared/tasks/usage.ts";

const LEVELS = [0.9, 0.95, 0.98, 0.99];
const PAGE_TASKS = 250;
/** Of one role. Learning has levelled off by then, and each level goes through them all. */
const MOST = { tasks: 30_000, chars: 100_000_000 };

export interface DistillOptions {
  /** The levels of agreement to try. Default: 0.9, 0.95, 0.98 and 0.99. */
  agreement?: number[];
}

export interface DistillLevel {
  agreement: number;
  /** The tasks that the classifier would have answered, and their share of `tasks`. */
  distilled: number;
  share: number;
  /** The share of `tasks` that would still have had the model's answer. */
  actualAgreement: number;
  /** `null` when the price isn't known. */
  savedUsd: number | null;
}

export interface RoleEstimate {
  name: string;
  /** The model's answers that were gone through. */
  tasks: number;
  levels: DistillLevel[];
  /** Why tasks can't be distilled, and what else limits the estimate. */
  notices: string[];
}

/** What `distill` would have saved on a run, for each role that had tasks. */
export interface DistillEstimate {
  id: string;
  roles: RoleEstimate[];
}

/** Goes through a run's answers with a classifier that starts from nothing. It calls no model. */
export async function estimateDistilling(
  run: RunKeys,
  spec: PinnedRun,
  { agreement = LEVELS }: DistillOptions,
  signal: AbortSignal,
): Promise<DistillEstimate> {
  const { status, counts } = await readState(run, { result: false });
  if (isActive(status))
    throw new UsageError(`Run "${run.id}" is still ${status}. Wait for it to stop, or pause it.`);
  const schemas = await readSharedSchemas(run);
  const roles: RoleEstimate[] = [];
  for (const role of spec.roles) {
    const ofRole = counts.roles.get(role.name);
    if (!ofRole?.succeeded) continue;
    const refusal = roleRefusal(role);
    if (refusal) {
      roles.push({ name: role.name, tasks: 0, levels: [], notices: [`It can't be distilled: ${refusal}.`] });
      continue;
    }
    const { tasks, notices } = await readAnswers(run, role, schemas);
    const isDistillable = tasks.some(({ schema }) => schema !== undefined);
    const levels: DistillLevel[] = [];
    for (const level of isDistillable ? agreement : [])
      levels.push(await tryLevel(tasks, level, ofRole, signal));
    if (isDistillable) notices.push(...caveats(spec, ofRole, tasks.length));
    roles.push({ name: role.name, tasks: tasks.length, levels, notices });
  }
  return { id: run.id, roles };
}

/** The model's answers in the order that they were asked for. */
async function readAnswers(
  run: RunKeys,
  role: PinnedRole,
  schemas: string[],
): Promise<{ tasks: AnsweredTask[]; notices: string[] }> {
  const subjects = [...schemas, undefined].map((schema): Subject & { refusal?: string } => ({
    role,
    schema,
    refusal: schemaRefusal(schema ?? role.responseSchema),
  }));
  const tasks: AnsweredTask[] = [];
  const refusals = new Set<string>();
  function add(task: ClosedTask): void {
    const { payload: answer } = task.entry;
    const subject = subjects.find((each) => isOfSubject(each, task));
    const refusal = subject ? subject.refusal : unknownSchemaRefusal(task);
    if (refusal) refusals.add(`Tasks can't be distilled where ${refusal}.`);
    tasks.push(
      refusal
        ? { description: "", answer: "" }
        : { description: task.description, answer, schema: subject!.schema ?? "" },
    );
  }

  const end = await readClosedSeqEnd(run);
  for (
    let seq = 0, chars = 0;
    seq < end && tasks.length < MOST.tasks && chars < MOST.chars;
    seq += PAGE_TASKS
  ) {
    for (const task of await readClosedTasks(run, seq, PAGE_TASKS)) {
      if (task.role !== role.name || (task.entry.kind !== "done" && task.entry.kind !== "reused")) continue;
      if (tasks.length === MOST.tasks) break;
      add(task);
      chars += task.description.length;
    }
  }
  return { tasks, notices: [...refusals] };
}

function unknownSchemaRefusal({ attachments }: ClosedTask): string {
  return attachments
    ? "they have attachments"
    : "no other task has their schema, or the run is from a release that kept none";
}

async function tryLevel(
  tasks: AnsweredTask[],
  agreement: number,
  counts: RoleCounts,
  signal: AbortSignal,
): Promise<DistillLevel> {
  const bySchema = Map.groupBy(
    tasks.filter(({ schema }) => schema !== undefined),
    ({ schema }) => schema,
  );
  const commonest = [...bySchema].toSorted(([, a], [, b]) => b.length - a.length).slice(0, MOST_STUDENTS);
  const students = new Map(
    commonest.map(([schema, own]) => [
      schema,
      new Student(
        own.map(({ description }) => description),
        signal,
      ),
    ]),
  );
  const { answers, wrong } = await rehearse(tasks, {
    agreement,
    studentOf: (schema) => students.get(schema),
    seed: 0,
    signal,
  });
  const distilled = answers.size;
  const costUsd = paidTasks(counts) > 0 ? knownCostUsd(counts) : null;
  return {
    agreement,
    distilled,
    share: distilled / tasks.length,
    actualAgreement: 1 - wrong / tasks.length,
    savedUsd: costUsd === null ? null : roundUsd((distilled * costUsd) / paidTasks(counts)),
  };
}

function caveats(
  { embeddings, simulated }: PinnedRun,
  { succeeded, distilled }: RoleCounts,
  tried: number,
): string[] {
  return [
    tried < succeeded - distilled &&
      "Only its first answers were tried. The share saved tends to rise with more.",
    distilled > 0 &&
      "The run was distilled, so only the harder tasks have the model's answer, and these figures are too low.",
    embeddings &&
      "These figures go by words alone. A run would also use the embeddings, which tend to save more.",
    simulated && "The run was simulated, so these figures say nothing about a real model.",
  ].filter((notice) => typeof notice === "string");
}
