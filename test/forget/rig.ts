import { tool } from "@langchain/core/tools";
import { expect } from "vitest";
import { mastersOf } from "../../src/shared/redis/clients.ts";
import { startEmbeddings } from "../embeddings/endpoint.ts";
import { createProject, role } from "../support/project.ts";

export const MARKER = "zq7marker4x";
export const ANN = { column: "email", value: "ann@example.com" };

/** Tickets that share words, so that each is among the others' hits. Those at `anns` are Ann's. */
export const ticketsWith = (anns: number[], count = 4) =>
  Array.from({ length: count }, (_, id) =>
    anns.includes(id)
      ? { id, email: ANN.value, text: `${MARKER} my card ${id} was stolen in town`, note: `${MARKER} label` }
      : { id, email: `user${id}@example.com`, text: `my card ${id} has not come yet`, note: "other" },
  );

export const ask = (name: string, description = "row.text") =>
  `task({ description: ${description}, subagentType: "${name}" })`;

/** Answers with its task's text. The clerk first calls `refund` with it, and the writer saves it in a file. */
function model({ system, user, messages }) {
  const isFirst = !messages.some((each) => each.role === "tool");
  const text = user.split("Now do this task:\n").at(-1);
  if (system.startsWith("clerk") && isFirst) return { toolCalls: [{ name: "refund", args: { text } }] };
  if (system.startsWith("writer") && isFirst) {
    const args = { file_path: `/out/${/card (\d+)/.exec(text)![1]}.md`, content: text };
    return { toolCalls: [{ name: "write_file", args }] };
  }
  if (system.startsWith("refuser")) return { refusal: `No: ${text}` };
  return system.startsWith("judge") ? "judged" : `re: ${text}`;
}

/** A desk whose roles use every feature that stores text. */
export async function openDesk({ redisUrl = undefined as any, examples = ticketsWith([]) } = {}) {
  const calls: string[] = [];
  const textTool = (name: string, more = {}) =>
    tool(({ text }: any) => (calls.push(`${name} ${text}`), `${name} of ${text}`), {
      name,
      description: name,
      schema: { type: "object", properties: { text: { type: "string" } } },
      ...more,
    });
  const [refund, find] = [textTool("refund"), textTool("find", { metadata: { readOnly: true } })];
  const embeddings = await startEmbeddings();
  const files = {
    "solved.jsonl": examples.map((row) => JSON.stringify({ ...row, queue: "cards" })).join("\n"),
  };
  const project = await createProject({ model, redisUrl, files });
  const config = {
    ...project.config,
    models: { ...project.config.models, embed: embeddings.model },
    embeddings: "embed",
    redact: ["email"],
    interpreter: { ptc: [refund, find] },
    subagents: [
      ...["echo", "judge", "refuser"].map((name) => role(name)),
      role("clerk", { tools: [refund] }),
      role("clerk2", { tools: [refund], interruptOn: { refund: true } }),
      role("writer", { files: true }),
      role("pupil", { examples: { file: "solved.jsonl", input: "text", output: "queue" } }),
    ],
  };
  return { project, calls, yard: await project.open({ config }) };
}

/** The text of every key, by its name within the namespace. */
export async function dump(yard): Promise<Record<string, string>> {
  const { redis, namespace } = yard.project.store;
  const readers = {
    string: (key) => redis.get(key),
    hash: async (key) => Object.entries(await redis.hgetall(key)),
    list: (key) => redis.lrange(key, 0, -1),
    set: (key) => redis.smembers(key),
    zset: (key) => redis.zrange(key, 0, -1),
    stream: (key) => redis.xrange(key, "-", "+"),
    none: () => "",
  };
  const keys = (await Promise.all(mastersOf(redis).map((node) => node.keys(`${namespace}:*`)))).flat();
  const entries = keys.map(async (key) => [
    key.slice(namespace.length + 1),
    JSON.stringify(await readers[await redis.type(key)](key)),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

export async function keysWithAnn(yard) {
  const hasAnn = (entry: string[]) => [MARKER, ANN.value].some((text) => entry.join().includes(text));
  return Object.entries(await dump(yard))
    .filter(hasAnn)
    .map(([key]) => key)
    .toSorted();
}

/** Does what a report offers, after which nothing of Ann's may be left. */
export async function expectGoneOrListed(yard, { notErased }) {
  for (const name of new Set(notErased.filter(({ kind }) => kind === "run").map((each) => each.name))) {
    const run = await yard.run(name);
    await run.cancel();
    await run.delete();
  }
  for (const { name } of notErased.filter(({ kind }) => kind === "thread")) await yard.deleteThread(name);
  expect(await keysWithAnn(yard)).toEqual([]);
}

export const causesOf = ({ notErased }) => notErased.map(({ name, cause }) => `${name} ${cause}`);
export const rowsOf = async (yard, id: string) => Array.fromAsync((await yard.run(id)).results());
