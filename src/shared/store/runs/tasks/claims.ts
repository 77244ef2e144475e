import type { ErrorRecord } from "../../../errors.ts";
import { gistOf, MOST_GISTS } from "../../../gist.ts";
import { type JsonText, wellFormedJson } from "../../../json.ts";
import type { Pause, TaskErrorCode } from "../../../tasks/outcome.ts";
import type { Usage } from "../../../tasks/usage.ts";
import { luaScript } from "../../../redis/lua-script.ts";
import { decodeRequest, type TaskRef, type TaskRequest } from "./open-tasks.ts";
import type { RunKeys } from "../run-keys.ts";
import { FORMAT } from "../run-spec.ts";
import type { RunStatus } from "../run-state.ts";

const CLAIM_SCRIPT = luaScript(import.meta, "claim");
const REPORT_SCRIPT = luaScript(import.meta, "report");

type TaskKey = Omit<TaskRef, "role">;

export interface ClaimRequest extends TaskKey {
  /** The worker is about to run it with no other task beside it. */
  alone: boolean;
}

export interface Claim extends TaskRequest {
  /** Of the run. */
  uid: string;
  /** Whether the run has a cost cap. */
  capped: boolean;
  /**
   * Guards against a task that crashes its worker. After two workers have died with it, it is `isolated`: it must run
   * with no other task beside it. If that worker dies too, it is `poison`, and fails without running again.
   */
  handling: "normal" | "isolated" | "poison";
  /** Where its loop stood when it was last on a worker: the checkpoint, and then its parts. */
  checkpoint?: string[];
}

const HANDLING_BY_DEATHS = ["normal", "normal", "isolated", "isolated"] as const;

/** `null` for a task that is not open, or whose run isn't running. */
export async function claimTasks(
  run: RunKeys,
  worker: string,
  requests: ClaimRequest[],
): Promise<(Claim | null)[]> {
  const values = requests.flatMap(({ seq, fingerprint, alone }) => [seq, fingerprint, alone ? "alone" : ""]);
  const [uid, capped, ...claims] = await run.script<
    [string, number, ...([number, string, string[] | null] | null)[]]
  >(CLAIM_SCRIPT, [worker, FORMAT, ...values]);
  return claims.map(
    (claim) =>
      claim && {
        ...decodeRequest(claim[1]),
        uid,
        capped: capped === 1,
        handling: HANDLING_BY_DEATHS[claim[0]] ?? "poison",
        checkpoint: claim[2] ?? undefined,
      },
  );
}

/** A task's outcome, as a worker commits it. */
export interface Closing extends TaskKey {
  /** Set if the task failed. */
  code?: TaskErrorCode;
  /** The value, or the error that the script gets. */
  outcome: JsonText;
  account: JsonText;
  /** What a successful task saw of the files, and wrote. */
  footprint?: JsonText;
}

export interface Report {
  /** By role. */
  usage: Record<string, Usage>;
  closings: Closing[];
  handedBack: TaskKey[];
  fellBack?: string[];
  pause?: Pause;
  waiting?: string;
}

/** What a worker needs to know of a run, to decide whether to go on with its tasks. */
export interface RunStanding {
  status: RunStatus | "deleted";
  /** Tasks with lower numbers belong to a script that has ended. */
  firstLiveSeq: number;
}

export interface Reporter {
  worker: string;
  uid: string;
  /** Differs from that of the worker's previous report. */
  number: number;
}

/** `counted` has an item for each closing: false if the task had been closed or withdrawn before. */
export async function sendReport(
  run: RunKeys,
  reporter: Reporter,
  { closings, ...report }: Report,
): Promise<RunStanding & { counted: boolean[] }> {
  const [status, firstLiveSeq, counted] = await run.script<[RunStanding["status"], number, string]>(
    REPORT_SCRIPT,
    [
      wellFormedJson({ ...reporter, ...report, mostGists: MOST_GISTS }),
      ...closings.flatMap(({ seq, fingerprint, code = "", outcome, account, footprint = "" }) => [
        seq,
        fingerprint,
        code,
        code && gistOf((JSON.parse(outcome) as ErrorRecord).message),
        outcome,
        account,
        footprint,
      ]),
    ],
  );
  return { status, firstLiveSeq, counted: closings.map((_, index) => counted[index] === "1") };
}
