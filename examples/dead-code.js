// Search until nothing is new: each round is told what the earlier ones found.
//   taskyard run dead-code.js --workspace sample-project

const SOURCE_FILES = "**/*.{js,jsx,mjs,cjs,ts,tsx,py,go,rs,java,rb}";
const MAX_ROUNDS = 5;
const MAX_ITEMS_PER_ROUND = 20;

const files = (await tools.glob({ pattern: SOURCE_FILES })).split("\n").filter(Boolean);
if (files.length === 0)
  throw new Error(`No file matches ${SOURCE_FILES}. Add --workspace DIR, or change the pattern.`);

const report = {
  type: "object",
  properties: {
    items: {
      type: "array",
      items: {
        type: "object",
        properties: {
          file: { type: "string", description: "Its path from the root, such as /src/main.js" },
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
    description: `Find up to ${MAX_ITEMS_PER_ROUND} items of dead code in the files that match ${SOURCE_FILES}.\n\nAlready known:\n${knownIds}`,
    subagentType: "analyzer",
    responseSchema: report,
    label: `round ${rounds}`,
  });
  added = 0;
  for (const item of items) {
    // One spelling for each file, so that an item is recognised when it comes up again.
    const file = item.file.replace(/^\.?\/?(?=[^./])/, "/");
    const id = `${file}:${item.symbol}`;
    if (known.has(id) || added === MAX_ITEMS_PER_ROUND) continue;
    known.set(id, { id, ...item, file });
    added += 1;
  }
} while (added > 0 && rounds < MAX_ROUNDS);

return { items: [...known.values()], rounds, stopReason: added === 0 ? "nothing new" : "round limit" };
