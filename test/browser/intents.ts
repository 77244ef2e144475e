const THINGS =
  "card transfer refund top_up pin account payment exchange cash_withdrawal direct_debit passcode".split(" ");
const TROUBLES = "declined pending lost wrong_amount not_recognised fee_charged delayed".split(" ");

/** 77 classes. */
const INTENTS = THINGS.flatMap((thing) => TROUBLES.map((trouble) => `${thing}_${trouble}`));

export const intentTickets = (count: number) =>
  Array.from({ length: count }, (_, at) => {
    const intent = INTENTS[at % 77];
    return {
      id: at,
      text: `Hello, I am writing about this: ${intent.replaceAll("_", " ")}. Please help.`,
      intent,
    };
  });

/** Answers each ticket with its own class, or with a later one where `wrong` holds. */
export const classify = (wrong: string) => `const intents = ${JSON.stringify(INTENTS)};
await mapRows(({ id }) => ({
  triage: { intent: intents[(id + (${wrong} ? 1 + Math.floor(id / 77) % 5 : 0)) % 77] },
  urgent: id % 4 === 0,
}));`;

export const labelled = (count: number) => ({
  rows: intentTickets(count),
  labels: { "triage.intent": "intent" },
});
