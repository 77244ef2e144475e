export default {
  model: "main",
  models: { main: { name: "gpt-6-luna" } },
  subagents: [
    {
      name: "support-agent",
      description: "Answers a customer's request",
      systemPrompt: "You answer customers briefly and kindly. Never invent a policy.",
      // A folder of skills. Only each one's name and description go into the prompt.
      skills: ["./skills"],
    },
  ],
};
