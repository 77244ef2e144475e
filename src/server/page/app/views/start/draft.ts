import { useState } from "preact/hooks";
import type { Labels } from "../../../../../index.ts";

type Texts = Record<string, string | undefined>;

export interface Sample {
  id: string;
  simulated: boolean;
  /** The `workOf` that it ran. */
  work: string;
}

/** The form of a new run, as it stands. */
export interface Draft {
  /** By the names of their controls. */
  fields: Texts;
  file?: File;
  /** Differs each time that a file is chosen. */
  fileNumber: number;
  /** How to read the file. */
  reading: Texts;
  leftOut: string[];
  sample?: Sample;
}

export type Edit = (change: Partial<Draft>) => void;

export interface DraftProps {
  draft: Draft;
  edit: Edit;
}

export const EMPTY_DRAFT: Draft = {
  fields: { kind: "request", sampleRows: "100" },
  file: undefined,
  fileNumber: 0,
  reading: {},
  leftOut: [],
  sample: undefined,
};

/** It outlives the view, so that one can look at the sample's rows and come back to the same file. */
let kept = EMPTY_DRAFT;

export function useDraft(): [Draft, Edit] {
  const [draft, setDraft] = useState(kept);
  return [draft, (change) => setDraft((kept = { ...kept, ...change }))];
}

export const numberIn = (text: string | undefined): number | undefined => (text ? Number(text) : undefined);

export function readOptionsOf({ reading }: Draft): object {
  const given = Object.fromEntries(Object.entries(reading).filter(([, text]) => text));
  return { ...given, headerRow: numberIn(reading.headerRow), footerRows: numberIn(reading.footerRows) };
}

export function labelColumnOf({ fields: { labelColumn } }: Draft, columns: string[]): string | undefined {
  return columns.find((column) => column === labelColumn);
}

export function labelsOf(draft: Draft, columns: string[]): Labels | undefined {
  const column = labelColumnOf(draft, columns);
  return column === undefined ? undefined : { [draft.fields.labelField || column]: column };
}

export function sentColumns(draft: Draft, columns: string[]): string[] {
  return columns.filter(
    (column) => !draft.leftOut.includes(column) && column !== labelColumnOf(draft, columns),
  );
}

/** What a sample and the whole run have in common, given the file's columns. */
export function workOf(draft: Draft, columns: string[]): object {
  const { fields, file, leftOut } = draft;
  return {
    [fields.kind!]: fields[fields.kind!],
    ...(file && readOptionsOf(draft)),
    columns: columns.some((column) => leftOut.includes(column)) ? sentColumns(draft, columns) : undefined,
  };
}
