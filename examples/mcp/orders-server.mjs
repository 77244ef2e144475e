// A small MCP server on standard input and output, with made-up orders.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const orders = new Map([
  ["A-100", "shipped on Monday"],
  ["A-101", "waiting for payment"],
]);

serveStdio(() => {
  const server = new McpServer({ name: "orders", version: "1.0.0" });
  server.registerTool(
    "order_status",
    { description: "Says where an order stands.", inputSchema: z.object({ id: z.string() }) },
    ({ id }) => ({
      content: [{ type: "text", text: orders.get(id) ?? `There is no order ${id}.` }],
      isError: !orders.has(id),
    }),
  );
  return server;
});
