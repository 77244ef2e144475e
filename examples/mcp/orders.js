// A role whose tools come from an MCP server.
//   taskyard run orders.js

const questions = ["Where is order A-100?", "What happened to order A-999?"];

return await Promise.all(questions.map((description) => task({ description, subagentType: "order-agent" })));
