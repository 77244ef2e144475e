/** On replay, the script asked for something other than what its journal holds. */
export class ReplayMismatchError extends Error {
  override name = "ReplayMismatchError";

  constructor(runId: string, seq: number) {
    super(
      `On replay, call ${seq} of the script differed from the one in the journal, so the run was stopped before any task got ` +
        `another's answer. A retry of ${runId} runs it again, and reuses every answer that still matches.`,
    );
  }
}
