import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { answer, errorOf, open, resultIn, resultOf, run, script, TASK } from "./harness.ts";

describe("a script's result", () => {
  test.each([
    ["const a = await 20\na + 1 // done", 21],
    ["if (true) return 1; 2", 1],
    ["const a = 1", null],
    ["", null],
    ["try { throw 1 } catch { if (false) 'a'; else('b') }", "b"],
    ["f(); function f() { return 3 }", 3],
    ["interface A { b: number }\nconst a: A = { b: 1 }; a.b as number", 1],
    ["const f = (x) => x; f<Array>(5)", 5],
    ["const a = 1, b = 2; a < b > (0)", true],
    ["[new Set([1]), new Map([['a', 1]]), new Map([[1, 2]])]", [[1], { a: 1 }, [[1, 2]]]],
    [
      "[2n ** 64n, new Date(0), undefined, { a: undefined }]",
      ["18446744073709551616", "1970-01-01T00:00:00.000Z", null, {}],
    ],
    ["Object.assign(new RangeError('no'), { code: 1 })", { name: "RangeError", message: "no", code: 1 }],
    ["const a = {}; [a, a]", [{}, {}]],
  ])("of %j is %j", async (code, result) => {
    expect(await resultOf(code)).toEqual(result);
  });

  test.each([
    ["const a = { b: [] }; a.b.push(a); a", "result.b[0] is part of a cycle"],
    ["({ 'a b': NaN })", 'result["a b"] is NaN'],
    ["[() => 1]", "result[0] is a function"],
    ["({ a: Promise.resolve() })", "result.a is a Promise"],
    ["[/a/]", "is a RegExp"],
    ["new Map().keys()", "is a Map Iterator"],
    ["new Date('x')", "an invalid Date"],
    ["let a = []; for (let i = 0; i < 300; i++) a = [a]; a", "nested deeper"],
    ["let a = ['x'.repeat(1000)]; for (let i = 0; i < 40; i++) a = [a, a]; a", "longer than the limit"],
    ["new Array(2 ** 31)", "longer than the limit"],
  ])("of %j is refused by name", async (code, message) => {
    expect((await errorOf(code)).message).toContain(message);
  });

  test("can hold millions of numbers within the default memory", async () => {
    expect(await resultOf("Array.from({ length: 2e6 }, (_, i) => i % 10)")).toHaveLength(2e6);
  });

  test("holds any answer unchanged", async () => {
    const tricky = fc.constantFrom(
      JSON.parse('{"__proto__":{"a":1},"toJSON":2}'),
      "\u2028\n\ud800 ",
      "é😀".repeat(4e5),
    );
    await fc.assert(
      fc.asyncProperty(fc.oneof(fc.jsonValue({ stringUnit: "binary" }), tricky), async (value) => {
        const commands = await run(`await ${TASK}`, [answer(0, value)]);
        expect(commands.at(-1)).toEqual({ type: "returned", value: JSON.stringify(value) });
      }),
      { seed: 1, numRuns: 40 },
    );
  });
});

describe("an error", () => {
  test.each([
    ["const a: number = 1;\n  throw new Error('x')", 2, 9],
    ["null.a; 1", 1, 6],
    ["1;\nconst a = null; a.b", 2, 19],
    ["1;\nconst = 1", 2, 7],
    ["1;\n  await task({})", 2, 9],
  ])("in %j points at line %i, column %i", async (code, line, column) => {
    expect(await errorOf(code)).toMatchObject({ line, column });
  });

  test("is reported whatever was thrown", async () => {
    expect(await errorOf("throw { a: 1 }")).toEqual({ name: "Error", message: "{ a: 1 }" });
    expect((await errorOf("throw { get message() { throw 1 } }")).message).toContain("can't be read");
  });

  test.each(["await new Promise(() => {})", "await new Promise((done) => clearTimeout(setTimeout(done)))"])(
    "says at once that nothing can settle %j",
    async (code) => {
      expect((await errorOf(code)).message).toContain("nothing can settle");
    },
  );
});

describe("scripts in one sandbox", () => {
  async function session(...codes) {
    const commands = await open().deliver(codes.map((code, index) => script(code, index * 100)));
    return commands.map((command) =>
      command.type === "returned" ? JSON.parse(command.value) : (command.error?.name ?? command.type),
    );
  }

  test("see earlier names, and may declare them again", async () => {
    expect(
      await session(
        "const { a, b: [b] } = { a: 1, b: [2] }; let n = 0; function up() { return ++n } class C {}; { var v = 5 }",
        "n = 10; [a, b, up(), n, typeof C, v]",
        "const a = 'new'; var v = v + 1; [a, v]",
        "[a, v]",
      ),
    ).toEqual([null, [1, 2, 11, 11, "function", 5], ["new", 6], ["new", 6]]);
  });

  test("keep const and let as usual", async () => {
    expect(await session("const a = 1; a = 2", "b; let b")).toEqual(["TypeError", "ReferenceError"]);
  });

  test("keep a name whose new declaration was never reached", async () => {
    expect(await session("const a = 1", "const a = null.b, c = 1", "[a, typeof c]")).toEqual([
      null,
      "TypeError",
      [1, "undefined"],
    ]);
  });

  test("get the globals back after one shadows them", async () => {
    expect(await session("const task = 1, tools = 2, JSON = 3; task", "[typeof task, typeof tools]")).toEqual(
      [1, ["function", "object"]],
    );
  });

  test("forget the calls of one that has ended", async () => {
    const commands = await open().deliver([
      script(`${TASK}.then(() => console.log("late")); 1`),
      script(`await ${TASK}`, 1),
      answer(0, "old"),
      answer(1, "new"),
    ]);
    expect(commands.map(({ type }) => type)).toEqual(["task", "returned", "task", "returned"]);
    expect(resultIn(commands)).toBe("new");
  });

  test("aren't ended by what an earlier one left behind", async () => {
    const commands = await open().deliver([
      script("let wake; await new Promise((done) => { wake = done }); 'old'"),
      script(`wake(); await ${TASK}`),
      answer(0, "new"),
    ]);
    expect(resultIn(commands)).toBe("new");
  });
});

test("two sandboxes don't see each other's globals", async () => {
  const [first, second] = [open(), open()];
  await first.deliver([script("shared = 1; Array.prototype.extra = 1")]);
  expect(resultIn(await second.deliver([script("[typeof shared, typeof [].extra]")]))).toEqual([
    "undefined",
    "undefined",
  ]);
});

test("console output is readable", async () => {
  const [line] = await run(
    "const a = { s: 'x', m: new Map([[1, [2n]]]) }; a.a = a; console.warn('%d rows', 3, a, new Error('no'))",
  );
  expect(line).toEqual({
    type: "log",
    level: "warn",
    text: '3 rows { s: "x", m: Map { 1 => [ 2n ] }, a: [Circular] } Error: no',
  });
});

test("console output is bounded, and says so", async () => {
  const commands = await run("for (let i = 0; i < 1e5; i++) console.log('x'.repeat(1000))");
  expect(commands.length).toBeLessThan(1100);
  expect(commands.at(-2).text).toContain("The rest is dropped");
});
