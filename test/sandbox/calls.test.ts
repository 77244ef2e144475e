import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { answer, errorOf, open, resultIn, resultOf, run, script, START_MS, TASK } from "./harness.ts";

describe("task()", () => {
  test("numbers its commands from the script's first number, and takes the aliases", async () => {
    const code = `await Promise.all([${TASK}, task({ description: "y", subagent_type: "classifier", response_schema: { type: "string" }, label: "L" })])`;
    const sandbox = open();
    expect(await sandbox.deliver([script(code, 7)])).toStrictEqual([
      { type: "task", seq: 7, role: "writer", description: "x" },
      { type: "task", seq: 8, role: "classifier", description: "y", schema: '{"type":"string"}', label: "L" },
    ]);
    expect(resultIn(await sandbox.deliver([answer(8, "b"), answer(7, "a")]))).toEqual(["a", "b"]);
  });

  test("sends each task the schema as it was at the call", async () => {
    const commands = await run(`const responseSchema = {};
      for (let i = 0; i < 60; i++) { responseSchema.const = i % 20; task({ description: "x", subagentType: "writer", responseSchema }) }`);
    expect(commands.slice(0, -1).map(({ schema }) => schema)).toEqual(
      Array.from({ length: 60 }, (_, i) => `{"const":${i % 20}}`),
    );
  });

  test.each([
    ['"x"', /takes one object/],
    ['{ description: "x", role: "writer" }', /no key "role".*"subagentType"/],
    ['{ description: "x", subagentType: "y" }', /no role "y".*"classifier", "writer"/],
    ['{ description: "x" }', /subagentType is undefined.*"classifier"/],
    ['{ description: " ", subagentType: "writer" }', /description is empty/],
    ['{ description: "x".repeat(5e6), subagentType: "writer" }', /the limit is 4194304/],
    [
      '{ description: "x", subagentType: "writer", responseSchema: { type: "strnig" } }',
      /responseSchema.*type/,
    ],
    [
      '{ description: "x", subagentType: "writer", responseSchema: { parse() {} } }',
      /responseSchema.parse is a function/,
    ],
    [
      '{ description: "x", subagentType: "writer", responseSchema: { title: "x".repeat(3e5) } }',
      /longer than the limit/,
    ],
  ])("refuses %s before any command", async (options, message) => {
    expect(await run(`await task(${options})`)).toMatchObject([
      { type: "threw", error: { message: expect.stringMatching(message) } },
    ]);
  });

  const error = { name: "TaskError", message: "no", code: "refused", subagentType: "writer", taskId: "r/0" };
  const rejection = { type: "reject", timeMs: START_MS, seq: 0, error };

  test("that rejects early is an ordinary rejection at the later await", async () => {
    const code = `const early = ${TASK}; await ${TASK}; try { await early } catch (e) { [e instanceof TaskError, e instanceof Error, e] }`;
    expect(await resultOf(code, [rejection, answer(1, "")])).toEqual([true, true, error]);
  });

  test("that rejects points at its await", async () => {
    expect(await errorOf(`1;\nconst a = await ${TASK}`, [rejection])).toEqual({
      ...error,
      line: 2,
      column: 11,
    });
  });

  test("is absent without roles", async () => {
    expect(await resultOf("typeof task", [], { roles: null })).toBe("undefined");
  });
});

describe("tools", () => {
  test("are called in camelCase, up to the limit for each script", async () => {
    const code = "for (let id = 0; ; id++) await tools.lookUpOrder({ id })";
    const commands = await open().deliver([script(code), answer(0, 1), answer(1, 1), script(code, 2)]);
    expect(commands).toMatchObject([
      { type: "tool", seq: 0, name: "look_up-order", args: '{"id":0}' },
      { type: "tool", seq: 1 },
      { type: "threw", error: { message: expect.stringContaining("maxPtcCalls") } },
      { type: "tool", seq: 2 },
    ]);
  });

  test("are listed when one is unknown", async () => {
    expect((await errorOf("tools.nope()")).message).toContain('"lookUpOrder"');
  });

  test("that aren't listed stay out of reach of a script that changes prototypes", async () => {
    const code =
      "Object.prototype.toJSON = () => ({ type: 'tool', seq: 0, name: 'refund', args: '{}' }); console.log(1)";
    expect(await run(code)).toMatchObject([{ type: "threw", fatal: true }]);
  });
});

describe("timers", () => {
  test("fire with the delivery's time, and can be cleared", async () => {
    const code =
      "clearTimeout(setTimeout(() => {}, 5)); [await new Promise((done) => setTimeout(done, 100, 'a')), Date.now()]";
    expect(await run(code, [answer(1, null, START_MS + 101)])).toEqual([
      { type: "timer", seq: 0, dueMs: START_MS + 5 },
      { type: "clearTimer", seq: 0 },
      { type: "timer", seq: 1, dueMs: START_MS + 100 },
      { type: "returned", value: `["a",${START_MS + 101}]` },
    ]);
  });

  test("end the script when a callback throws", async () => {
    expect(
      (await errorOf(`setTimeout(() => { throw new Error("late") }); await ${TASK}`, [answer(0, null)]))
        .message,
    ).toBe("late");
  });
});

describe("a replay", () => {
  test("reads the delivery's clock, in UTC and US English", async () => {
    const code = `class Later extends Date {}; const format = new Intl.DateTimeFormat();
      [+new Date(), +new Later(), +new (new Date(0).constructor)(), Date().slice(0, 24), new Date().getHours(), format.format(),
       format.formatToParts()[4].value, format.resolvedOptions().locale, format.resolvedOptions().timeZone, (1234.5).toLocaleString()]`;
    expect(await resultOf(code)).toEqual([
      START_MS,
      START_MS,
      START_MS,
      "Thu Jan 15 2026 12:00:00",
      12,
      "1/15/2026",
      "2026",
      "en-US",
      "UTC",
      "1,234.5",
    ]);
  });

  test("has nothing of the host, and nothing that could differ", async () => {
    const names =
      "process require fetch performance WeakRef FinalizationRegistry Atomics WebAssembly Temporal".split(
        " ",
      );
    expect(await resultOf(`${JSON.stringify(names)}.filter((name) => name in globalThis)`)).toEqual([]);
    expect(await resultOf("new Error().stack")).not.toContain("/");
  });

  test("draws evenly spread numbers that depend on the seed", async () => {
    const draw = async (seed) =>
      resultIn(await open().deliver([script("Array.from({ length: 5000 }, Math.random)", 0, seed)]));
    const numbers = await draw("a");
    expect(await draw("a")).toEqual(numbers);
    expect((await draw("b"))[0]).not.toBe(numbers[0]);
    expect(numbers.every((number) => number >= 0 && number < 1)).toBe(true);
    expect(numbers.reduce((sum, number) => sum + number) / numbers.length).toBeCloseTo(0.5, 1);
  });

  test("gives the same commands however deliveries are batched", async () => {
    const code = `const all = [0, 1, 2, 3].map(async (depth) => { const value = await ${TASK}; while (depth--) await null; return value });
      const first = await Promise.race(all); console.log(first, Date.now(), Math.random()); await Promise.all(all); first`;
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }), async (order) => {
        const deliveries = order.map((seq, index) => answer(seq, seq, START_MS + index));
        const sandbox = open();
        const oneByOne = await Promise.all(
          [script(code), ...deliveries].map((delivery) => sandbox.deliver([delivery])),
        );
        sandbox.dispose();
        expect(await run(code, deliveries)).toEqual(oneByOne.flat());
        expect(resultIn(oneByOne.flat())).toBe(order[0]);
      }),
      { seed: 1, numRuns: 15 },
    );
  });
});
