import { expect, test } from "vitest";
import { blocksOf } from "../docs/pages.ts";
import { createProject } from "../support/project.ts";
import { sharedRedisUrl } from "../support/redis.ts";
import { runProgram } from "./program.ts";

const examples = blocksOf("docs/library.md", "js");
const opening = examples[0]!.slice(0, examples[0]!.indexOf("const run"));

const OUTPUTS = [
  ["the first program", "completed 0\n1 re: Where is my invoice?\n2 re: The export button does nothing.\n"],
  ["rows from a generator", "Wrote 2 rows\n"],
  ["events", "Starting\ncompleted\n"],
  ["resuming", "budget\ncompleted\n"],
  ["cancelling", "cancelled\n"],
  ["approvals", "Refunded 20\n"],
  ["a worker and a server", "completed\n"],
];

const REFUND = `
  import { tool } from "@langchain/core/tools";
  const schema = { type: "object", properties: { amount: { type: "number" } } };
  config.interpreter = { ptc: [tool(({ amount }) => "Refunded " + amount, { name: "refund", description: "Refunds.", schema })] };
  config.interruptOn = { refund: true };`;

test("each example of the library's page is run", () => {
  expect(examples).toHaveLength(OUTPUTS.length);
});

test.for(OUTPUTS.map(([name, output], index) => [name, output, index] as const))(
  "the example of %s prints what it should, and ends by itself",
  async ([name, output, index]) => {
    const project = await createProject({
      code: name === "approvals" ? REFUND : "",
      files: { "tickets.csv": "status,text\nopen,a\nclosed,b\nopen,c\n" },
    });
    const code = (index > 0 ? opening : "") + examples[index];
    expect((await runProgram(project, code, { TASKYARD_REDIS_URL: sharedRedisUrl() })).stdout).toBe(output);
  },
);
