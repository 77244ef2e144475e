import type { PinnedRole } from "../../shared/config/roles.ts";
import type { RoleCounts } from "../../shared/store/runs/counts.ts";
import type { InputSpec } from "../../shared/store/runs/run-spec.ts";

// How far a role's real cost can be from its trial's, as factors. The range is meant to hold the real cost
// 9 times in 10. It allows for:
// - Other rows that are longer or shorter: anything from no effect to a cost in proportion.
// - Tasks that differ: `STANDARD_ERRORS` standard errors, with the deviations in `SPREAD`, and `DRIFT`.
// - A role that only some rows reach: the error of counting so few.
// - In a dry run, the guesses in `DRY_RUN`: the input, the answer, reasoning, tools and how many rows take a branch.

export interface Range {
  low: number;
  high: number;
}

/** What a role did in a trial, in which at least one of its tasks was paid for. */
export interface RoleTrial {
  role: PinnedRole | undefined;
  counts: RoleCounts;
  paidTasks: number;
  input: InputSpec | null;
}

export const CHARS_PER_TOKEN = { usual: 4, fewest: 3 };
/** What an output token costs in input tokens, where the config names no price. */
const OUTPUT_PRICE = { low: 1, high: 10 };
/** The standard deviation of one task's cost, over its mean. */
const SPREAD = { input: 0.3, loopInput: 1, output: 1.5 };
const STANDARD_ERRORS = 1.65;
/** For what changes down a file without changing the rows' length. */
const DRIFT = 1.05;

const DRY_RUN = {
  input: { low: 0.7, high: 1.5 },
  output: { low: 0.3, high: 20, mostExtraTokens: 600 },
  reasoningTokens: 2000,
  tools: { requests: 5, resultTokens: 2000 },
  branch: { low: 0.3, high: 3 },
};
/** Any other model may reason without being asked. */
const REASONS_ONLY_IF_ASKED = /gpt-[34]|claude-|llama|[sx]tral/i;

/** The share of a role's cost that its output can be. */
function outputShare({ role, counts: { inputTokens, outputTokens } }: RoleTrial): Range {
  const price = role?.model?.kind === "gateway" ? role.model.price : undefined;
  const at = (input: number, output: number): number =>
    (outputTokens * output) / (inputTokens * input + outputTokens * output) || 0;
  if (price) return { low: at(price.input, price.output), high: at(price.input, price.output) };
  return { low: at(1, OUTPUT_PRICE.low), high: at(1, OUTPUT_PRICE.high) };
}

/** Whether some rows gave the role more tasks than others did. */
function isUneven({ counts: { succeeded, failed }, input }: RoleTrial): boolean {
  return Boolean(input?.rows) && (succeeded + failed) % input!.rows !== 0;
}

/** What a row outside the trial costs against one inside, going by their lengths. */
export function lengthFactor(trial: RoleTrial): Range & { likely: number } {
  const { rows = 0, chars = 0, sourceRows = 0, sourceChars } = trial.input ?? {};
  const { inputTokens, replies } = trial.counts;
  if (sourceChars === undefined || sourceRows <= rows || inputTokens === 0)
    return { low: 1, likely: 1, high: 1 };
  const ratio = (sourceChars - chars) / (sourceRows - rows) / (chars / rows);
  const rowShare = (charsPerToken: number): number =>
    ((chars / rows / charsPerToken) * replies) / inputTokens;
  const withRowShare = (share: number): number => 1 + (1 - outputShare(trial).low) * share * (ratio - 1);
  // The script may send none of what grows, or only that, and the answer may grow with it.
  const extremes = [1, ratio, Math.max(0, withRowShare(rowShare(CHARS_PER_TOKEN.fewest)))];
  return {
    low: Math.min(...extremes),
    likely: withRowShare(Math.min(1, rowShare(CHARS_PER_TOKEN.usual))),
    high: Math.max(...extremes),
  };
}

/** The error of an average over only so many tasks. */
export function samplingFactor(trial: RoleTrial): Range {
  const { counts, paidTasks } = trial;
  const output = outputShare(trial).high;
  const inputSpread = counts.replies > paidTasks ? SPREAD.loopInput : SPREAD.input;
  const spread = output * SPREAD.output + (1 - output) * inputSpread;
  const countVariance = isUneven(trial) ? 1 / (counts.succeeded + counts.failed) : 0;
  const factor = DRIFT * Math.exp(STANDARD_ERRORS * Math.sqrt(spread ** 2 / paidTasks + countVariance));
  return { low: 1 / factor, high: factor };
}

/** What a real model costs against the simulator. */
export function dryRunFactor(trial: RoleTrial): Range {
  const { role, counts, paidTasks } = trial;
  const model = role?.model?.kind === "gateway" ? role.model : undefined;
  const [input, output] = [counts.inputTokens, counts.outputTokens].map((sum) =>
    Math.max(1, sum / paidTasks),
  );
  const { requests, resultTokens } = role?.simulatesTools ? DRY_RUN.tools : { requests: 1, resultTokens: 0 };
  const mayReason = model?.reasoningEffort
    ? model.reasoningEffort !== "none"
    : !REASONS_ONLY_IF_ASKED.test(role?.model?.name ?? "");
  const answer = Math.min(output! * DRY_RUN.output.high, output! + DRY_RUN.output.mostExtraTokens);
  const reply = Math.min(
    model?.maxOutputTokens ?? Infinity,
    answer + (mayReason ? DRY_RUN.reasoningTokens : 0),
  );
  const most = {
    input: requests * (DRY_RUN.input.high + resultTokens / input!),
    output: (requests * reply) / output!,
  };
  const least = { input: DRY_RUN.input.low, output: DRY_RUN.output.low };
  const mix = (factors: typeof most): number[] =>
    Object.values(outputShare(trial)).map(
      (share: number) => share * factors.output + (1 - share) * factors.input,
    );
  const branch = isUneven(trial) ? DRY_RUN.branch : { low: 1, high: 1 };
  return { low: branch.low * Math.min(...mix(least)), high: branch.high * Math.max(1, ...mix(most)) };
}
