import type { ProviderHandler } from "../support/provider.ts";

export const WRITTEN_SCRIPT = `await mapRows((row) => task({ description: row.text, subagentType: "classifier" }));`;

/** Simulated. As the main agent it runs one script, and as a role it goes by the word "crash". */
export const scriptedModel: ProviderHandler = ({ body, messages, schema, user }) => {
  if (body.tools?.some((tool) => (tool.function ?? tool).name === "eval")) {
    const isAnswered = messages.at(-1)!.role === "tool";
    return isAnswered ? "All done." : { toolCalls: [{ name: "eval", args: { code: WRITTEN_SCRIPT } }] };
  }
  if (!schema) return `re: ${user}`;
  const category = /crash/i.test(user) ? "bug" : "question";
  return { json: { category, ...(schema.properties.reason && { reason: "Its words say so." }) } };
};
