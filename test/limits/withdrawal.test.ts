import { pino } from "pino";
import { expect, test } from "vitest";
import { httpError, isProbe } from "../gateway/subagent-rig.ts";
import {
  API_KEY,
  createProject,
  ECHO_ROWS,
  role,
  runScript,
  tickets,
  ticketsCsv,
} from "../support/project.ts";

const STALE_KEY = "sk-stale-9876543210";
const isStale = ({ headers }) => headers.authorization !== `Bearer ${API_KEY}`;
const checksKey = (request) =>
  isStale(request) ? httpError(401, `Incorrect key: ${request.headers.authorization}`) : "ok";

function configWith({ config }, main: object) {
  return { ...config, models: { main: { ...config.models.main, ...main } } };
}

async function addWorker(project, main = {}, concurrency = 8) {
  const yard = await project.open({ config: configWith(project, main), logger: pino({ level: "silent" }) });
  return yard.startWorker({ concurrency });
}

test("when credit runs out the run pauses with no flood, and the same workers finish it afterwards", async () => {
  let credit = 50;
  const project = await createProject({
    model: () => (credit-- > 0 ? "ok" : httpError(429, "No credit.", { code: "insufficient_quota" })),
    files: { "s.js": ECHO_ROWS, "t.csv": ticketsCsv(200) },
  });
  await Promise.all([1, 2, 3].map(() => addWorker(project)));
  const paused = await project.cli("run", "s.js", "--input", "t.csv", "--id", "r", "--no-worker", "--json");
  expect(paused.code).toBe(4);
  expect(paused.json()).toMatchObject({ reason: "billing", tasks: { succeeded: 50, failed: 0 } });
  expect(project.provider.requests.length).toBeLessThan(50 + 60);

  credit = Infinity;
  const resumed = await (await project.open({ worker: false })).resume("r");
  expect(await resumed.wait()).toMatchObject({ status: "completed", rows: { succeeded: 200 } });
  expect(project.provider.requests.filter(({ status }) => status === 200)).toHaveLength(200);
});

test("a wrong key on 10,000 tickets pauses the run, names the setting, and shows the key nowhere", async () => {
  const project = await createProject({
    model: checksKey,
    main: { apiKey: STALE_KEY },
    files: { "s.js": ECHO_ROWS, "t.csv": ticketsCsv(10_000) },
  });
  const run = await project.cli("run", "s.js", "--input", "t.csv", "--id", "r", "--json");
  expect(run.code).toBe(4);
  expect(run.json()).toMatchObject({ reason: "config", tasks: { failed: 0 } });
  expect(run.stderr).toContain("models.main.apiKey");
  expect(project.provider.requests.length).toBeLessThan(300);
  const state = await project.redis().hgetall(`${project.config.namespace}:run:{r}:state`);
  expect(state.message).toContain("401");
  expect(run.stdout + run.stderr + JSON.stringify(state)).not.toContain(STALE_KEY);
});

test.each([
  ["a stale key", () => ({ apiKey: STALE_KEY })],
  ["a wrong address", ({ provider }) => ({ baseUrl: `${provider.baseUrl}/wrong` })],
])("one worker of ten with %s withdraws, and the run goes on", async (_, fault) => {
  const isBad = (request) => isStale(request) || request.path.includes("wrong");
  const project = await createProject({
    async model(request) {
      if (isBad(request)) return isStale(request) ? checksKey(request) : httpError(404, "Not found.");
      await expect.poll(() => project.provider.requests.some(isBad)).toBe(true);
      return "ok";
    },
  });
  await Promise.all([
    addWorker(project, fault(project), 2),
    ...Array.from({ length: 9 }, () => addWorker(project, {}, 2)),
  ]);
  const run = await runScript(await project.open({ worker: false }), ECHO_ROWS, { rows: tickets(60) });
  expect(run).toMatchObject({ status: "completed", tasks: { succeeded: 60, failed: 0 } });
  expect(project.provider.requests.filter(isBad).length).toBeLessThan(30);
});

test("a resume with a corrected key is not paused again by a stale worker", async () => {
  const project = await createProject({ model: checksKey });
  await Promise.all([1, 2].map(() => addWorker(project, { apiKey: STALE_KEY })));
  const paused = await runScript(await project.open({ worker: false }), ECHO_ROWS, { rows: tickets(60) });
  expect(paused.reason).toBe("config");
  const resumed = await (await project.open()).resume(paused.id);
  expect(await resumed.wait()).toMatchObject({ status: "completed", tasks: { succeeded: 60, failed: 0 } });
});

test("the run pauses once its last healthy worker has left", async () => {
  const project = await createProject({ model: checksKey, main: { requestsPerMinute: 600 } });
  const [healthy] = await Promise.all([addWorker(project), addWorker(project, { apiKey: STALE_KEY })]);
  const run = await (await project.open({ worker: false })).start({ script: ECHO_ROWS, rows: tickets(5000) });
  await expect.poll(() => new Set(project.provider.requests.map(isStale)).size).toBe(2);
  expect((await run.summary()).status).toBe("running");
  await healthy.stop();
  expect(await run.wait()).toMatchObject({ reason: "config", tasks: { failed: 0 } });
});

test("a setting that the run pinned pauses that run alone", async () => {
  const project = await createProject({
    model: ({ body }) => (body.temperature ? httpError(400, "Unsupported parameter: temperature") : "ok"),
  });
  await Promise.all([1, 2].map(() => addWorker(project)));
  const start = async (main: object) =>
    runScript(await project.open({ worker: false, config: configWith(project, main) }), ECHO_ROWS, {
      rows: tickets(20),
    });
  expect(await Promise.all([start({ temperature: 1 }), start({})])).toMatchObject([
    { reason: "config" },
    { status: "completed" },
  ]);
});

test("retries don't multiply: a ticket that always fails is sent `attempts` times in all", async () => {
  const project = await createProject({
    model: (request) => (!isProbe(request) && request.user === "ticket 3" ? httpError(500, "Oops.") : "ok"),
    config: { subagents: [role("echo", { attempts: 2 })] },
  });
  await Promise.all([1, 2, 3].map(() => addWorker(project)));
  const run = await runScript(await project.open({ worker: false }), ECHO_ROWS, { rows: tickets(20) });
  expect(run.tasks).toMatchObject({ succeeded: 19, failed: 1 });
  expect(project.provider.requests.filter(({ user }) => user === "ticket 3")).toHaveLength(2);
});
