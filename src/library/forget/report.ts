export interface ForgetOptions {
  /** The rows to erase have exactly this value in this column. */
  column: string;
  value: string | number;
  /** Gives the same report, and changes nothing. */
  dryRun?: boolean;
}

/** Something that holds the rows, or may, and that was not erased. */
export interface NotErased {
  kind: "run" | "thread" | "workflow" | "file";
  /** The run's id, the thread's or workflow's name, or the file's path. */
  name: string;
  cause: keyof typeof REASONS;
  /** The cause in words, with what to do about it. */
  message: string;
}

export interface ForgetReport {
  dryRun: boolean;
  /** `rows` count from 1. */
  runs: { id: string; rows: number[]; tasks: number }[];
  workflows: { name: string; tickets: number }[];
  /** Empty if nothing is known to be left. */
  notErased: NotErased[];
}

const REASONS = {
  unfinished: "It is unfinished. Let it end or cancel it, and then forget again.",
  starting:
    "Its input is still being stored. Forget again once it has ended. If its start was killed, the input goes within an hour.",
  newerFormat: "Only a newer Taskyard can read it.",
  format1: "It was made by a release that didn't record which row a task is for.",
  untied: "It has tasks or tool calls that are for no single row, as after readRows() or in a summary.",
  result: "Its script's result has text, which may be made from these rows.",
  mainAgent: "The main agent has seen its rows, and may have retold them.",
  attachments: "Its workspace has files that were attached to these rows' tasks.",
  sharedFile: "These rows' tasks wrote to a file that other tasks wrote to as well.",
  nearMatch: "It has rows whose value differs only in case or in spaces around it.",
  quotedInInput: "Its input quotes these rows, but lacks the column.",
  quotedInTasks: "Other tasks or tool calls quote these rows.",
  quotedInResults: "Other rows' results or corrections quote these rows.",
  quotedInFiles: "Its workspace, knowledge or written files quote these rows.",
  quotedElsewhere: "Its script, result, errors or saved state quote these rows.",
  thread: "Its conversation and variables may hold these rows.",
  delivered: "A delivered ticket's result quotes these rows. Forget that ticket by its key.",
  examplesFile:
    "A role's examples come from it, and it has these rows. Remove them, or the next run stores them again.",
  sharedFiles:
    "A workflow's stored knowledge or skills quote these rows. The copy goes 90 days after its last use.",
};

export type Leftover = Omit<NotErased, "message">;

function removalOf({ kind, name, cause }: Leftover): string {
  if (cause === "starting") return "";
  if (kind === "run") return ` To remove the whole run: taskyard delete ${name}`;
  return kind === "thread" ? ` To remove it: taskyard delete --thread ${name}` : "";
}

/** Each once, in order. */
export function describe(leftovers: Leftover[]): NotErased[] {
  const distinct = new Map(leftovers.map((each) => [`${each.kind} ${each.name} ${each.cause}`, each]));
  return [...distinct]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([, each]) => ({ ...each, message: REASONS[each.cause] + removalOf(each) }));
}
