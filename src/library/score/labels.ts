import type { Json } from "../../shared/json.ts";
import type { RunKeys } from "../../shared/store/runs/run-keys.ts";
import { type InputSpec, labelColumns, type Labels } from "../../shared/store/runs/run-spec.ts";
import { shuffledResults } from "../../shared/store/runs/script/row-sample.ts";
import { checkColumns } from "../create/input.ts";
import { FieldSurvey } from "../report/field-survey.ts";
import { type AnsweredRun } from "./answers.ts";

export type Label = [field: string, column: string];

/** An optional field can be missing from fewer results than this by chance. */
const MIN_RESULTS_FOR_WARNING = 5;

export const storedColumns = (input: InputSpec): string[] => [
  ...input.columns,
  ...labelColumns(input.labels),
];

/** The labels that were asked for, or else the runs' own. */
export function labelsFor(inputs: InputSpec[], given: Labels | undefined): Label[] {
  if (!given) return [...new Map(inputs.flatMap(({ labels = {} }) => Object.entries(labels)))];
  checkColumns(labelColumns(given), new Set(inputs.flatMap(storedColumns)));
  return Object.entries(given);
}

export function visibleLabelWarnings({ run, input }: AnsweredRun, labels: Label[]): string[] {
  return [...new Set(labels.map(([, column]) => column))]
    .filter((column) => input.columns.includes(column))
    .map(
      (column) =>
        `The script of run "${run.id}" could see the column "${column}", so the answers may have been copied from it. To hide it, name it as a label when you start the run.`,
    );
}

/** Warns of a labelled field that a run's results lack, while there is still money to save. */
export class LabelCheck {
  readonly #run: RunKeys;
  readonly #fields: string[];
  #passed = false;

  constructor(run: RunKeys, labels: Labels) {
    this.#run = run;
    this.#fields = Object.keys(labels);
  }

  async notices(): Promise<string[]> {
    if (this.#passed) return [];
    const survey = new FieldSurvey(this.#fields);
    for await (const page of shuffledResults(this.#run)) {
      for (const { result } of page) survey.add(JSON.parse(result) as Json);
      break;
    }
    const problem = survey.problem(this.#run.id);
    this.#passed = survey.results > 0 && !problem;
    return problem && survey.results >= MIN_RESULTS_FOR_WARNING ? [problem] : [];
  }
}
