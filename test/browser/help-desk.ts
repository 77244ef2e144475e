import { role, roleOf } from "../support/project.ts";

const TEXTS = [
  "The app crashes as soon as I attach a photo from the gallery.",
  "How do I give a contractor access without paying for another seat?",
  "Where can I download last year's invoices?",
];

export const TRIAGE = `// Classify, then answer.
const schema = { type: "object", properties: { category: { enum: ["bug", "question"] } }, required: ["category"] };
await mapRows(async ({ text }) => {
  const { category } = await task({ description: text, subagentType: "classifier", responseSchema: schema });
  return { category, reply: await task({ description: text, subagentType: "support" }) };
});`;

export const REFUND = `await task({ description: "Please refund order 4711.", subagentType: "billing" })`;

/** Every third is a bug, and the fifth is the one that the model refuses. */
export const deskTickets = (count: number) =>
  Array.from({ length: count }, (_, at) => ({
    id: `T-${at + 1}`,
    text: at === 4 ? "Something forbidden" : TEXTS[at % 3],
  }));

/** A project's options, and a switch for its simulated model. */
export function helpDesk() {
  const state = { refuses: true };
  const model = (request) => {
    const { user, messages } = request;
    if (roleOf(request) === "classifier")
      return { json: { category: user.includes("crash") ? "bug" : "question" } };
    if (roleOf(request) === "billing") {
      const last = messages.at(-1);
      return last.role === "tool"
        ? `The tool said: ${last.content}`
        : { toolCalls: [{ name: "refund", args: { order: "4711", usd: 40 } }] };
    }
    return state.refuses && user.includes("forbidden")
      ? { refusal: "I can't help with that." }
      : `Thanks for writing. About: ${user}`;
  };
  const code = `
    import { tool } from "@langchain/core/tools";
    import { z } from "zod";
    const schema = z.object({ order: z.string(), usd: z.number() });
    const refund = tool(({ usd }) => "refunded " + usd, { name: "refund", description: "Refunds an order.", schema });
    config.subagents.push({ ...${JSON.stringify(role("billing"))}, tools: [refund], interruptOn: { refund: true } });`;
  const config = { subagents: [role("classifier"), role("support")] };
  return { state, model, code, config, main: { requestsPerMinute: 60_000 } };
}
