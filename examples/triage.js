/// <reference types="taskyard/script" />
// Classify, then route: each ticket takes exactly one branch.
//   taskyard run triage.js --input tickets.csv --out results.jsonl

const classification = {
  type: "object",
  properties: {
    category: { type: "string", enum: ["bug", "feature", "question", "unknown"] },
    reason: { type: "string", description: "One sentence on why this category fits" },
  },
  required: ["category", "reason"],
};
const handlers = { bug: "bug-fixer", feature: "feature-analyst", question: "support-agent" };
const counts = { bug: 0, feature: 0, question: 0, unknown: 0 };

await mapRows(async (ticket) => {
  // The subject column is optional.
  const description = "subject" in ticket ? `${ticket.subject}\n\n${ticket.text}` : ticket.text;
  const { category, reason } = await task({
    description,
    subagentType: "classifier",
    responseSchema: classification,
  });
  counts[category] += 1;
  if (category === "unknown") return { category, unhandled: reason };
  return { category, reply: await task({ description, subagentType: handlers[category] }) };
});

// The last expression is the result.
counts;
