const classification = {
  type: "object",
  properties: { category: { type: "string", enum: ["bug", "feature", "question", "unknown"] } },
  required: ["category"],
  additionalProperties: false,
};
const handlers = { bug: "bug-fixer", feature: "feature-analyst", question: "support-agent" };

await mapRows(async (ticket) => {
  const { category } = await task({
    description: `Classify:\n${ticket.text}`,
    subagentType: "classifier",
    responseSchema: classification,
  });
  if (!handlers[category]) return { category, unhandled: "not enough to go on" };
  return { category, reply: await task({ description: ticket.text, subagentType: handlers[category] }) };
});
