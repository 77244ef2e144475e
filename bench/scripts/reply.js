await mapRows((ticket) => task({ description: ticket.text, subagentType: "support-agent" }));
