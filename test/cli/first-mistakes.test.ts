import { expect, test } from "vitest";
import {
  createProject,
  ECHO_ROWS,
  type Project,
  runScript,
  tickets,
  ticketsCsv,
} from "../support/project.ts";

const files = { "echo.js": ECHO_ROWS, "tickets.csv": ticketsCsv(2) };
const RUN = ["run", "echo.js", "--input", "tickets.csv", "--out", "out.jsonl"];

/** Types the command on the last line of a message. */
const follow = (project: Project, { stderr }) =>
  project.cli(
    ...stderr
      .trimEnd()
      .split("\n")
      .at(-1)
      .split(/taskyard(?:\.js)?'? /)
      .at(-1)
      .split(" "),
  );

const results = async (project: Project) => (await project.readLines("out.jsonl")).map((row) => row.result);

test("a refused key is blamed on where it came from, or on there being none", async () => {
  const project = await createProject({
    files,
    main: { apiKey: undefined },
    model: () => ({ status: 401, body: { error: { message: "No." } } }),
  });
  expect((await project.cli(...RUN)).stderr).toContain("Check OPENAI_API_KEY, which is not set");
  await project.write(".env", "OPENAI_API_KEY=sk-wrong\n");
  expect((await project.cli(...RUN)).stderr).toContain("Check OPENAI_API_KEY, which stands in for");
});

test("OPENAI_API_KEY isn't sent to another service, and the pause names the key to set", async () => {
  const project = await createProject({
    files: { ...files, ".env": "OPENAI_BASE_URL=https://models.example/v1\nOPENAI_API_KEY=sk-secret\n" },
    main: { apiKey: undefined },
    model: () => ({ status: 401, body: { error: { message: "No." } } }),
  });
  expect((await project.cli(...RUN)).stderr).toContain("Check models.main.apiKey, which is not set");
  expect(project.provider.requests[0].headers).not.toHaveProperty("authorization");
});

test("once a model's name is corrected, the printed command finishes the work", async () => {
  const error = { message: "The model does not exist", code: "model_not_found" };
  const project = await createProject({
    files,
    model: ({ body }) => (body.model === "right-1" ? "ok" : { status: 404, body: { error } }),
  });
  const paused = await project.cli(...RUN);
  expect(paused.code).toBe(4);

  await project.writeConfig("taskyard.config.mjs", project.config, 'config.models.main.name = "right-1";');
  expect((await follow(project, paused)).code).toBe(0);
  expect(await results(project)).toEqual(["ok", "ok"]);
});

test("once a script is corrected, the printed command runs the correction and writes the file", async () => {
  const project = await createProject({
    files: { ...files, "echo.js": ECHO_ROWS.replace("}));", "}).then((text) => text.uper()));") },
  });
  const failed = await project.cli(...RUN);
  expect(failed.code).toBe(3);

  await project.write("echo.js", ECHO_ROWS);
  expect((await follow(project, failed)).code).toBe(0);
  expect(await results(project)).toEqual(["re: ticket 0", "re: ticket 1"]);
  expect(project.provider.requests).toHaveLength(2);
});

test("a forgotten --input is named, and no retry is offered, since it could not take one", async () => {
  const project = await createProject({ files });
  const { stderr } = await project.cli("run", "echo.js");
  expect(stderr).toContain("--input FILE");
  expect(stderr).not.toContain("retry");
  expect((await project.cli("run", "echo.js", "tickets.csv")).stderr).toMatch(/For example: .* --input /);
});

test("a forgotten await is named, and a run without tasks projects no cost", async () => {
  const yard = await (await createProject()).open();
  const script = `${ECHO_ROWS.replace("await ", "")} "done"`;
  const { run } = await runScript(yard, script, { rows: tickets(3), limit: 2 });
  expect(await run.report()).toMatchObject({
    notices: [expect.stringContaining("await mapRows")],
    projection: null,
  });
});

test("a role in a folder that declares none leads to init", async () => {
  const yard = await (await createProject({ config: { subagents: [] } })).open();
  await expect(yard.start({ script: ECHO_ROWS })).rejects.toThrow(/no role "echo".*taskyard init/);
});
