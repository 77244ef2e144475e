// npm install @langchain/mcp-adapters @modelcontextprotocol/server zod
import { join } from "node:path";
import { MCPAdapter } from "@langchain/mcp-adapters";

// Each process that loads this config starts its own server, which ends with it.
const mcp = new MCPAdapter({
  servers: { orders: { command: process.execPath, args: [join(import.meta.dirname, "orders-server.mjs")] } },
});

export default {
  model: "main",
  models: { main: { name: "gpt-6-luna" } },
  subagents: [
    {
      name: "order-agent",
      description: "Answers questions about orders",
      systemPrompt: "You answer questions about orders. Look each one up, and say so if you can't find it.",
      tools: await mcp.listTools(),
    },
  ],
};
