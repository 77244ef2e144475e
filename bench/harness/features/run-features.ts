// The features that change how a run goes. Each script checks its own answers, and returns how many were right.
import { openAsBlob, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { RunOptions, RunSummary } from "../../../src/index.ts";
import { importBuilt } from "../built.ts";
import { CLASSIFIER } from "../roles.ts";
import { categoryIn, CUES } from "../tickets.ts";
import type { Feature, Settings, Trial } from "./feature.ts";
import { REPEAT_EVERY, SCREENSHOTS } from "./inputs.ts";

const CHOICES = JSON.stringify(Object.keys(CUES));
const SCHEMA = `{ type: "object", properties: { category: { enum: ${CHOICES} } }, required: ["category"] }`;
const ZOD = `import { z } from "zod"; const schema = z.object({ category: z.enum(${CHOICES}) });`;
const PYTHON_CLIENT = join(import.meta.dirname, "client.py");
/** Long enough for a provider to cache. */
const LONG_PROMPT = "Sort the ticket by what the customer needs, not by its tone. ".repeat(150);

export function classify({ head = `const schema = ${SCHEMA};`, more = "", right = "right" } = {}): string {
  return `${head}
const cues = ${JSON.stringify(CUES)};
let right = 0;
const { total } = await mapRows(async ({ id, text }, index) => {
  const answer = await task({ description: id + ": " + text, subagentType: "${CLASSIFIER}", responseSchema: schema, ${more} });
  if (text.startsWith(cues[answer.category])) right++;
  return answer;
});
${right};`;
}

const searching = (body: string): string => `const index = await indexRows({ columns: ["text"] });\n${body}`;
const repeats = ({ rows }: Trial): object => ({
  status: "completed",
  result: Math.floor(rows / REPEAT_EVERY),
});

interface RunFeature extends Partial<Feature> {
  script?: string;
  flags?: string[];
  options?: Pick<RunOptions, "params" | "batch" | "budget" | "labels" | "limit" | "random" | "simulate">;
  hasScreenshots?: true;
}

function run({ script = classify(), flags = [], options, hasScreenshots, ...feature }: RunFeature): Feature {
  const tickets = ({ inputs }: Trial): string => join(inputs, "tickets.csv");
  const shots = ({ inputs }: Trial): string => join(inputs, "shots");
  const posted = (folder: string): object =>
    Object.fromEntries(
      readdirSync(folder).map((name) => [name, { base64: readFileSync(join(folder, name), "base64") }]),
    );
  return {
    off: "run",
    command: (trial) => [
      ..."run script.js --json --input".split(" "),
      tickets(trial),
      ...(hasScreenshots ? ["--workspace", shots(trial)] : []),
      ...flags,
    ],
    async library(yard, trial, { readRowsFile }) {
      const [rows, workspace] = [readRowsFile(tickets(trial)), hasScreenshots && shots(trial)];
      return (await yard.start({ script: { file: "script.js" }, rows, workspace, ...options })).wait();
    },
    async api(serve, trial) {
      const body = new FormData();
      body.set(
        "run",
        JSON.stringify({ script, workspace: hasScreenshots && posted(shots(trial)), ...options }),
      );
      body.set("file", await openAsBlob(tickets(trial)), "tickets.csv");
      let summary = JSON.parse(await serve.send("/api/runs/upload", { method: "POST", body })) as RunSummary;
      while (summary.status === "queued" || summary.status === "running")
        summary = await serve.call("/api/runs?wait=600", { id: summary.id, script });
      return summary;
    },
    expected: ({ rows }) => ({ status: "completed", result: rows }),
    ...feature,
    files: { "script.js": script, ...feature.files },
  };
}

const examples = ({ inputs }: Trial): object => ({
  examples: { file: join(inputs, "solved.csv"), input: "text", output: "category" },
});

const hasExamples: Feature["sends"] = ({ user }) => user.includes("<example>");

async function withTool(metadata: object): Promise<Settings> {
  const { accountTool } = await import("../account-tool.ts");
  return { role: { tools: [Object.assign(accountTool, { metadata })] } };
}

export const RUN_FEATURES: Record<string, Feature> = {
  run: run({ off: undefined, python: ({ inputs }) => [PYTHON_CLIENT, join(inputs, "tickets.csv")] }),
  anthropic: run({
    config: () => ({ model: { name: "claude-haiku-4-5", provider: "anthropic" } }),
    sends: ({ path }) => path.endsWith("/messages"),
  }),
  endpoints: run({
    config: () => ({ model: { endpoints: [{ apiKey: "east" }, { apiKey: "west" }] } }),
    sends: ({ headers }) => /east|west/.test(headers.authorization!),
  }),
  fallback: run({
    config: ({ urls }) => ({
      model: { baseUrl: urls.down, fallback: "backup", fallbackAfterMs: 1 },
      models: { backup: { name: "gpt-4o" } },
    }),
    sends: ({ body }) => body.model === "gpt-4o",
  }),
  "long-prompt": run({ config: () => ({ role: { systemPrompt: LONG_PROMPT } }) }),
  caching: run({
    off: "long-prompt",
    config: () => ({ model: { name: "gpt-5.6", provider: "openai" }, role: { systemPrompt: LONG_PROMPT } }),
    sends: ({ body }) => "prompt_cache_key" in body,
  }),
  cap: run({
    flags: ["--max-cost", "100"],
    options: { budget: { maxCostUsd: 100 } },
    sends: ({ body }) => "max_tokens" in body || "max_completion_tokens" in body,
  }),
  estimate: run({
    flags: ["--simulate", "--limit", "50", "--random"],
    options: { simulate: true, limit: 50, random: true },
    off: undefined,
    expected: () => ({ status: "completed", simulated: true, rows: { succeeded: 50 } }),
  }),
  labels: run({
    flags: ["--label", "category=truth"],
    options: { labels: { category: "truth" } },
  }),
  batch: run({
    flags: ["--batch"],
    options: { batch: true },
    config: ({ urls }) => ({ model: { baseUrl: urls.batches, provider: "openai" } }),
  }),
  "read-only-tool": run({ config: () => withTool({ readOnly: true }) }),
  "call-log": run({ off: "read-only-tool", config: () => withTool({}) }),
  attachments: run({
    script: classify({ more: `attachments: [{ path: (index % ${SCREENSHOTS}) + ".png" }]` }),
    hasScreenshots: true,
    sends: ({ body }) => JSON.stringify(body).includes("data:image/png"),
  }),
  redact: run({
    config: () => ({ redact: ["email", "phone", "card", "iban", /ACC-\d+/] }),
    sends: ({ user }) => !/@|7946/.test(user.replace(/^T\d+/, "")),
  }),
  examples: run({
    config: (trial) => ({ role: examples(trial) }),
    sends: hasExamples,
  }),
  embeddings: run({
    off: "examples",
    config: (trial) => ({
      role: examples(trial),
      embeddings: "vectors",
      models: { vectors: { name: "text-embedding-3-small" } },
    }),
    sends: hasExamples,
  }),
  knowledge: run({
    off: "read-only-tool",
    config: ({ inputs }) => ({ role: { knowledge: [join(inputs, "help")] } }),
    sends: ({ body }) => body.tools[0].function.name === "search_knowledge",
  }),
  distill: run({
    script: classify({ right: "right / total >= 0.95" }),
    config: () => ({ role: { distill: { agreement: 0.95 } } }),
    expected: () => ({ status: "completed", result: true }),
  }),
  traces: run({ env: ({ urls }) => ({ OTEL_EXPORTER_OTLP_ENDPOINT: urls.collector }) }),
  zod: run({ script: classify({ head: ZOD }) }),
  imports: run({
    script: classify({ head: `import { schema } from "./schema.ts";` }),
    files: { "schema.ts": `export const schema: object = ${SCHEMA};` },
    // A posted script can import no file.
    api: undefined,
  }),
  params: run({
    script: classify({ more: "label: params.product.toUpperCase()" }),
    flags: ["--param", "product=Acme"],
    options: { params: { product: "Acme" } },
  }),
  nearest: run({
    script: searching(`let found = 0;
await mapRows(async (row, at) => {
  const hits = await index.nearest(at, 5);
  if (at % ${REPEAT_EVERY} === ${REPEAT_EVERY - 1} && hits.some((hit) => hit.index === at - 1)) found++;
});
found;`),
    expected: repeats,
  }),
  groups: run({
    script: searching(`(await index.groups({ minScore: 0.9 }))
  .flatMap((group) => group.filter((at) => at % ${REPEAT_EVERY} === ${REPEAT_EVERY - 1} && group.includes(at - 1))).length;`),
    expected: repeats,
  }),
  workflow: {
    off: "run",
    files: { "script.js": classify() },
    config: ({ inputs }, { readRowsFile }) => ({
      workflows: {
        triage: {
          script: "./script.js",
          key: "id",
          columns: ["text"],
          async *source() {
            const rows: object[] = [];
            for await (const row of readRowsFile(join(inputs, "tickets.csv")))
              if (rows.push(row) === 100) yield { rows: rows.splice(0), cursor: row.id as string };
            yield { rows, cursor: "end" };
          },
          deliver() {},
        },
      },
    }),
    command: () => ["sync", "triage", "--yes", "--json"],
    library: async (yard) => (await yard.workflow("triage")).sync(),
    api: (serve) => serve.call("/api/workflows/triage/sync", {}),
    expected: ({ rows }) => ({ status: { delivered: rows } }),
  },
  testing: {
    off: "run",
    files: { "script.js": classify() },
    async library(_yard, { inputs }, { readRowsFile }) {
      const { runScript } =
        await importBuilt<typeof import("../../../src/testing/index.ts")>("testing/index.js");
      const { result } = await runScript({
        script: { file: "script.js" },
        rows: await Array.fromAsync(readRowsFile(join(inputs, "tickets.csv"))),
        task: ({ description }) => ({ category: categoryIn(description) }),
      });
      return result;
    },
    expected: ({ rows }) => rows,
  },
};
