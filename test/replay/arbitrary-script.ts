import * as fc from "fast-check";

// Every step notes what it saw, with the clock and a random number, and each description depends on all notes so far.
// So a replay that differs anywhere asks for other tasks, and returns another trace.
const PRELUDE = `
const trace = [];
const note = (value) => {
  const line = [trace.length, JSON.stringify(value)?.slice(0, 40), Date.now(), Math.random()].join(" ");
  trace.push(line);
  console.log(line);
  return value;
};
const ask = (word) => task({ description: [word, trace.length, Date.now(), Math.random()].join(" "), subagentType: "echo" }).then(note);
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms)).then(() => note("woke"));
const caught = (error) => note(error.code ?? error.name);
`;

/** An expression whose value is a promise. */
const { step } = fc.letrec<{ step: string }>((tie) => {
  const steps = fc.array(tie("step"), { minLength: 1, maxLength: 3 });
  return {
    step: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      fc.constantFrom(`ask("answer")`, `ask("answer")`, `ask("refuse")`),
      fc.nat(20).map((ms) => `wait(${ms})`),
      fc
        .tuple(fc.constantFrom("all", "race", "allSettled", "any"), steps)
        .map(([name, parts]) => `Promise.${name}([${parts.join(", ")}]).then(note)`),
      steps.map((parts) => `(async () => { ${parts.map((part) => `await ${part};`).join(" ")} })()`),
      fc
        .tuple(fc.nat(3), tie("step"))
        .map(
          ([turns, body]) => `(async () => { for (let turn = 0; turn < ${turns}; turn++) await ${body}; })()`,
        ),
      tie("step").map(
        (body) => `(async () => { try { await ${body}; } catch (error) { caught(error); } })()`,
      ),
      fc.tuple(tie("step"), tie("step")).map(([one, other]) => `(Math.random() < 0.5 ? ${one} : ${other})`),
      tie("step").map(
        (body) =>
          `(async () => { const timer = setTimeout(() => note("late"), 5); await ${body}; clearTimeout(timer); })()`,
      ),
    ),
  };
});

/** Scripts that run random steps side by side, and for each row, and return their trace. */
export const arbitraryScript = fc
  .tuple(fc.array(step, { minLength: 2, maxLength: 4 }), step)
  .map(([steps, ofRow]) => {
    const all = [...steps, `mapRows(() => ${ofRow})`].map((each) => `${each}.catch(caught)`);
    return `${PRELUDE}await Promise.all([${all.join(",\n")}]);\nreturn trace;`;
  });
