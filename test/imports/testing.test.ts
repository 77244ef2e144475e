import { expect, test } from "vitest";
import { runScript, ScriptFailedError } from "../../src/testing/index.ts";
import { ECHO_ROWS, tickets } from "../support/project.ts";

const ask = (text: string, more = "") => `task({ description: ${text}, subagentType: "a", ${more} })`;

test("a function answers each task, and what it throws or gets wrong fails that task", async () => {
  const { result, rows, tasks } = await runScript({
    script: ECHO_ROWS,
    rows: tickets(300),
    async task({ description, rowIndex }) {
      if (rowIndex === 0) throw Object.assign(new Error("Too long"), { code: "context_length" });
      return rowIndex === 1 ? { not: "text" } : description;
    },
  });
  expect(result).toEqual({ total: 300, succeeded: 298, failed: 2 });
  expect(rows.slice(0, 2).map(({ error }) => error.code)).toEqual(["context_length", "invalid_output"]);
  expect(rows[299]).toEqual({ row: 300, input: { id: 299, text: "ticket 299" }, result: "ticket 299" });
  expect(tasks[2]).toEqual({ description: "ticket 2", subagentType: "echo", rowIndex: 2 });
});

test("an answer must pass the task's schema", async () => {
  const script = `await ${ask('"x"', 'responseSchema: { enum: ["a"] }')}`;
  await expect(runScript({ script, task: () => "b" })).rejects.toThrow(
    /^script: line 1, .*answer is invalid/,
  );
});

test("tools, searches and logs work, and a long timer takes no time", async () => {
  const { result, logs } = await runScript({
    script: `const start = Date.now();
      await new Promise((done) => setTimeout(done, 86_400_000));
      console.log(Date.now() - start >= 86_400_000);
      const [hit] = await (await indexRows()).nearest("lost card", 1);
      const late = await Promise.race([${ask('"x"')}, new Promise((done) => setTimeout(done, 1, "late"))]);
      [await tools.lookUp({ id: 7 }), hit.row, (await readRows()).length, late]`,
    rows: [{ text: "wrong invoice" }, { text: "my card is lost" }],
    tools: { look_up: ({ id }) => ({ id }) },
    task: () => new Promise(() => {}),
  });
  expect(result).toEqual(['{"id":7}', { text: "my card is lost" }, 2, "late"]);
  expect(logs).toEqual(["true"]);
});

test("a script that doesn't await its task fails the test", async () => {
  const error = await runScript({ script: `${ask('"x"')}; 1`, task: () => "" }).catch((error) => error);
  expect(error).toBeInstanceOf(ScriptFailedError);
  expect(error.message).toContain("without waiting");
  expect(error.run.tasks).toHaveLength(1);
});

test("a parameter that wasn't given is undefined, and never reaches a description", async () => {
  const options = { params: { team: "a" }, task: ({ description }) => description };
  const script = `[params, params.other === undefined, await ${ask('`${params.tone ?? "dry"} ${params.team}`')}]`;
  expect((await runScript({ ...options, script })).result).toEqual([{ team: "a" }, true, "dry a"]);
  await expect(runScript({ ...options, script: `await ${ask("`For ${params.taem}`")}` })).rejects.toThrow(
    'no parameter "taem". Its parameters are: "team"',
  );
});

test("an assertion that fails in a test's function fails the test, and not only a row", async () => {
  const script =
    'await mapRows((row) => row.isTool ? tools.send({}) : task({ description: "x", subagentType: "a" }))';
  const fails = () => expect("given").toBe("wanted");
  for (const isTool of [false, true]) {
    const running = runScript({ script, rows: [{ isTool }], task: fails, tools: { send: fails } });
    await expect(running).rejects.toMatchObject({ name: "AssertionError" });
  }
});
