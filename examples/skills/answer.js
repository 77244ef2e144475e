// A role with a skill: it reads the refund rules only for a request that needs them.
//   taskyard run answer.js

const requests = ["I paid for a year 10 days ago. Can I have a refund?", "Thank you, that solved it!"];

return await Promise.all(requests.map((description) => task({ description, subagentType: "support-agent" })));
