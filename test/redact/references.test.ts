import { expect, test } from "vitest";
import { unwrapperFor } from "../../src/orchestrator/distill/wrapper.ts";
import { startOf } from "../../src/shared/clip.ts";
import { describeErrors } from "../../src/shared/schema/problems.ts";
import { startEmbeddings } from "../embeddings/endpoint.ts";
import { createProject, ECHO_ROWS, role, runScript } from "../support/project.ts";
import { toolResults } from "../support/provider.ts";
import { answersOn, read } from "../workspace/rig.ts";
import { PLACEHOLDER, sentBy } from "./secrets.ts";

const FILES = {
  "solved.csv":
    "question,reply\nRefund bo@example.com,Sent to bo@example.com\nRefund me ann@example.com,Done\n",
  "help/refunds.md": `# Refunds\n\nRefunds go through cy@example.com. ${"They take a week. ".repeat(60)}`,
};
const ROWS = [{ text: "A refund for ann@example.com" }];
const SEARCH = { toolCalls: [{ name: "search_knowledge", args: { query: "refunds [EMAIL_1]" } }] };
const placeholdersIn = (text: string) => [...new Set(text.match(PLACEHOLDER))].toSorted().join(" ");

async function resultOf(project, config = {}) {
  const yard = await project.open({ config: { ...project.config, ...config } });
  const { run } = await runScript(yard, ECHO_ROWS, { rows: ROWS });
  return (await Array.fromAsync<any>(run.results()))[0].result;
}

test("values from examples and knowledge are hidden from the model and from embeddings, and never put back", async () => {
  const { model, embedded } = await startEmbeddings();
  const references = {
    examples: { file: "solved.csv", input: "question", output: "reply" },
    knowledge: ["help"],
  };
  const project = await createProject({
    model: (request) =>
      toolResults(request).length > 0 ? placeholdersIn(JSON.stringify(request.body)) : SEARCH,
    config: { subagents: [role("echo", { ...references, redact: ["email"] })] },
    files: FILES,
  });
  const models = { ...project.config.models, vectors: model };
  expect(await resultOf(project, { models, embeddings: "vectors" })).toBe(
    "ann@example.com [EMAIL_2] [EMAIL_3]",
  );
  expect(embedded).toEqual(expect.arrayContaining(["Refund [EMAIL_1]", "refunds [EMAIL_1]"]));
  expect(sentBy(project.provider) + embedded.join()).not.toContain("@example");
});

test("nor are they put back once a summary has retold them, even before any step has seen them", async () => {
  const project = await createProject({
    model: ({ index, user }) =>
      index === 0 ? { ...SEARCH, usage: { inputTokens: 120_000, outputTokens: 1 } } : placeholdersIn(user),
    config: { redact: ["email"], subagents: [role("echo", { knowledge: ["help"] })] },
    files: FILES,
  });
  expect(await resultOf(project)).toBe("ann@example.com [EMAIL_2]");
  expect(project.provider.requests[1].system).toMatch(/^Summarise/);
  expect(sentBy(project.provider)).not.toContain("@example");
});

test("through the command, a config's RegExp is hidden in a script's index and in its tasks", async () => {
  const { model, embedded } = await startEmbeddings();
  const project = await createProject({
    code: `Object.assign(config, { redact: [/ACC-\\d+/], embeddings: "vectors" }).models.vectors = ${JSON.stringify(model)};`,
    files: {
      "in.csv": "text\nClose ACC-17\n",
      "echo.js": `await (await indexRows({ columns: ["text"] })).nearest("ACC-18", 1);\n${ECHO_ROWS}`,
    },
  });
  expect(await project.command("run", "echo.js", "--input", "in.csv", "--out", "out.jsonl")).toMatchObject({
    code: 0,
  });
  expect(await project.readLines("out.jsonl")).toMatchObject([{ result: "re: Close ACC-17" }]);
  expect(embedded).toEqual(["Close [REDACTED_1]", "[REDACTED_1]"]);
  expect(sentBy(project.provider)).not.toContain("ACC-");
});

test("a long sentence of knowledge is never split inside a value", async () => {
  const { model, embedded } = await startEmbeddings();
  const sentence = (value: string) => `${"refunds ".repeat(186)}${value} and so on`;
  const project = await createProject({
    model: (request) => (toolResults(request).length > 0 ? "Done" : SEARCH),
    config: { subagents: [role("echo", { knowledge: ["help"], redact: ["card", /Customer no \d+/] })] },
    files: { "help/card.md": sentence("4111 1111 1111 1111"), "help/own.md": sentence("Customer no 4242") },
  });
  await resultOf(project, { models: { ...project.config.models, vectors: model }, embeddings: "vectors" });
  for (const sent of [project.provider.requests.flatMap(toolResults).join(), embedded.join()]) {
    expect(sent).not.toMatch(/111|4242/);
    expect(placeholdersIn(sent)).toMatch(/CARD.*REDACTED/);
  }
});

test.each(["4111 1111 1111 1111", "ann.lee@example.com", "+1 (415) 555-0132", "ACC-1234"])(
  "a text that is shortened keeps none of %s or all of it",
  (value) => {
    const text = `{"note":"See ${value} soon"}`;
    for (let chars = 13; chars <= 13 + value.length; chars++)
      expect(startOf(text, chars)).toBe('{"note":"See ');
    const unwrap = unwrapperFor(Array.from({ length: 30 }, (_, at) => `Hi ${value.slice(0, -1)}${at}`));
    expect(unwrap(`Hi ${value}`)).toBe(value);
  },
);

test("the file tools and a repair's message show none of a value or all of it", async () => {
  const card = "4111 1111 1111 1111";
  const words = (chars: number) => "word ".repeat(chars / 5);
  const workspace = {
    "before.txt": `${words(200)}${card} ${words(90)}needle ${words(500)}`,
    "after.txt": `${words(200)}needle ${words(180)}${card} ${words(500)}`,
    "long.txt": `${words(9990)}${card} ${words(500)}`,
  };
  const answers = await answersOn(workspace, [[["grep", { pattern: "needle" }], read("/long.txt")]]);
  expect(answers[0].match(/needle/g)).toHaveLength(2);
  const repair = describeErrors([
    { instancePath: "", keyword: "false schema", data: words(70) + card },
  ] as any);
  for (const text of [...answers, repair]) expect(text.replaceAll(card, "")).not.toContain("111");
});
