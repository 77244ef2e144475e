import { expect, test } from "vitest";
import { createProject, ECHO_ROWS, gate, tickets, ticketsCsv } from "../support/project.ts";
import { form, serveHere } from "./serve.ts";

test("a ticket posted with its own id gets its result in the same request", async () => {
  const { api, get } = await serveHere(await createProject());
  const posted = await api("POST", "/api/runs?wait=60", {
    id: "PROJ:12",
    script: ECHO_ROWS,
    rows: tickets(1),
  });

  const { results, ...summary } = posted.body;
  expect(posted.status).toBe(200);
  expect(results).toEqual([{ row: 1, input: { id: 0, text: "ticket 0" }, result: "re: ticket 0" }]);
  expect(summary).toMatchObject({ id: "PROJ:12", status: "completed", rows: { succeeded: 1 } });
  expect(await get(posted.headers.get("location")!)).toEqual(summary);
  expect(await get("/api/runs/PROJ:12")).toEqual(summary);
});

test("posts of one id that race on two servers start one run, and all get its result", async () => {
  const project = await createProject();
  const servers = [await serveHere(project), await serveHere(project)];
  const post = (index: number, query: string) =>
    servers[index % 2].api("POST", `/api/runs${query}`, { id: "one", script: ECHO_ROWS, rows: tickets(1) });

  const first = await Promise.all(Array.from({ length: 8 }, (_, index) => post(index, "")));
  expect(first.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([...Array(7).fill(200), 201]);
  for (const index of [0, 1])
    expect((await post(index, "?wait=60")).body.results[0].result).toBe("re: ticket 0");
  expect(project.provider.requests).toHaveLength(1);
  expect((await servers[0].get("/api/runs")).total).toBe(1);
});

test("a wait that ends first, or whose server stops, gets 202 and the run goes on", async () => {
  const reply = gate();
  const project = await createProject({ model: () => reply.opened.then(() => "late") });
  const { api, close, yard } = await serveHere(project);
  const body = { id: "slow", script: ECHO_ROWS, rows: tickets(1) };
  expect((await api("POST", "/api/runs?wait=0.05", body)).status).toBe(202);

  const waiting = api("POST", "/api/runs?wait=600", { ...body, id: "cut" });
  await expect.poll(() => project.provider.requests.length).toBe(2);
  await close();
  expect(await waiting).toMatchObject({ status: 202, body: { status: "running" } });
  reply.open();
  expect((await (await yard.run("slow")).wait()).status).toBe("completed");
});

test("long ids and a column named __proto__ are kept as written", async () => {
  const { api } = await serveHere(await createProject());
  const body = `{"script":"await mapRows((row) => Object.entries(row))","rows":[{"id":12345678901234567890,"__proto__":"x"}]}`;
  expect((await api("POST", "/api/runs?wait=60", body)).body.results[0].result).toEqual([
    ["id", "12345678901234567890"],
    ["__proto__", "x"],
  ]);
});

test("an uploaded file is read in its own format, and an exported workbook can be uploaded again", async () => {
  const { api } = await serveHere(await createProject());
  const upload = (run: object, name: string, content: any) =>
    api("POST", "/api/runs/upload?wait=60", form({ script: ECHO_ROWS, ...run }, name, content));
  const answers = async (posting) => (await posting).body.results.map(({ result }) => result);

  expect(await answers(upload({ id: "csv", limit: 2 }, "a.csv", ticketsCsv(3)))).toEqual([
    "re: ticket 0",
    "re: ticket 1",
  ]);
  expect(await answers(upload({}, "a.jsonl", '{"text":"é"}\n'))).toEqual(["re: é"]);
  const latin = Buffer.from("id;text\n1;é\n", "latin1");
  expect(await answers(upload({ encoding: "windows-1252" }, "a.txt", latin))).toEqual(["re: é"]);
  const workbook = (await api("GET", "/api/runs/csv/export?format=xlsx")).bytes;
  expect(await answers(upload({}, "a.xlsx", workbook))).toEqual(["re: ticket 0", "re: ticket 1"]);
});

test("a broken upload is refused under its own name, with its line, and starts nothing", async () => {
  const { api, get } = await serveHere(await createProject());
  const { status, body } = await api(
    "POST",
    "/api/runs/upload",
    form({ script: ECHO_ROWS }, "mine.jsonl", '{"text":"a"}\n{"text":}\n'),
  );
  expect(status).toBe(400);
  expect(body.error.message).toMatch(/read mine\.jsonl.*line 2/);
  expect((await get("/api/runs")).total).toBe(0);
});

test("an oversized body gets a 413 with the limit, on a connection that stays open while it is being sent", async () => {
  const { api } = await serveHere(await createProject());
  const { status, body, headers } = await api("POST", "/api/runs", { script: "1".repeat(17 * 2 ** 20) });
  expect([status, body.error.message]).toEqual([413, expect.stringContaining("16 MiB")]);
  expect(headers.get("connection")).not.toBe("close");
});

test("wrong bodies get a 4xx that says what is wrong", async () => {
  const { api, get } = await serveHere(await createProject());
  const cases: [any, number, RegExp, object?][] = [
    [{}, 400, /either "script" or "request"/],
    [undefined, 400, /either "script" or "request"/],
    [{ script: "1", request: "x" }, 400, /either/],
    [{ script: 1 }, 400, /script: expected string/],
    [{ script: "1 +" }, 400, /line 1/],
    [{ script: "1", workspace: "." }, 400, /workspace: expected record/],
    [{ script: "1", input: "tickets.csv" }, 400, /input: unknown key/],
    [{ script: "1", rows: "tickets.csv" }, 400, /rows: expected array/],
    [{ script: "1", rows: [1] }, 400, /Row 1 is not an object/],
    [{ script: "1", id: "a/b" }, 400, /id: use up to 128/],
    [{ script: "1", budget: { maxTasks: -1 } }, 400, /budget\.maxTasks/],
    ['{"script":', 400, /not a whole JSON object/],
    ['{"script":"1"} x', 400, /not valid JSON/],
    ["[]", 400, /not a whole JSON object/],
    [`{"script":"1","rows":[{"a":${"[".repeat(5000)}${"]".repeat(5000)}}]}`, 400, /limit of 200 levels/],
    ["script=1", 415, /application\/json/, { "content-type": "text/plain" }],
  ];
  for (const [body, status, message, headers] of cases) {
    expect(await api("POST", "/api/runs", body, headers)).toMatchObject({
      status,
      body: { error: { message: expect.stringMatching(message) } },
    });
  }
  expect((await api("POST", "/api/runs/upload", { script: "1" })).status).toBe(415);
  expect((await api("POST", "/api/runs/upload", new FormData())).status).toBe(400);
  expect((await api("POST", "/api/runs/upload", "x", { "content-type": "multipart/form-data" })).status).toBe(
    400,
  );
  expect((await api("GET", "/api/runs?count=501")).status).toBe(400);
  expect((await api("GET", "/api/runs/%zz")).status).toBe(400);
  expect((await api("GET", "/api/runs/none")).status).toBe(404);
  expect((await get("/api/runs")).total).toBe(0);
});

test("a simulating server sends nothing to the real model, and another simulates on request", async () => {
  const project = await createProject();
  const body = { script: ECHO_ROWS, rows: tickets(1) };
  const simulated = { status: "completed", simulated: true, rows: { succeeded: 1 } };
  const simulating = await serveHere(project, { simulate: true });
  expect(
    (await simulating.api("POST", "/api/runs?wait=60", { ...body, simulate: false })).body,
  ).toMatchObject(simulated);
  await simulating.yard.close();

  const real = await serveHere(project);
  expect((await real.api("POST", "/api/runs?wait=60", { ...body, simulate: true })).body).toMatchObject(
    simulated,
  );
  expect(project.provider.requests).toEqual([]);
});
