// Search until nothing is new: each round is told what the earlier ones found.
//   taskyard run dead-code.js --input sample-project.jsonl

const MAX_ROUNDS = 5;
const MAX_ITEMS_PER_ROUND = 20;

const files = await readRows();
const code = files.map(({ path, content }) => `File ${path}:\n${content}`).join("\n\n");

const report = {
  type: "object",
  properties: {
    items: {
      type: "array",
      items: {
        type: "object",
        properties: {
          file: { type: "string", enum: files.map(({ path }) => path) },
          symbol: { type: "string" },
          evidence: { type: "string", description: "Why nothing reachable uses it" },
        },
        required: ["file", "symbol", "evidence"],
      },
    },
  },
  required: ["items"],
};

const known = new Map();
let rounds = 0;
let added;
do {
  rounds += 1;
  const knownIds = [...known.keys()].join("\n") || "nothing yet";
  const { items } = await task({
    description: `Find up to ${MAX_ITEMS_PER_ROUND} items of dead code.\n\n${code}\n\nAlready known:\n${knownIds}`,
    subagentType: "analyzer",
    responseSchema: report,
    label: `round ${rounds}`,
  });
  added = 0;
  for (const item of items) {
    const id = `${item.file}:${item.symbol}`;
    if (known.has(id) || added === MAX_ITEMS_PER_ROUND) continue;
    known.set(id, { id, ...item });
    added += 1;
  }
} while (added > 0 && rounds < MAX_ROUNDS);

return { items: [...known.values()], rounds, stopReason: added === 0 ? "nothing new" : "round limit" };
