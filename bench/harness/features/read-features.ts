// The features that read or change finished runs. Run `a` is right on every row, and its first row is confirmed.
// Run `b` is wrong on every tenth.
import { CUES } from "../tickets.ts";
import type { Feature, Trial } from "./feature.ts";
import { emailOf } from "./inputs.ts";
import { classify } from "./run-features.ts";

const WRONG_EVERY = 10;

type Page = { next: number | null } & Record<string, unknown>;

const words = (line: string): string[] => line.split(" ");
const lineCount = (text: string): number => text.split("\n").length - 1;

/** Goes through the pages of a search, as the web page does. */
async function found(list: string, pageAt: (cursor: number) => Promise<object>): Promise<unknown[]> {
  const items: unknown[] = [];
  for (let cursor: number | null = 0; cursor !== null;) {
    const page = (await pageAt(cursor)) as Page;
    items.push(...(page[list] as unknown[]));
    cursor = page.next;
  }
  return items;
}

function search(
  list: "rows" | "tasks",
  queryOf: (trial: Trial) => Record<string, string>,
): Omit<Feature, "expected"> {
  return {
    async library(yard, trial) {
      const { inspect } = await yard.run("a");
      return found(list, (cursor) => inspect[list]({ ...queryOf(trial), cursor }));
    },
    api: (serve, trial) =>
      found(list, (cursor) =>
        serve.call(`/api/runs/a/${list}?${String(new URLSearchParams(queryOf(trial)))}&cursor=${cursor}`),
      ),
  };
}

function chart(name: "spread" | "timeline"): Omit<Feature, "expected"> {
  return {
    library: async (yard) => (await yard.run("a")).inspect[name](),
    api: (serve) => serve.call(`/api/runs/a/${name}`),
  };
}

function review(random: boolean): Feature {
  return {
    command: () => words(`review b --json${random ? " --random" : ""}`),
    library: async (yard) => (await yard.run("b")).review({ random }),
    api: (serve) => serve.call("/api/runs/b/review", { random }),
    expected: () => Array.from({ length: 20 }, () => ({ result: {} })),
  };
}

const storing = (id: string, script: string): Feature => ({
  files: { "script.js": script },
  command: ({ inputs }) => [
    ...words(`run script.js --id ${id} --label category=truth --json --input`),
    `${inputs}/tickets.csv`,
  ],
  expected: () => ({ status: "completed" }),
});

/** The commands that store the two runs. */
export const STORING: Feature[] = [
  storing("a", classify()),
  storing(
    "b",
    `await mapRows(({ text }, index) => ({
  category: index % ${WRONG_EVERY} ? Object.entries(${JSON.stringify(CUES)}).find(([, cue]) => text.startsWith(cue))[0] : "none",
}));`,
  ),
  { command: () => words("correct a --row 1 --confirm --json"), expected: () => ({ row: 1 }) },
];

export const READ_FEATURES: Record<string, Feature> = {
  doctor: {
    command: () => words("doctor --json"),
    library: (_yard, _trial, { Taskyard }) => Taskyard.doctor(),
    expected: () => ({ ok: true }),
  },
  score: {
    command: () => words("score a --json"),
    library: async (yard) => (await yard.run("a")).score(),
    api: (serve) => serve.call("/api/runs/a/score"),
    expected: ({ rows }) => ({ fields: { category: { correct: rows } } }),
  },
  compare: {
    command: () => words("compare a b --json"),
    library: (yard) => yard.compare("a", "b"),
    api: (serve) => serve.call("/api/runs/a/compare/b"),
    expected: ({ rows }) => ({ fields: { category: { broken: Math.ceil(rows / WRONG_EVERY) } } }),
  },
  show: {
    command: () => words("show a --json"),
    library: async (yard) => (await yard.run("a")).summary(),
    api: (serve) => serve.call("/api/runs/a"),
    expected: ({ rows }) => ({ rows: { succeeded: rows } }),
  },
  "show-row": {
    command: ({ rows }) => words(`show a --row ${rows} --json`),
    library: async (yard, { rows }) => (await yard.run("a")).inspect.row(rows),
    api: (serve, { rows }) => serve.call(`/api/runs/a/rows/${rows}`),
    expected: ({ rows }) => ({ row: rows, tasks: [{ status: "succeeded" }] }),
  },
  "export-tasks": {
    command: () => words("export a --tasks"),
    parse: lineCount,
    library: async (yard) => (await (await yard.run("a")).export("tasks.jsonl", { tasks: true })).count,
    api: async (serve) => lineCount(await serve.send("/api/runs/a/export?tasks=true")),
    expected: ({ rows }) => rows,
  },
  "search-rows": {
    ...search("rows", ({ rows }) => ({ text: emailOf(rows - 1) })),
    expected: ({ rows }) => [{ row: rows }],
  },
  "search-tasks": { ...search("tasks", () => ({ status: "failed" })), expected: () => [] },
  spread: { ...chart("spread"), expected: () => ({ fields: [{ field: "category" }] }) },
  timeline: { ...chart("timeline"), expected: () => ({ points: [{ failed: 0 }] }) },
  "distill-estimate": {
    command: () => words("distill a --json"),
    library: async (yard) => (await yard.run("a")).distill(),
    api: (serve) => serve.call("/api/runs/a/distill"),
    expected: ({ rows }) => ({ roles: [{ tasks: Math.min(rows, 30_000) }] }),
  },
  review: review(false),
  "review-random": review(true),
  correct: {
    command: ({ row }) => words(`correct b --row ${row} --set category=other --json`),
    library: async (yard, { row }) => (await yard.run("b")).correct(row, { category: "other" }),
    api: (serve, { row }) => serve.call(`/api/runs/b/rows/${row}/correction`, { set: { category: "other" } }),
    expected: () => ({ result: { category: "other" } }),
  },
  "export-labels": {
    command: () => words("export a --labels category"),
    parse: lineCount,
    library: async (yard) =>
      (await (await yard.run("a")).export("labels.jsonl", { labels: ["category"] })).count,
    api: async (serve) => lineCount(await serve.send("/api/runs/a/export?labels=category")),
    expected: () => 1,
  },
  forget: {
    command: ({ row }) => words(`forget --where email=${emailOf(row - 1)} --json`),
    library: (yard, { row }) => yard.forget({ column: "email", value: emailOf(row - 1) }),
    api: (serve, { row }) => serve.call("/api/forget", { column: "email", value: emailOf(row - 1) }),
    expected: ({ row }) => ({ runs: [{ id: "a", rows: [row], tasks: 1 }], notErased: [] }),
  },
};
