import { tool } from "@langchain/core/tools";
import { z } from "zod";
import { accountFor, TOOL } from "./roles.ts";

export const accountTool = tool(({ ticketId }) => accountFor(ticketId), {
  name: TOOL,
  description: "Looks up the account of the customer who wrote a ticket",
  schema: z.object({ ticketId: z.string() }),
});
